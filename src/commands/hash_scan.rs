//! Listing, scanning and sampling the fields of a hash.

use super::Command;
use super::sample::Draw;
use super::scan::{Scan, Subject};
use crate::base::Result;
use crate::keyspace::Keyspace;
use crate::protocol::{Args, Reply};
use crate::value::Hash;

pub const COMMANDS: &[Command] = &[
    Command::read("hgetall", 2, hgetall).doc(
        "key",
        "Record<string, string>",
        "Returns all fields of a hash with their values.",
        "HGETALL user:1",
    ),
    Command::read("hkeys", 2, |db, args, out| list(db, args, out, 0)).doc(
        "key",
        "string[]",
        "Returns the names of a hash's fields.",
        "HKEYS user:1",
    ),
    Command::read("hvals", 2, |db, args, out| list(db, args, out, 1)).doc(
        "key",
        "string[]",
        "Returns the values of a hash's fields.",
        "HVALS user:1",
    ),
    Command::read("hscan", -3, hscan).doc(
        "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
        "[cursor: string, items: string[]]",
        "Returns a few fields with their values, and the cursor for the next call. Start and end at 0.",
        "HSCAN user:1 0",
    ),
    Command::read("hrandfield", -2, hrandfield).doc(
        "key [count [WITHVALUES]]",
        "string | string[] | null",
        "Returns random fields: distinct ones for a positive count, with repeats for a negative one.",
        "HRANDFIELD user:1 2",
    ),
];

fn hgetall(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let hash = db.get::<Hash>(args.bytes()?)?;
    out.map(hash.map_or(0, Hash::len));
    let Some(hash) = hash else { return Ok(()) };
    for (field, value) in hash.iter() {
        out.bulk(field);
        out.bulk(value);
    }
    Ok(())
}

fn list(db: &mut Keyspace, mut args: Args, out: &mut Reply, column: usize) -> Result {
    let hash = db.get::<Hash>(args.bytes()?)?;
    out.array(hash.map_or(0, Hash::len));
    let Some(hash) = hash else { return Ok(()) };
    for (field, value) in hash.iter() {
        out.bulk([field, value][column]);
    }
    Ok(())
}

fn hscan(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let (key, cursor) = (args.bytes()?, Scan::cursor(args.bytes()?)?);
    let Some(hash) = db.get::<Hash>(key)? else { return Scan::reply(0, &[], out) };
    let scan = Scan::parse(args, Subject::Hash)?;
    let mut items = Vec::new();
    let next = hash.scan(cursor, scan.count, &mut |field, value| {
        if scan.matches(field) {
            items.extend_from_slice(&[field, value][..if scan.no_values { 1 } else { 2 }]);
        }
    });
    Scan::reply(next, &items, out)
}

fn hrandfield(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let key = args.bytes()?;
    if args.is_empty() {
        out.optional(db.get::<Hash>(key)?.and_then(|hash| hash.random(&db.rng)).map(|(field, _)| field));
        return Ok(());
    }
    let draw = Draw::parse(args, "withvalues")?;
    let pairs = match db.get::<Hash>(key)? {
        // Where most fields are due but not yet reclaimed, each draw would take many tries.
        Some(hash) if hash.hidden() > hash.len() => {
            let live: Vec<_> = hash.iter().collect();
            draw.from(live.len(), &db.rng, &mut hash.iter(), &|| Some(live[db.rng.below(live.len())]))?
        }
        Some(hash) => draw.from(hash.len(), &db.rng, &mut hash.iter(), &|| hash.random(&db.rng))?,
        None => Vec::new(),
    };
    let nested = draw.paired && out.is_resp3();
    out.array(pairs.len() << usize::from(draw.paired && !nested));
    for (field, value) in pairs {
        if nested {
            out.array(2);
        }
        out.bulk(field);
        if draw.paired {
            out.bulk(value);
        }
    }
    Ok(())
}
