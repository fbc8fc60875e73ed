//! SLOWLOG: the latest commands that held up the others.

use std::collections::VecDeque;

use super::observer::shown_words;
use super::template::filled;
use super::{OK, finish_subcommand};
use crate::base::limits::HEAVY_REPLY;
use crate::base::{Result, number};
use crate::engine::Engine;
use crate::engine::table::{ClientCommand as Command, Row};
use crate::protocol::{Args, Reply, frame};

pub const COMMANDS: &[Command] = &[
    Command::control("slowlog|get", -2, get).doc(
        "[count]",
        "[number, number, number, string[], string, string][]",
        "The latest slow commands: id, Unix time, microseconds, words, and the client's address and name.",
        "SLOWLOG GET 5",
    ),
    Command::control("slowlog|len", 2, len).doc("", "number", "The length of the slow log.", "SLOWLOG LEN"),
    Command::control("slowlog|reset", 2, reset).doc("", OK, "Empties the slow log.", "SLOWLOG RESET"),
];

/// As in Redis, an entry keeps this many words, and this many bytes of each.
const WORDS: usize = 32;
const WORD_BYTES: usize = 128;

struct Entry {
    /// Its id, its time and its duration.
    numbers: [i64; 3],
    /// Packed: the client's address and name, then the command.
    words: Box<[u8]>,
}

pub struct SlowLog {
    /// In microseconds. Negative turns the log off.
    pub threshold: i64,
    pub max_len: usize,
    /// The newest first.
    entries: VecDeque<Entry>,
    next_id: i64,
}

impl Default for SlowLog {
    fn default() -> Self {
        Self { threshold: 10_000, max_len: 128, entries: VecDeque::new(), next_id: 0 }
    }
}

impl SlowLog {
    /// Where the clock stands still while code runs, as on Workers, a large reply is the only sign.
    pub fn wants(&self, micros: i64, reply_bytes: usize) -> bool {
        self.threshold >= 0 && (micros >= self.threshold || (micros == 0 && reply_bytes >= HEAVY_REPLY))
    }

    pub fn trim(&mut self) {
        self.entries.truncate(self.max_len);
    }
}

impl Engine {
    #[cold]
    pub(super) fn log_slow(&mut self, row: Row, args: &[&[u8]], micros: i64) {
        let client = &self.clients[self.current.0];
        let total = args.len() + usize::from(row.spec.words);
        let mut words = vec![client.origin().to_vec(), client.profile.name.to_vec()];
        for (at, word) in shown_words(row, args, WORDS).iter().take(WORDS).enumerate() {
            words.push(match word.split_at_checked(WORD_BYTES) {
                _ if at + 1 == WORDS && total > WORDS => {
                    filled("... (% more arguments)", &[(total - at) as i64], &[])
                }
                Some((kept, rest @ [_, ..])) => filled("$... (% more bytes)", &[rest.len() as i64], &[kept]),
                _ => word.to_vec(),
            });
        }
        let (log, words) = (&mut self.observer.slow, words.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let numbers = [log.next_id, self.keyspace.now() / 1000, micros];
        log.entries.push_front(Entry { numbers, words: frame::pack(&words) });
        log.next_id += 1;
        log.trim();
    }
}

fn get(engine: &mut Engine, mut args: Args, out: &mut Reply) -> Result {
    let count = args.optional();
    finish_subcommand(args, "SLOWLOG", "get")?;
    let count = Args::new(&[count.unwrap_or(b"10")])
        .integer_in(-1..=i64::MAX, "ERR count should be greater than or equal to -1")?;
    let entries = engine.observer.slow.entries.iter();
    let entries = entries.take(if count < 0 { usize::MAX } else { number::saturate(count) });
    out.array(entries.len());
    for entry in entries {
        let words = frame::unpacked(&entry.words);
        out.array(6);
        entry.numbers.iter().for_each(|&number| out.integer(number));
        out.bulks(&words[2..]);
        words[..2].iter().for_each(|word| out.bulk(word));
    }
    Ok(())
}

fn len(engine: &mut Engine, _: Args, out: &mut Reply) -> Result {
    out.count(engine.observer.slow.entries.len());
    Ok(())
}

fn reset(engine: &mut Engine, _: Args, out: &mut Reply) -> Result {
    engine.observer.slow.entries.clear();
    out.ok();
    Ok(())
}
