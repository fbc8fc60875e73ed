//! Clients that speak RESP over a byte stream. The host moves the bytes; parsing and replies are done here.

use sha2::{Digest, Sha256};

use super::admin::Replies;
use super::table::Row;
use super::{ClientId, Engine};
use crate::base::limits::{self, COMMANDS_PER_TURN, REPLY_BATCH};
use crate::base::{Error, Millis, Result, check};
use crate::protocol::frame::ArgList;
use crate::protocol::resp::{Bounds, Parser, Request, split_inline};
use crate::protocol::{Format, Reply};

pub(super) struct Remote {
    /// The client's address, a space, and the server's.
    pub addresses: Box<[u8]>,
    /// When it first and last sent something.
    pub heard: Option<[Millis; 2]>,
    /// Its latest command.
    pub command: &'static str,
    /// The password's hash. Comparing hashes tells a guesser nothing through timing.
    pub password: Option<[u8; 32]>,
    pub authenticated: bool,
    /// It has asked to follow this store, and speaks no more RESP.
    pub is_replica: bool,
    /// Received bytes, of which those from `consumed` on have not run yet.
    unread: Vec<u8>,
    consumed: usize,
    parser: Parser,
}

impl Remote {
    pub fn unread_bytes(&self) -> usize {
        self.unread.len()
    }

    pub fn accepts(&self, password: &[u8]) -> bool {
        self.password.is_none_or(|hash| hash == *Sha256::digest(password))
    }
}

/// What the host should do after [`Engine::feed`], once it has written the replies.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flow {
    /// Feed more when it arrives.
    Idle = 0,
    /// Let the event loop turn, then feed again, with no bytes if there are none.
    Busy = 1,
    /// Feed again after the client's next event.
    Blocked = 2,
    Close = 3,
    /// Disconnect the client, and feed a replica over its stream.
    Replica = 4,
}

impl Engine {
    pub fn connect_remote(&mut self, addresses: &[u8], password: Option<&[u8]>) -> ClientId {
        let id = self.connect();
        let client = &mut self.clients[id.0];
        (client.format, client.listens) = (Format::Resp2, true);
        client.remote = Some(Box::new(Remote {
            addresses: addresses.into(),
            heard: None,
            command: "NULL",
            password: password.map(|password| Sha256::digest(password).into()),
            authenticated: password.is_none(),
            is_replica: false,
            unread: Vec::new(),
            consumed: 0,
            parser: Parser::default(),
        }));
        id
    }

    pub fn is_authenticated(&self, id: ClientId) -> bool {
        self.clients[id.0].remote.as_ref().is_none_or(|remote| remote.authenticated)
    }

    /// Takes in `bytes`, and runs a bounded number of the client's complete commands.
    pub fn feed(&mut self, id: ClientId, bytes: &[u8], now: Millis, out: &mut Reply) -> Flow {
        let remote = self.remote(id);
        if !bytes.is_empty() {
            remote.heard = Some([remote.heard.map_or(now, |[first, _]| first), now]);
        }
        let (mut unread, consumed) =
            (core::mem::take(&mut remote.unread), core::mem::take(&mut remote.consumed));
        self.unread_bytes -= unread.len();
        let buffered = !unread.is_empty();
        let flow = (|| {
            if buffered {
                self.keep(&mut unread, bytes)?;
            }
            // Most reads hold only whole commands, which then run where they lie.
            let mut input = if buffered { &unread[consumed..] } else { bytes };
            let flow = self.run_requests(id, &mut input, now, out)?;
            let left = input.len();
            if !buffered {
                self.keep(&mut unread, &bytes[bytes.len() - left..])?;
            } else if left <= unread.len() / 2 {
                unread = unread[unread.len() - left..].to_vec();
            }
            self.unread_bytes += unread.len();
            let remote = self.remote(id);
            (remote.consumed, remote.unread) = (unread.len() - left, unread);
            Ok(flow)
        })();
        flow.unwrap_or_else(|error: Error| {
            out.format = self.clients[id.0].format;
            out.error(&error.message(""));
            self.clients[id.0].closing = true;
            Flow::Close
        })
    }

    /// Refuses a command that the running client may not give in its present state.
    #[inline]
    pub(super) fn admit(&mut self, row: Row) -> Result {
        let (client, name) = (self.client(), row.spec.name);
        let Some(remote) = &mut client.remote else { return Ok(()) };
        remote.command = name;
        check(
            remote.authenticated || matches!(name, "auth" | "hello" | "quit" | "reset"),
            "NOAUTH Authentication required.",
        )?;
        if client.hears_only_messages()
            && !(name.ends_with("subscribe") || matches!(name, "ping" | "quit" | "reset"))
        {
            let rest = b"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context";
            return Err(Error::quoting(&[b"ERR Can't execute '", name.as_bytes(), rest]));
        }
        Ok(())
    }

    fn run_requests(
        &mut self,
        id: ClientId,
        input: &mut &[u8],
        now: Millis,
        out: &mut Reply,
    ) -> Result<Flow> {
        let request = limits::max_request(self.keyspace.max_memory);
        let mut words = ArgList::new();
        for done in 0.. {
            let client = &self.clients[id.0];
            if client.closing {
                return Ok(Flow::Close);
            } else if client.remote.as_ref().is_some_and(|remote| remote.is_replica) {
                return Ok(Flow::Replica);
            } else if client.blocked.is_some() {
                return Ok(Flow::Blocked);
            } else if input.is_empty() {
                break;
            } else if done >= COMMANDS_PER_TURN || out.mark() >= REPLY_BATCH {
                return Ok(Flow::Busy);
            }
            let remote = self.remote(id);
            words.clear();
            match remote.parser.next(
                input,
                Bounds { request, authenticated: remote.authenticated },
                &mut words,
            )? {
                None => break,
                Some(Request::Words) => self.answer(id, &words, now, out),
                Some(Request::Inline(line)) => {
                    self.answer(
                        id,
                        &split_inline(line)?.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                        now,
                        out,
                    );
                }
            }
        }
        Ok(Flow::Idle)
    }

    fn answer(&mut self, id: ClientId, words: &[&[u8]], now: Millis, out: &mut Reply) {
        if !words.is_empty() {
            let (profile, mark) = (&mut self.clients[id.0].profile, out.mark());
            profile.muted = profile.replies != Replies::On;
            if profile.replies == Replies::SkipNext {
                profile.replies = Replies::On;
            }
            self.keyspace.usage.paused = profile.no_touch && !words[0].eq_ignore_ascii_case(b"touch");
            self.execute(id, words, now, out);
            self.keyspace.usage.paused = false;
            // A subscription is confirmed by a message, and those are never muted.
            if self.clients[id.0].profile.muted && !self.remote(id).command.ends_with("subscribe") {
                out.rewind(mark);
            }
            // What the command sent to its own client must not fall behind the replies that follow.
            self.flush_outbox(id, out);
        }
    }

    /// All clients' unread bytes share one limit.
    fn keep(&self, unread: &mut Vec<u8>, bytes: &[u8]) -> Result {
        let most = 2 * limits::max_request(self.keyspace.max_memory);
        let fits =
            self.unread_bytes + unread.len() + bytes.len() <= most && unread.try_reserve(bytes.len()).is_ok();
        check(fits, "ERR Protocol error: the server is holding too much unread input")?;
        unread.extend_from_slice(bytes);
        Ok(())
    }

    fn remote(&mut self, id: ClientId) -> &mut Remote {
        self.clients[id.0].remote.as_mut().expect("a remote client")
    }
}
