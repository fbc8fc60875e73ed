//! The engine as its host sees it: commands and the time go in; replies and the next deadline come out.

mod dispatch;
mod table;
mod transaction;

use serde::Serialize;
use slab::Slab;

pub use self::table::{CommandTable, Row};
use self::transaction::{Transaction, WatchedKey};
use crate::base::Millis;
use crate::keyspace::{Config, Database, Keyspace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClientId(pub usize);

/// What Redis keeps for a connection.
#[derive(Default)]
struct Client {
    database: usize,
    transaction: Option<Transaction>,
    watched: Vec<WatchedKey>,
    watched_bytes: u64,
}

pub struct Engine {
    keyspace: Keyspace,
    table: CommandTable,
    clients: Slab<Client>,
    /// The client whose command is running.
    current: ClientId,
    commands: u64,
}

/// Counts are `f64` because that is what JavaScript gets.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub keys: usize,
    pub expiring: usize,
    pub used_bytes: usize,
    pub freeing_bytes: usize,
    pub max_memory: usize,
    pub commands: f64,
    pub hits: f64,
    pub misses: f64,
    pub expired: f64,
    pub evicted: f64,
}

impl Engine {
    pub fn new(config: &Config) -> Self {
        Self {
            keyspace: Keyspace::new(config),
            table: CommandTable::default(),
            clients: Slab::new(),
            current: ClientId(0),
            commands: 0,
        }
    }

    /// See [`Keyspace::reseed`].
    pub fn reseed(&mut self, seed: [u64; 3]) {
        self.keyspace.reseed(seed);
    }

    pub fn connect(&mut self) -> ClientId {
        ClientId(self.clients.insert(Client::default()))
    }

    pub fn disconnect(&mut self, client: ClientId) {
        self.release_watches(client);
        self.clients.remove(client.0);
    }

    /// Does up to `budget` units of upkeep. Budgets count work, because a host's clock may stand still.
    pub fn tick(&mut self, now: Millis, budget: usize) {
        self.keyspace.advance(now);
        self.keyspace.upkeep(budget);
    }

    /// When [`tick`](Self::tick) is next worth calling, if ever.
    #[inline]
    pub fn poll_deadline(&self) -> Option<Millis> {
        self.keyspace.next_upkeep()
    }

    pub fn keyspace(&self) -> &Keyspace {
        &self.keyspace
    }

    pub fn max_memory(&self) -> usize {
        self.keyspace.max_memory
    }

    pub fn stats(&self) -> Stats {
        let (space, counters) = (&self.keyspace, &self.keyspace.counters);
        Stats {
            keys: space.databases().iter().map(|database| database.entries().len()).sum(),
            expiring: space.databases().iter().map(Database::volatile_len).sum(),
            used_bytes: space.used_bytes(),
            freeing_bytes: space.freeing_bytes(),
            max_memory: space.max_memory,
            commands: self.commands as f64,
            hits: counters.hits.get() as f64,
            misses: counters.misses.get() as f64,
            expired: counters.expired as f64,
            evicted: counters.evicted as f64,
        }
    }

    #[inline]
    fn client(&mut self) -> &mut Client {
        &mut self.clients[self.current.0]
    }
}
