//! The lock commands. A lease is a key that holds its token and the time of writing, and whose deadline is the lease's.
//!
//! Tokens, and the tickets of waiters, come from one counter for all locks of a name: the fence. Each is above the
//! fence, which outlives leases and restarts, whatever the clock does. For a store that has lost its fence, each is
//! also at least the time in microseconds, and above the highest that the caller has seen.

mod line;

use self::line::Line;
use super::numbers::{self, parse};
use crate::base::limits::{MAX_SAFE_INTEGER, MAX_SPAN, MAX_TOKEN_TIME};
use crate::base::{Millis, Result, check};
use crate::commands::Command;
use crate::keyspace::{Keyspace, estimate};
use crate::protocol::{Args, Reply};

/// The tags of a lease and of a fence. Each is a string of [`numbers`].
const LEASE: u8 = 0xf8;
const FENCE: u8 = 0xf9;

pub const COMMANDS: &[Command] = &[
    Command::sized("lock.acquire", 7, acquire).keys(1, 2, 1).doc(
        "key fence ttl highest-seen patience ticket",
        "[token: number, expiresAt: number, ticket: number, askAgainMs: number, place: number]",
        "Takes a lock if it is free and nobody is ahead. Otherwise the token is 0, and a caller with patience gets a ticket to ask again with: when the list named by the key and the ticket is pushed to, or the time is up.",
        "LOCK.ACQUIRE {lock:app}:report: {lock:app}:fence 10000 0 0 0",
    ),
    Command::write("lock.extend", 4, extend).doc(
        "key token ttl",
        "number",
        "Makes a lease end that long from now. Returns when, or 0 if the token does not hold the lock.",
        "LOCK.EXTEND {lock:app}:report: 1800000000000000 10000",
    ),
    Command::write("lock.release", 3, release).doc(
        "key token-or-ticket",
        "number",
        "Gives up a lease, or a place in the line. Returns 1 if the token held the lock.",
        "LOCK.RELEASE {lock:app}:report: 1800000000000000",
    ),
];

/// Zero if the lock is free.
fn holder(db: &mut Keyspace, key: &[u8]) -> Result<i64> {
    loop {
        let mut lease = [0; 2];
        numbers::load(db, key, LEASE, &mut lease)?;
        let lead = db.lead(lease[1]);
        if lead == 0 {
            return Ok(lease[0]);
        }
        grant(db, key, lease[0], lease_end(db, key).unwrap_or(0) - lead)?;
    }
}

#[inline(never)]
fn grant(db: &mut Keyspace, key: &[u8], token: i64, until: Millis) -> Result {
    numbers::store(db, key, LEASE, &[token, db.now()], b"", Some(until))
}

fn lease_end(db: &Keyspace, key: &[u8]) -> Option<Millis> {
    db.peek(key)?.deadline()
}

fn acquire(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let (key, fence, ttl) = (args.bytes()?, args.bytes()?, parse(&mut args, 1, MAX_SPAN)?);
    let (seen, patience) = (parse(&mut args, 0, MAX_SAFE_INTEGER)?, parse(&mut args, 0, MAX_SPAN)?);
    let mut ticket = parse(&mut args, 0, MAX_SAFE_INTEGER)?;
    let (now, is_free) = (db.now(), holder(db, key)? == 0);
    if !is_free && patience == 0 {
        return numbers::reply(out, &[0; 5]);
    }
    let line = Line::open(db, key)?;
    let mut last = [0];
    numbers::load(db, fence, FENCE, &mut last)?;
    let token = (last[0].max(seen).max(ticket) + 1).max(now.min(MAX_TOKEN_TIME) * 1000);
    check(token <= MAX_SAFE_INTEGER, "ERR the fencing tokens are used up")?;
    // A waiter gives back more room than its lease takes, so a line moves on in a full store.
    if line.place(db, ticket).is_none() {
        db.reserve(estimate(&[key, key, key, key, fence]) + 256)?;
    }

    if ticket != 0 {
        line.answer(db, ticket, patience)?;
    }
    line.tend(db, ticket, false)?;
    if is_free && line.at(db, 0).is_none_or(|first| first == ticket) {
        line.leave(db, ticket)?;
        numbers::store(db, fence, FENCE, &[token], b"", None)?;
        grant(db, key, token, now + ttl)?;
        line.tend(db, 0, true)?;
        return numbers::reply(out, &[token, now + ttl, 0, 0, 0]);
    }
    if ticket == 0 && patience > 0 {
        ticket = token;
        numbers::store(db, fence, FENCE, &[ticket], b"", None)?;
        line.answer(db, ticket, patience)?;
    }
    let place = line.place(db, ticket).unwrap_or(0);
    numbers::reply(out, &[0, 0, ticket, line.pause(db, place), place as i64])
}

fn extend(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let (key, token) = (args.bytes()?, parse(&mut args, 1, MAX_SAFE_INTEGER)?);
    let mut until = db.now() + parse(&mut args, 1, MAX_SPAN)?;
    if holder(db, key)? == token {
        let (line, is_sooner) = (Line::open(db, key)?, lease_end(db, key) > Some(until));
        grant(db, key, token, until)?;
        line.tend(db, 0, is_sooner)?;
    } else {
        until = 0;
    }
    out.integer(until);
    Ok(())
}

fn release(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let (key, token) = (args.bytes()?, parse(&mut args, 1, MAX_SAFE_INTEGER)?);
    let (line, held) = (Line::open(db, key)?, holder(db, key)? == token);
    if held {
        db.slot(key).remove();
        line.tend(db, 0, true)?;
    } else if let Some(place) = line.place(db, token) {
        line.leave(db, token)?;
        line.tend(db, 0, place < line::WATCHERS)?;
    }
    out.flag(held);
    Ok(())
}
