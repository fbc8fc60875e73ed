//! What the engine keeps for each client, and how it hands one a reply that no call is waiting for.

use super::Engine;
use super::admin::Profile;
use super::blocking::Blocked;
use super::remote::Remote;
use super::transaction::{Transaction, WatchedKey};
use crate::base::limits;
use crate::protocol::{Format, Reply};
use crate::value::Hash;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClientId(pub usize);

#[derive(Default)]
pub(super) struct Client {
    /// Unlike a [`ClientId`], never used again.
    pub serial: u64,
    pub database: usize,
    pub format: Format,
    /// Whether its host polls for events, so that it can block and subscribe.
    pub listens: bool,
    pub transaction: Option<Transaction>,
    pub watched: Vec<WatchedKey>,
    pub watched_bytes: u64,
    pub blocked: Option<Blocked>,
    /// Its channels, patterns and shard channels, as fields without values.
    pub topics: [Hash; 3],
    pub remote: Option<Box<Remote>>,
    /// The host should drop it once its replies are written.
    pub closing: bool,
    pub profile: Profile,
    outbox: Reply,
    has_event: bool,
}

impl Client {
    pub fn is_subscribed(&self) -> bool {
        !self.topics.iter().all(Hash::is_empty)
    }

    /// In RESP2 a subscriber could not tell a reply from a message.
    pub fn hears_only_messages(&self) -> bool {
        self.format == Format::Resp2 && self.is_subscribed()
    }

    /// Where its commands come from, for logs.
    pub fn origin(&self) -> &[u8] {
        Some(self.addresses()[0]).filter(|address| !address.is_empty()).unwrap_or(b"in-process")
    }

    /// Its own and the server's. Both are empty in process.
    pub fn addresses(&self) -> [&[u8]; 2] {
        let mut ends =
            self.remote.as_ref().map_or(&[][..], |remote| &remote.addresses).split(|&byte| byte == b' ');
        [ends.next().unwrap_or_default(), ends.next().unwrap_or_default()]
    }
}

/// Something for a client that is not the reply to a call in progress.
pub struct Event {
    pub client: ClientId,
    /// Whole replies: messages, or the answer to a blocked command.
    pub replies: Reply,
    pub closing: bool,
}

impl Engine {
    /// A client that makes calls and takes each reply at once.
    pub fn connect(&mut self) -> ClientId {
        self.connections += 1;
        self.last_serial += 1;
        ClientId(self.clients.insert(Client { serial: self.last_serial, ..Client::default() }))
    }

    /// A client that may block and subscribe, on the database that `parent` has selected.
    pub fn connect_listener(&mut self, parent: ClientId) -> ClientId {
        let (id, database) = (self.connect(), self.clients[parent.0].database);
        (self.clients[id.0].listens, self.clients[id.0].database) = (true, database);
        id
    }

    pub fn disconnect(&mut self, id: ClientId) {
        self.release(id);
        let client = self.clients.remove(id.0);
        self.unsent_bytes -= client.outbox.mark();
        self.unread_bytes -= client.remote.map_or(0, |remote| remote.unread_bytes());
        if client.has_event {
            self.events.retain(|&other| other != id);
        }
    }

    #[inline]
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// Call it until it is empty after each call that runs commands or moves the clock.
    pub fn poll_event(&mut self) -> Option<Event> {
        let id = self.events.pop_front()?;
        let client = &mut self.clients[id.0];
        client.has_event = false;
        let mut replies = core::mem::take(&mut client.outbox);
        self.unsent_bytes -= replies.mark();
        if replies.overflowed() {
            replies.clear();
        }
        Some(Event { client: id, replies, closing: client.closing })
    }

    /// Ends all that a client has under way.
    pub(super) fn release(&mut self, id: ClientId) {
        self.clients[id.0].transaction = None;
        self.release_watches(id);
        self.unblock(id);
        self.unsubscribe_all(id);
        self.observer.forget(id);
    }

    /// Moves what is waiting in a client's outbox behind the replies in `out`.
    #[inline]
    pub(super) fn flush_outbox(&mut self, id: ClientId, out: &mut Reply) {
        let outbox = &mut self.clients[id.0].outbox;
        if outbox.mark() > 0 && !outbox.overflowed() {
            self.unsent_bytes -= outbox.mark();
            out.append(outbox);
            outbox.clear();
        }
    }

    /// Writes to a client's outbox. All outboxes share one limit, and a client whose share is lost is closed.
    pub(super) fn deliver(&mut self, id: ClientId, write: &mut dyn FnMut(&mut Self, &mut Reply)) {
        let client = &mut self.clients[id.0];
        let mut outbox = core::mem::take(&mut client.outbox);
        self.unsent_bytes -= outbox.mark();
        outbox.format = client.format;
        outbox.limit = limits::max_reply(self.keyspace.max_memory).saturating_sub(self.unsent_bytes);
        write(self, &mut outbox);
        self.unsent_bytes += outbox.mark();
        let client = &mut self.clients[id.0];
        client.closing |= outbox.overflowed();
        client.outbox = outbox;
        if client.outbox.mark() > 0 || client.closing {
            self.raise_event(id);
        }
    }

    pub(super) fn raise_event(&mut self, id: ClientId) {
        if !core::mem::replace(&mut self.clients[id.0].has_event, true) {
            self.events.push_back(id);
        }
    }

    #[inline]
    pub(super) fn client(&mut self) -> &mut Client {
        &mut self.clients[self.current.0]
    }
}
