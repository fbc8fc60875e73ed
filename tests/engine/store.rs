//! An engine with one client and a clock that moves only when a test moves it.

use brinkdb::base::Millis;
use brinkdb::base::limits::UPKEEP_PER_TICK;
use brinkdb::engine::{ClientId, Engine, Stats};
use brinkdb::keyspace::{Config, Policy};
use brinkdb::protocol::Reply;

pub const KB: usize = 1024;
pub const MB: usize = 1024 * KB;

pub struct Store {
    pub engine: Engine,
    pub client: ClientId,
    pub now: Millis,
}

impl Default for Store {
    fn default() -> Self {
        Self::new(256 * MB, "noeviction")
    }
}

impl Store {
    pub fn new(max_memory: usize, policy: &str) -> Self {
        let policy = Policy::named(policy.as_bytes()).expect("a policy");
        let mut engine = Engine::new(&Config { max_memory, policy, seed: [1, 2, 3] });
        Self { client: engine.connect(), engine, now: 1_800_000_000_000 }
    }

    /// Runs the words of `line`. The reply comes as words too, with arrays flattened.
    pub fn run(&mut self, line: &str) -> String {
        let words: Vec<_> = line.split(' ').map(str::as_bytes).collect();
        let mut reply = Reply::new(64 * MB);
        self.engine.execute(self.client, &words, self.now, &mut reply);
        let (mut tokens, mut words) = (reply.as_bytes(), Vec::new());
        while !tokens.is_empty() {
            words.extend(take_word(&mut tokens));
        }
        words.join(" ")
    }

    /// Runs the lines as a transaction, and gives the reply of EXEC.
    pub fn transact(&mut self, lines: &[&str]) -> String {
        self.run("MULTI");
        lines.iter().for_each(|line| assert_eq!(self.run(line), "QUEUED"));
        self.run("EXEC")
    }

    /// Sets `prefix0`, `prefix1` and so on. `rest` is the value and any options.
    pub fn set_many(&mut self, prefix: &str, count: usize, rest: &str) {
        (0..count).for_each(|at| assert_eq!(self.run(&format!("SET {prefix}{at} {rest}")), "OK"));
    }

    /// How many of the keys from [`set_many`](Self::set_many) exist. It does not count as a use.
    pub fn survivors(&mut self, prefix: &str, count: usize) -> usize {
        (0..count).filter(|at| self.run(&format!("EXISTS {prefix}{at}")) == "1").count()
    }

    pub fn fill_hash(&mut self, key: &str, fields: usize, value: &str) {
        let pairs: String = (0..fields).map(|at| format!(" f{at} {value}")).collect();
        assert_eq!(self.run(&format!("HSET {key}{pairs}")), fields.to_string());
    }

    pub fn tick(&mut self) {
        self.engine.tick(self.now, UPKEEP_PER_TICK);
    }

    /// Ticks until no work is due, and returns how many ticks that took.
    pub fn settle(&mut self) -> usize {
        let mut ticks = 0;
        while self.engine.poll_deadline().is_some_and(|deadline| deadline <= self.now) {
            self.tick();
            ticks += 1;
            assert!(ticks < 100_000, "upkeep never ends");
        }
        ticks
    }

    pub fn stats(&self) -> Stats {
        self.engine.stats()
    }
}

/// Reads one token of src/protocol/reply.rs. An array's header gives no word.
fn take_word(tokens: &mut &[u8]) -> Option<String> {
    let mut take = |len: usize| tokens.split_off(..len).expect("a whole token");
    Some(match take(1)[0] {
        0 => "nil".into(),
        1 => "OK".into(),
        2 => i32::from_le_bytes(take(4).try_into().unwrap()).to_string(),
        3 => f64::from_le_bytes(take(8).try_into().unwrap()).to_string(),
        4 => i64::from_le_bytes(take(8).try_into().unwrap()).to_string(),
        tag => {
            let len = u32::from_le_bytes(take(4).try_into().unwrap());
            if tag == 9 {
                return None;
            }
            take(len as usize).iter().map(|&byte| char::from(byte)).collect()
        }
    })
}
