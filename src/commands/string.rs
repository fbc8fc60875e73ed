//! Reading strings, and changing parts of them.

use core::ops::Range;

use super::Command;
use crate::base::limits::MAX_STRING;
use crate::base::{Result, check};
use crate::keyspace::{Entry, Keyspace};
use crate::protocol::{Args, Reply};

pub const COMMANDS: &[Command] = &[
    Command::read("get", 2, get).doc("key", "string | null", "Returns a string.", "GET greeting"),
    Command::read("mget", -2, mget).keys(1, -1, 1).doc(
        "key [key ...]",
        "(string | null)[]",
        "Returns several strings, with null for each key that holds none.",
        "MGET a b",
    ),
    Command::write("getdel", 2, getdel).doc(
        "key",
        "string | null",
        "Returns a string and deletes it.",
        "GETDEL code",
    ),
    Command::read("strlen", 2, strlen).doc(
        "key",
        "number",
        "The length of a string in bytes.",
        "STRLEN greeting",
    ),
    Command::sized("append", 3, append).doc(
        "key value",
        "number",
        "Adds to the end of a string, and returns its new length.",
        "APPEND greeting \" world\"",
    ),
    Command::read("getrange", 4, getrange).doc(
        "key start end",
        "string",
        "Returns the bytes between two offsets, both included. Negative offsets count from the end.",
        "GETRANGE greeting 0 4",
    ),
    Command::read("substr", 4, getrange).doc(
        "key start end",
        "string",
        "The old name of GETRANGE.",
        "SUBSTR greeting 0 4",
    ),
    Command::sized("setrange", 4, setrange).forecast(setrange_forecast).doc(
        "key offset value",
        "number",
        "Overwrites a string from an offset on, padding with zeros. Returns its new length.",
        "SETRANGE greeting 0 H",
    ),
];

fn get(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    out.optional(db.text(args.bytes()?)?);
    Ok(())
}

fn mget(db: &mut Keyspace, args: Args, out: &mut Reply) -> Result {
    out.array(args.len());
    args.rest().iter().for_each(|key| out.optional(db.text(key).unwrap_or_default()));
    Ok(())
}

fn getdel(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let mut slot = db.slot(args.bytes()?);
    slot.count_read();
    out.optional(slot.text()?);
    slot.remove();
    Ok(())
}

fn strlen(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    out.count(db.text(args.bytes()?)?.map_or(0, <[u8]>::len));
    Ok(())
}

fn append(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let mut slot = db.slot(args.bytes()?);
    let end = slot.text()?.map_or(0, <[u8]>::len);
    out.count(slot.splice(end as u64, 0, args.bytes()?)?);
    Ok(())
}

fn getrange(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let (key, start, end) = (args.bytes()?, args.integer()?, args.integer()?);
    let text = db.text(key)?.unwrap_or_default();
    let range = clamp_offsets(start, end, text.len() as i64);
    out.bulk(&text[range.start as usize..range.end as usize]);
    Ok(())
}

/// Inclusive offsets as a range. Unlike a list's, an end before the first byte still takes that byte.
fn clamp_offsets(start: i64, end: i64, len: i64) -> Range<i64> {
    let resolve = |offset: i64| if offset < 0 { (offset + len).max(0) } else { offset };
    let range = resolve(start)..resolve(end).min(len - 1) + 1;
    if range.is_empty() || (start < 0 && end < start) { 0..0 } else { range }
}

fn setrange(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let (key, offset, value) = (args.bytes()?, args.integer()?, args.bytes()?);
    check(offset >= 0, "ERR offset is out of range")?;
    let mut slot = db.slot(key);
    let len = slot.text()?.map_or(0, <[u8]>::len);
    out.count(if value.is_empty() { len } else { slot.splice(offset as u64, value.len(), value)? });
    Ok(())
}

fn setrange_forecast(db: &Keyspace, mut args: Args, _: u64) -> Result<u64> {
    let len = db.peek(args.bytes()?).map_or(Ok(&[][..]), Entry::text)?.len();
    let (offset, value) = (args.integer()?, args.bytes()?);
    let writes = !value.is_empty() && (0..=MAX_STRING.saturating_sub(value.len()) as i64).contains(&offset);
    Ok(if writes { (offset as u64).saturating_sub(len as u64) } else { 0 })
}
