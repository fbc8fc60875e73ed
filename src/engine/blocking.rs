//! Clients that wait for a key. Nothing polls: the write path marks a key ready, and after the command or
//! transaction that changed it, its waiters' commands run again in order of arrival.
//!
//! An element is taken only by such a run, and a client that has gone is in no line, so none is lost.

use core::cmp::Reverse;
use std::collections::BinaryHeap;

use super::table::Row;
use super::{ClientId, Engine};
use crate::base::limits::MAX_WAITING_BYTES;
use crate::base::{Millis, Result, Wait, check};
use crate::keyspace::{Entry, estimate};
use crate::protocol::{Reply, frame};

pub(super) struct Blocked {
    row: Row,
    args: Box<[u8]>,
    wait: Box<Wait>,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct Waiting {
    /// Deadlines with their clients. One whose client no longer has it is skipped when it comes up.
    timeouts: BinaryHeap<Reverse<(Millis, usize)>>,
    pub clients: usize,
    /// Those that a key's removal wakes too.
    untyped: usize,
    bytes: u64,
}

impl Waiting {
    #[inline]
    pub fn next_timeout(&self) -> Option<Millis> {
        self.timeouts.peek().map(|Reverse((deadline, _))| *deadline)
    }
}

impl Engine {
    /// Whether a client is blocked, and if so until when.
    pub fn blocked_until(&self, client: ClientId) -> Option<Option<Millis>> {
        self.clients[client.0].blocked.as_ref().map(|blocked| blocked.wait.deadline)
    }

    /// Parks the running client.
    pub(super) fn block(&mut self, row: Row, args: &[&[u8]], mut wait: Box<Wait>) -> Result {
        // Each key is held by the command, the wait and its line.
        let bytes = 3 * estimate(args);
        check(
            self.waiting.bytes + bytes <= MAX_WAITING_BYTES,
            "TOOLARGE too many commands are blocked at once",
        )?;
        let args = match wait.args.take() {
            Some(fixed) => frame::pack(&fixed.iter().map(|arg| &arg[..]).collect::<Vec<_>>()),
            None => frame::pack(args),
        };
        let (id, database) = (self.current.0, self.client().database);
        wait.keys.iter().for_each(|key| self.keyspace.park(database, key, id));
        let waiting = &mut self.waiting;
        if let Some(deadline) = wait.deadline {
            waiting.timeouts.push(Reverse((deadline, id)));
        }
        waiting.clients += 1;
        waiting.untyped += usize::from(wait.type_name.is_none());
        waiting.bytes += bytes;
        self.client().blocked = Some(Blocked { row, args, wait, bytes });
        Ok(())
    }

    /// Takes a client out of every line, with no reply. True if it was blocked.
    pub(super) fn unblock(&mut self, id: ClientId) -> bool {
        let client = &mut self.clients[id.0];
        let Some(Blocked { wait, bytes, .. }) = client.blocked.take() else { return false };
        wait.keys.iter().for_each(|key| self.keyspace.unpark(client.database, key, id.0));
        let waiting = &mut self.waiting;
        waiting.clients -= 1;
        waiting.untyped -= usize::from(wait.type_name.is_none());
        waiting.bytes -= bytes;
        if waiting.clients == 0 || waiting.timeouts.len() > 2 * self.clients.capacity() {
            waiting.timeouts.clear();
            for (id, client) in self.clients.iter().take_while(|_| waiting.clients > 0) {
                if let Some(deadline) = client.blocked.as_ref().and_then(|blocked| blocked.wait.deadline) {
                    waiting.timeouts.push(Reverse((deadline, id)));
                }
            }
        }
        true
    }

    /// Timeouts were counted on the old clock, so they end early sooner than late by the whole step.
    #[cold]
    #[inline(never)]
    pub(super) fn step_back(&mut self, now: Millis) {
        if self.keyspace.step_back(now) {
            self.time_out(Millis::MAX);
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn time_out(&mut self, now: Millis) {
        while let Some(&Reverse((deadline, id))) = self.waiting.timeouts.peek()
            && deadline <= now
        {
            self.waiting.timeouts.pop();
            if self.clients.contains(id) && self.blocked_until(ClientId(id)) == Some(Some(deadline)) {
                self.end_wait(ClientId(id), None);
            }
        }
    }

    /// Answers a blocked client with an error, or as on a timeout. True if it was blocked.
    pub(super) fn end_wait(&mut self, id: ClientId, error: Option<&str>) -> bool {
        let was_blocked = self.unblock(id);
        if was_blocked {
            self.answer_late(id, &mut |_, out| match error {
                Some(error) => out.error(error.as_bytes()),
                None => out.nil_array(),
            });
        }
        was_blocked
    }

    /// Delivers the reply to a command that was blocked. A client that wants none still gets an event, so that
    /// its host goes on feeding it.
    fn answer_late(&mut self, id: ClientId, write: &mut dyn FnMut(&mut Self, &mut Reply)) {
        self.deliver(id, &mut |engine, out| {
            let mark = out.mark();
            write(engine, out);
            if engine.clients[id.0].profile.muted {
                out.rewind(mark);
                engine.raise_event(id);
            }
        });
    }

    /// Serves the waiters of each key that has changed. One that is served may make another key ready.
    pub(super) fn serve_waiters(&mut self) {
        let caller = self.current;
        while let Some((database, key)) = self.keyspace.next_ready() {
            let mut index = 0;
            while let Some(id) = self.keyspace.waiter(database, &key, index) {
                self.keyspace.select(database);
                let held = self.keyspace.peek(&key).map(Entry::type_name);
                if held.is_none() && self.waiting.untyped == 0 {
                    break;
                }
                let blocked = self.clients[id].blocked.as_ref().expect("a blocked client");
                if blocked.wait.type_name.is_none_or(|wanted| Some(wanted) == held) {
                    let (row, args) = (blocked.row, blocked.args.clone());
                    self.current = ClientId(id);
                    self.answer_late(self.current, &mut |engine, out| engine.retry(row, &args, out));
                    self.publish_notices();
                }
                index += usize::from(self.clients[id].blocked.is_some());
            }
        }
        self.current = caller;
    }

    fn retry(&mut self, row: Row, args: &[u8], out: &mut Reply) {
        if self.run(row, &frame::unpacked(args), out).is_none() {
            self.unblock(self.current);
        }
    }
}
