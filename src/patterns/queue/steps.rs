//! A job's life. Only `add` asks for room, so a full store can still be worked off.

use super::job::{Job, id_of};
use super::state::{DATA, DELAYED, JOBS, LAST, LEASED, NEVER, Queue, READY};
use crate::base::limits::{JOBS_PER_STEP, MAX_JOB_BYTES, MAX_JOB_ERROR, MAX_JOB_ID, MAX_PRIORITY, MAX_SPAN};
use crate::base::{Millis, Result, check};
use crate::protocol::{Args, Reply};
use crate::value::Zset;

/// What a job takes beyond its data and three copies of its id, with the keys that the first one makes.
const OVERHEAD: usize = 2048;
const OUT_OF_RANGE: &str = "ERR a queue's setting is out of range";

/// Any number that a step takes. Each fits a span of time.
#[inline(never)]
fn number(args: &mut Args, least: i64) -> Result<i64> {
    args.integer_in(least..=MAX_SPAN, OUT_OF_RANGE)
}

fn count(args: &mut Args) -> Result<usize> {
    Ok(number(args, 0)?.min(JOBS_PER_STEP as i64) as usize)
}

pub fn add(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let (id, data, delay) = (args.bytes()?, args.bytes()?, number(&mut args, 0)?);
    let priority = args.integer_in(-MAX_PRIORITY..=MAX_PRIORITY, OUT_OF_RANGE)?;
    let (attempts, max_dead) = (number(&mut args, 0)? as u64, number(&mut args, 1)?);
    check((1..=MAX_JOB_ID).contains(&id.len()), "INVALID a job's id must have from 1 to 1024 bytes")?;
    check(data.len() <= MAX_JOB_BYTES, "TOOLARGE a job's data may take at most 1 MB")?;
    let is_new = queue.find(id)?.is_none();
    out.flag(is_new);
    if !is_new {
        return Ok(());
    }
    check(
        (queue.due(LAST) as i64) < max_dead,
        "FULL the queue holds maxDead dead jobs; retry or remove some",
    )?;
    queue.db.reserve((data.len() + 3 * id.len() + OVERHEAD) as u64)?;

    queue.serial += 1;
    queue.stamp()?;
    let mut job = Job { serial: queue.serial, ..Job::default() };
    queue.write(DATA, id, Some(data))?;
    (job.precedence, job.attempts) = ((MAX_PRIORITY - priority) as u64, attempts);
    queue.put(id, &job, b"", if delay == 0 { READY } else { DELAYED }, queue.now + delay)
}

pub fn claim(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let (token, lease, attempts) = (number(&mut args, 1)?, number(&mut args, 1)?, number(&mut args, 1)?);
    // All that is due is ranked before any job is picked. If that takes more steps, the wait is zero.
    for _ in 0..JOBS_PER_STEP {
        let is_due = |set: &usize| queue.at(*set, 0).is_some_and(|(_, time)| time <= queue.now as f64);
        let from = [LEASED, DELAYED].into_iter().find(is_due).unwrap_or(READY);
        if queue.set(from).is_none() {
            break;
        }
        let Some((member, mut job)) = queue.pop(from)? else { continue };
        if from != READY {
            queue.place(READY, &member, Some(job.precedence as Millis))?;
            continue;
        }
        let (id, until) = (id_of(&member), queue.now + lease);
        (job.attempt, job.token) = (job.attempt + 1, token as u64);
        let is_last = job.attempt >= if job.attempts == 0 { attempts as u64 } else { job.attempts };
        queue.put(id, &job, b"", if is_last { LAST } else { LEASED }, until)?;
        describe(queue, id, &job, 4, out);
        out.integer(until);
        return Ok(());
    }
    let chance = queue.next_chance();
    out.array(2);
    out.integer(if chance == NEVER { -1 } else { (chance - queue.now).clamp(0, MAX_SPAN) });
    out.integer(NEVER - chance);
    Ok(())
}

/// Opens an array of `items` with the job's id, data and attempt.
#[inline(never)]
fn describe(queue: &Queue, id: &[u8], job: &Job, items: usize, out: &mut Reply) {
    out.array(items);
    out.bulk(id);
    out.optional(queue.field(DATA, id));
    out.integer(job.attempt as i64);
}

/// A job that has been taken out of the set `from`.
struct Taken<'a> {
    id: &'a [u8],
    job: Job,
    from: usize,
}

/// Who may take a job.
#[derive(Clone, Copy)]
enum Taker {
    /// The claim with this token, while its lease lasts.
    Holder(i64),
    /// Anyone, if it is dead.
    IfDead,
    /// Anyone, if no lease lasts.
    IfFree,
}

#[inline(never)]
fn take<'a>(queue: &mut Queue, id: &'a [u8], taker: Taker) -> Result<Option<Taken<'a>>> {
    let Some((job, from, time)) = queue.find(id)? else { return Ok(None) };
    let is_held = from >= LEASED && time > queue.now && job.token != 0;
    let may = match taker {
        Taker::Holder(token) => is_held && job.token == token as u64,
        Taker::IfDead => !is_held && from == LAST,
        Taker::IfFree => !is_held,
    };
    if !may {
        return Ok(None);
    }
    queue.place(from, &job.member(id), None)?;
    Ok(Some(Taken { id, job, from }))
}

