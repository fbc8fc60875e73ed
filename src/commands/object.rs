//! How a key is stored, and how much it is used. Asking does not count as a use.

use super::Command;
use crate::base::{Error, Result, check, number};
use crate::keyspace::{Entry, Keyspace, Order};
use crate::protocol::{Args, Reply};
use crate::value::Value;

/// The longest string that Redis's documentation calls `embstr`.
const EMBEDDED: usize = 44;

pub const COMMANDS: &[Command] = &[
    Command::read("object|encoding", 3, |db, mut args, out| {
        out.optional(db.peek(args.bytes()?).map(|entry| encoding(entry).as_bytes()));
        Ok(())
    })
    .doc(
        "key",
        "string | null",
        "Redis's name for the form in which a value is stored.",
        "OBJECT ENCODING user:1",
    ),
    Command::read("object|freq", 3, |db, args, out| {
        measure(db, args, out, |db, entry| usage(db, entry, true))
    })
    .doc(
        "key",
        "number | null",
        "A key's logarithmic counter of use, from 0 to 255. It needs an LFU eviction policy.",
        "OBJECT FREQ greeting",
    ),
    Command::read("object|idletime", 3, |db, args, out| {
        measure(db, args, out, |db, entry| usage(db, entry, false))
    })
    .doc(
        "key",
        "number | null",
        "The seconds since a key was last used. It is not known under an LFU eviction policy.",
        "OBJECT IDLETIME greeting",
    ),
    Command::read("object|refcount", 3, |db, args, out| measure(db, args, out, |_, _| Ok(1))).doc(
        "key",
        "number | null",
        "Returns 1 for a key that exists, because values are never shared.",
        "OBJECT REFCOUNT greeting",
    ),
    Command::read("memory|usage", -3, memory_usage).doc(
        "key [SAMPLES count]",
        "number | null",
        "The bytes that a key and its value take. They are counted in full, so SAMPLES changes nothing.",
        "MEMORY USAGE greeting",
    ),
];

fn encoding(entry: &Entry) -> &'static str {
    match entry.text() {
        Ok(text) if number::parse_i64(text).is_some() => "int",
        Ok(text) if text.len() <= EMBEDDED => "embstr",
        _ => entry.value().map_or("raw", Value::encoding),
    }
}

type Measure = fn(&Keyspace, &Entry) -> Result<i64>;

fn measure(db: &Keyspace, mut args: Args, out: &mut Reply, of: Measure) -> Result {
    match db.peek(args.bytes()?) {
        Some(entry) => out.integer(of(db, entry)?),
        None => out.nil(),
    }
    Ok(())
}

fn usage(db: &Keyspace, entry: &Entry, frequency: bool) -> Result<i64> {
    let state: &[u8] = match (frequency, db.usage.policy.order == Order::LeastFrequent) {
        (true, true) => return Ok(db.usage.frequency(entry).into()),
        (false, false) => return Ok(db.usage.idle(entry) / 1000),
        (true, false) => b"not selected, access frequency",
        (false, true) => b"selected, idle time",
    };
    Err(Error::quoting(&[
        b"ERR An LFU maxmemory policy is ",
        state,
        b" not tracked. Please note that when switching between policies at runtime LRU and LFU data will \
          take some time to adjust.",
    ]))
}

fn memory_usage(db: &mut Keyspace, args: Args, out: &mut Reply) -> Result {
    let mut options = Args::new(&args.rest()[1..]);
    while options.accept("samples") {
        check(options.integer()? >= 0, "ERR syntax error")?;
    }
    options.finish()?;
    measure(db, args, out, |_, entry| Ok(entry.bytes() as i64))
}
