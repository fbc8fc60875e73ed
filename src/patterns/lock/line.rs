//! Those who wait for a lock, in the order of their tickets.
//!
//! ```text
//! <key>line      sorted set: ticket (eight bytes, big-endian) -> ticket
//! <key>due       sorted set: ticket -> the time at which its waiter is given up
//! <key><ticket>  list: the waiter's bell, on which it blocks
//! ```
//!
//! A lock is never handed over, since the waiter may be gone. The first in line is *called*: its bell rings, and it
//! has a short time to come and take the lock. If it does not, it is dropped and a whole batch is called, because
//! waiters die together. One that was only slow comes back with its ticket, and has its old place again.
//!
//! Nothing runs when a lease or a call runs out, so the first two waiters are told of each change and keep the time.

use super::lease_end;
use crate::base::limits::{LOCK_CALL, LOCK_CALLS_PER_STEP, LOCK_CHECK};
use crate::base::{Millis, Result};
use crate::keyspace::Keyspace;
use crate::patterns::numbers::numbered;
use crate::value::list::End;
use crate::value::{List, Zset};

/// The first takes the lock, and the second notices if it does not.
pub const WATCHERS: usize = 2;
/// A bell outlasts any delay between a waiter's reply and its blocking on the bell.
const BELL_KEPT: Millis = 30_000;

pub struct Line<'a> {
    key: &'a [u8],
    order: Vec<u8>,
    due: Vec<u8>,
    /// How long a waiter has to answer a call.
    grace: Millis,
}

impl<'a> Line<'a> {
    /// Checks the types of its keys, so that nothing fails later.
    pub fn open(db: &Keyspace, key: &'a [u8]) -> Result<Self> {
        // Waiters on a borrowed keyspace cannot block, and hear of a call only when they next ask.
        let grace = if db.is_swapped() { 2 * LOCK_CALL } else { LOCK_CALL };
        let line = Self { key, order: [key, b"line"].concat(), due: [key, b"due"].concat(), grace };
        db.get::<Zset>(&line.order)?;
        db.get::<Zset>(&line.due)?;
        Ok(line)
    }

    pub fn place(&self, db: &Keyspace, ticket: i64) -> Option<usize> {
        Some(members(db, &self.order)?.rank(&ticket.to_be_bytes())?.0)
    }

    /// The ticket at a place.
    pub fn at(&self, db: &Keyspace, place: usize) -> Option<i64> {
        let (order, mut ticket) = (members(db, &self.order).filter(|order| place < order.len())?, None);
        order.visit(place..place + 1, false, &mut |(name, _)| {
            ticket = name.try_into().ok().map(i64::from_be_bytes);
        });
        ticket
    }

    /// Keeps a waiter's place for as long as it has patience. One that is in line and was not called writes nothing.
    pub fn answer(&self, db: &mut Keyspace, ticket: i64, patience: Millis) -> Result {
        let until = db.now() + patience;
        if self.due_of(db, ticket) <= until || self.place(db, ticket).is_none() {
            set(db, &self.order, ticket, ticket, until + self.grace)?;
            set(db, &self.due, ticket, until + self.grace, until + self.grace)?;
        }
        self.silence(db, ticket);
        Ok(())
    }

    pub fn leave(&self, db: &mut Keyspace, ticket: i64) -> Result {
        if ticket == 0 {
            return Ok(());
        }
        for key in [&self.order, &self.due] {
            if let Some(mut members) = db.edit::<Zset>(key)? {
                members.remove(&ticket.to_be_bytes());
            }
        }
        self.silence(db, ticket);
        Ok(())
    }

    /// Drops those at the front who are overdue, and calls the next if the lock is free. `has_changed` says that the
    /// watchers must look again. The `caller` needs no bell.
    pub fn tend(&self, db: &mut Keyspace, caller: i64, has_changed: bool) -> Result {
        let (now, mut dropped) = (db.now(), 0);
        while let Some(first) = self.at(db, 0)
            && dropped < LOCK_CALLS_PER_STEP
            && self.due_of(db, first) <= now
        {
            self.leave(db, first)?;
            // It may only be slow.
            self.ring(db, first)?;
            dropped += 1;
        }
        let watchers = if has_changed || dropped > 0 { WATCHERS } else { 0 };
        let calls = match dropped {
            _ if db.peek(self.key).is_some() => 0,
            0 => 1,
            _ => LOCK_CALLS_PER_STEP,
        };
        for place in 0..calls.max(watchers) {
            let Some(ticket) = self.at(db, place) else { break };
            let is_called = place < calls && ticket != caller && self.due_of(db, ticket) > now + self.grace;
            if is_called {
                set(db, &self.due, ticket, now + self.grace, now + self.grace)?;
            }
            if is_called || (place < watchers && ticket != caller) {
                self.ring(db, ticket)?;
            }
        }
        Ok(())
    }

    /// How long a waiter may sleep if its bell does not ring.
    pub fn pause(&self, db: &Keyspace, place: usize) -> Millis {
        let until = match (lease_end(db, self.key), place) {
            (None, _) => self.at(db, 0).map_or(0, |first| self.due_of(db, first)),
            // In case both watchers die. The further back, the more seldom, so a long line costs little more.
            (_, WATCHERS..) => db.now() + LOCK_CHECK * (1 + place / LOCK_CALLS_PER_STEP) as Millis,
            (Some(end), _) => end,
        };
        until.max(db.now() + 1) - db.now()
    }

    fn due_of(&self, db: &Keyspace, ticket: i64) -> Millis {
        members(db, &self.due).and_then(|due| due.score(&ticket.to_be_bytes())).unwrap_or(0.0) as Millis
    }

    fn ring(&self, db: &mut Keyspace, ticket: i64) -> Result {
        let (key, until) = (numbered(self.key, b"", ticket), db.now() + BELL_KEPT);
        if !db.is_swapped() && db.peek(&key).is_none() {
            let mut bell = db.edit_or_create::<List>(&key)?;
            bell.push(End::Right, b"");
            bell.keep_until(until);
        }
        Ok(())
    }

    fn silence(&self, db: &mut Keyspace, ticket: i64) {
        if !db.is_swapped() {
            db.slot(&numbered(self.key, b"", ticket)).remove();
        }
    }
}

#[inline(never)]
fn members<'a>(db: &'a Keyspace, key: &[u8]) -> Option<&'a Zset> {
    db.peek(key)?.get().ok()
}

#[inline(never)]
fn set(db: &mut Keyspace, key: &[u8], ticket: i64, score: i64, until: Millis) -> Result {
    let mut members = db.edit_or_create::<Zset>(key)?;
    members.insert(&ticket.to_be_bytes(), score as f64);
    members.keep_until(until);
    Ok(())
}