#[inline(never)]
fn holder<'a>(args: &mut Args<'a>) -> Result<(&'a [u8], Taker)> {
    Ok((args.bytes()?, Taker::Holder(number(args, 1)?)))
}

pub fn extend(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let ((id, holder), until) = (holder(&mut args)?, queue.now + number(&mut args, 1)?);
    let taken = take(queue, id, holder)?;
    out.integer(if taken.is_some() { until } else { 0 });
    taken.map_or(Ok(()), |Taken { id, job, from }| queue.place(from, &job.member(id), Some(until)))
}

pub fn ack(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let (id, holder) = holder(&mut args)?;
    delete(queue, id, holder, out)
}

pub fn remove(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    delete(queue, args.bytes()?, Taker::IfFree, out)
}

#[inline(never)]
fn delete(queue: &mut Queue, id: &[u8], taker: Taker, out: &mut Reply) -> Result {
    let found = take(queue, id, taker)?.is_some();
    out.flag(found);
    if found { queue.forget(id) } else { Ok(()) }
}

pub fn fail(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let (id, holder) = holder(&mut args)?;
    let (backoff, max_backoff) = (number(&mut args, 0)?, number(&mut args, 0)?);
    let (retries, error) = (number(&mut args, 0)? > 0, args.bytes()?);
    // A full store loses the text of an error, rather than outgrow its bound or refuse the step.
    let fits = queue.db.reserve_growth(error.len().min(MAX_JOB_ERROR) as u64).is_ok();
    let error = &error[..error.len().min(if fits { MAX_JOB_ERROR } else { 0 })];
    let taken = take(queue, id, holder)?;
    out.flag(taken.is_some());
    let Some(Taken { mut job, from, .. }) = taken else { return Ok(()) };
    job.token = 0;
    if from == LAST || !retries {
        return queue.put(id, &job, error, LAST, queue.now);
    }
    let factor = (1u64 << job.attempt.saturating_sub(1).min(62)) as f64;
    queue.put(id, &job, b"", DELAYED, queue.now + ((backoff as f64 * factor) as Millis).min(max_backoff))
}

pub fn release(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let (id, holder) = holder(&mut args)?;
    let taken = take(queue, id, holder)?;
    out.flag(taken.is_some());
    taken.map_or(Ok(()), |Taken { job, .. }| requeue(queue, id, job, job.attempt.saturating_sub(1)))
}

pub fn retry(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let taken = take(queue, args.bytes()?, Taker::IfDead)?;
    out.flag(taken.is_some());
    taken.map_or(Ok(()), |Taken { id, job, .. }| requeue(queue, id, job, 0))
}

fn requeue(queue: &mut Queue, id: &[u8], job: Job, attempt: u64) -> Result {
    queue.put(id, &Job { attempt, token: 0, ..job }, b"", READY, 0)
}

pub fn sweep(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let (retries, count) = (number(&mut args, 0)? > 0, count(&mut args)?.min(queue.due(LAST)));
    out.count(count);
    for _ in 0..count {
        match queue.pop(LAST)? {
            Some((member, job)) if retries => requeue(queue, id_of(&member), job, 0)?,
            Some((member, _)) => queue.forget(id_of(&member))?,
            None => {}
        }
    }
    Ok(())
}

pub fn counts(queue: &mut Queue, _: Args, out: &mut Reply) -> Result {
    let len = |set| queue.set(set).map_or(0, Zset::len);
    let (due, lapsed, dead) = (queue.due(DELAYED), queue.due(LEASED), queue.due(LAST));
    out.array(4);
    for &count in
        &[len(READY) + due + lapsed, len(DELAYED) - due, len(LEASED) - lapsed + len(LAST) - dead, dead]
    {
        out.count(count);
    }
    Ok(())
}

pub fn dead(queue: &mut Queue, mut args: Args, out: &mut Reply) -> Result {
    let (time, serial, count) = (args.integer()? as f64, args.integer()?, count(&mut args)?);
    let next = serial.saturating_add(1).to_be_bytes();
    let is_past = |(member, at): (&[u8], f64)| at < time || (at == time && member < &next[..]);
    let start = queue.set(LAST).map_or(0, |set| set.count_leading(&is_past));
    let ranks = start..queue.due(LAST).min(start + count);
    out.array(ranks.len());
    for rank in ranks {
        let (member, time) = queue.at(LAST, rank).unwrap_or_default();
        let id = id_of(member);
        let (job, error) = queue.field(JOBS, id).map(Job::decode).transpose()?.unwrap_or_default();
        describe(queue, id, &job, 6, out);
        // A claim that was never settled has lapsed.
        out.optional((job.token == 0).then_some(error));
        out.integer(time as i64);
        out.integer(member.first_chunk().map_or(0, |serial| i64::from_be_bytes(*serial)));
    }
    Ok(())
}
