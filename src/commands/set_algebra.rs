//! Intersections, unions and differences of sets.

use self::Operation::{Difference, Intersection, Union};
use super::Command;
use super::set::reply_members;
use crate::base::{Error, Result, number, sort_by};
use crate::keyspace::{Entry, Keyspace};
use crate::protocol::{Args, Reply};
use crate::value::{Set, Tuning, Value};

const SOURCES: &str = "key [key ...]";
const STORED: &str = "destination key [key ...]";

pub const COMMANDS: &[Command] = &[
    Command::read("sinter", -2, |db, args, out| list(db, args, out, Intersection)).keys(1, -1, 1).doc(
        SOURCES,
        "string[]",
        "Returns the members that all the sets have.",
        "SINTER tags old-tags",
    ),
    Command::read("sunion", -2, |db, args, out| list(db, args, out, Union)).keys(1, -1, 1).doc(
        SOURCES,
        "string[]",
        "Returns the members that any of the sets has.",
        "SUNION tags old-tags",
    ),
    Command::read("sdiff", -2, |db, args, out| list(db, args, out, Difference)).keys(1, -1, 1).doc(
        SOURCES,
        "string[]",
        "Returns the members of the first set that none of the others has.",
        "SDIFF tags old-tags",
    ),
    Command::sized("sinterstore", -3, |db, args, out| store(db, args, out, Intersection))
        .keys(1, -1, 1)
        .forecast(|db, args, earlier| forecast(db, args, earlier, Intersection))
        .doc(
            STORED,
            "number",
            "Stores what SINTER gives, and returns its size.",
            "SINTERSTORE both tags old-tags",
        ),
    Command::sized("sunionstore", -3, |db, args, out| store(db, args, out, Union))
        .keys(1, -1, 1)
        .forecast(|db, args, earlier| forecast(db, args, earlier, Union))
        .doc(
            STORED,
            "number",
            "Stores what SUNION gives, and returns its size.",
            "SUNIONSTORE all tags old-tags",
        ),
    Command::sized("sdiffstore", -3, |db, args, out| store(db, args, out, Difference))
        .keys(1, -1, 1)
        .forecast(|db, args, earlier| forecast(db, args, earlier, Difference))
        .doc(
            STORED,
            "number",
            "Stores what SDIFF gives, and returns its size.",
            "SDIFFSTORE fresh tags old-tags",
        ),
    Command::read("sintercard", -3, sintercard).no_keys().counted_keys(1).doc(
        "numkeys key [key ...] [LIMIT limit]",
        "number",
        "Counts the members that all the sets have, and stops at the limit unless that is 0.",
        "SINTERCARD 2 tags old-tags LIMIT 10",
    ),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Intersection,
    Union,
    Difference,
}

/// Visits the members of the result until `visit` returns false. Those of a union can come more than once.
fn each<'a>(
    db: &'a Keyspace,
    keys: &[&[u8]],
    operation: Operation,
    visit: &mut dyn FnMut(&'a [u8]) -> bool,
) -> Result {
    let mut sets = Vec::new();
    for key in keys {
        sets.push(db.get::<Set>(key)?.unwrap_or(Set::empty()));
    }
    // Small sets rule out the most. The address brings repeats of one key together.
    let first = if operation == Difference { sets.remove(0) } else { Set::empty() };
    let rank = |set: &Set| (set.len(), core::ptr::from_ref(set));
    sort_by(&mut sets, |a, b| rank(a).cmp(&rank(b)));
    sets.dedup_by(|a, b| core::ptr::eq(*a, *b));

    let all_have = |member: &[u8]| sets[1..].iter().all(|set| set.contains(member));
    match operation {
        Intersection => sets[0].iter().all(|member| !all_have(member) || visit(member)),
        Union => sets.iter().all(|set| set.iter().all(&mut *visit)),
        Difference => {
            let merged = merge_if_cheaper(&sets, first.len(), &db.tuning);
            let sets = merged.as_ref().map_or(sets, |merged| vec![merged]);
            first.iter().all(|member| sets.iter().rev().any(|set| set.contains(member)) || visit(member))
        }
    };
    Ok(())
}

/// Joins the sets into one if that costs less than asking each of them about so many members.
fn merge_if_cheaper(sets: &[&Set], questions: usize, tuning: &Tuning) -> Option<Set> {
    const LOOKUPS_PER_INSERT: u64 = 4;
    let members: u64 = sets.iter().map(|set| set.len() as u64).sum();
    (members * LOOKUPS_PER_INSERT + (questions as u64) < questions as u64 * sets.len() as u64).then(|| {
        let mut merged = Set::default();
        sets.iter().for_each(|set| set.iter().for_each(|member| _ = merged.insert(member, tuning)));
        merged
    })
}

fn collect(db: &Keyspace, keys: &[&[u8]], operation: Operation) -> Result<Set> {
    let mut result = Set::default();
    each(db, keys, operation, &mut |member| {
        result.insert(member, &db.tuning);
        true
    })?;
    Ok(result)
}

fn list(db: &mut Keyspace, args: Args, out: &mut Reply, operation: Operation) -> Result {
    if operation == Union {
        reply_members(&collect(db, args.rest(), Union)?, out);
        return Ok(());
    }
    let mut members = Vec::new();
    each(db, args.rest(), operation, &mut |member| {
        members.push(member);
        true
    })?;
    out.set(members.len());
    members.iter().for_each(|member| out.bulk(member));
    Ok(())
}

fn store(db: &mut Keyspace, mut args: Args, out: &mut Reply, operation: Operation) -> Result {
    let destination = args.bytes()?;
    let result = collect(db, args.rest(), operation)?;
    out.count(result.len());
    let mut slot = db.slot(destination);
    if result.is_empty() {
        slot.remove();
        return Ok(());
    }
    slot.put_value(Value::Set(result))
}

fn forecast(db: &Keyspace, args: Args, earlier: u64, operation: Operation) -> Result<u64> {
    let mut total = None;
    for key in &args.rest()[1..] {
        let set = db.peek(key).map(Entry::get::<Set>).transpose()?;
        let bytes = set.map_or(0, Set::unpacked_bytes) as u64;
        total = Some(total.map_or(bytes, |total: u64| match operation {
            Intersection => total.min(bytes),
            Union => total + bytes,
            Difference => total,
        }));
    }
    Ok(total.unwrap_or(0).max(earlier))
}

fn sintercard(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let keys = args.integer_in(1..=i64::MAX, "ERR numkeys should be greater than 0")?;
    let keys = args
        .take(number::saturate(keys))
        .or(Err(Error::Fixed("ERR Number of keys can't be greater than number of args")))?;
    let (mut limit, mut count) = (0, 0);
    while args.accept("limit") {
        limit = args.integer_in(0..=i64::MAX, "ERR LIMIT can't be negative")?;
    }
    args.finish()?;
    each(db, keys, Intersection, &mut |_| {
        count += 1;
        count != limit
    })?;
    out.integer(count);
    Ok(())
}
