//! One slice of the search for the largest keys. js/client/big-keys.ts puts the slices together.

use crate::base::limits::KEYS_PER_STEP;
use crate::base::{Result, number, order};
use crate::engine::Engine;
use crate::engine::table::ClientCommand as Command;
use crate::keyspace::Entry;
use crate::protocol::{Args, Reply};
use crate::value::Value;

pub const COMMANDS: &[Command] = &[Command::control("memory|bigkeys", 4, big_keys).doc(
    "cursor count",
    "[number, [string, string, number, number][]]",
    "Looks at about 1,000 keys. Returns the next cursor, and the name, type, bytes and length of the largest.",
    "MEMORY BIGKEYS 0 10",
)];

fn big_keys(engine: &mut Engine, mut args: Args, out: &mut Reply) -> Result {
    let cursor = args.integer_in(0..=u32::MAX.into(), "ERR invalid cursor")? as u32;
    let count = number::saturate(args.integer_in(1..=i64::MAX, "ERR count should be greater than 0")?);
    let mut found = Vec::new();
    let next = engine.keyspace.scan(cursor, KEYS_PER_STEP, &mut |entry| found.push((entry.bytes(), entry)));
    let mut ranks = order(found.len(), &|a, b| found[b].0.cmp(&found[a].0));
    ranks.truncate(count);
    out.array(2);
    out.integer(next.into());
    out.array(ranks.len());
    for (bytes, entry) in ranks.iter().map(|&at| found[at]) {
        out.array(4);
        out.bulk(entry.key());
        out.bulk(entry.type_name().as_bytes());
        out.count(bytes);
        out.count(length(entry));
    }
    Ok(())
}

/// A string's bytes, or a collection's items.
fn length(entry: &Entry) -> usize {
    match entry.value() {
        None | Some(Value::Text(_)) => entry.text().map_or(0, <[u8]>::len),
        Some(Value::Hash(hash)) => hash.len(),
        Some(Value::List(list)) => list.len(),
        Some(Value::Set(set)) => set.len(),
        Some(Value::Stream(stream)) => stream.entries().len(),
        Some(Value::Zset(zset)) => zset.len(),
    }
}
