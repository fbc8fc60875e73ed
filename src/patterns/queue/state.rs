//! A queue's eight keys.
//!
//! | Key | Type | Holds |
//! |---|---|---|
//! | jobs | hash | Each id's [`Job`]. The empty field is a job that holds the last serial, and as its token a time just after the last that was set. |
//! | data | hash | Each id's data |
//! | ready | sorted set | Jobs by precedence |
//! | delayed | sorted set | Jobs by the time when they come due |
//! | leased | sorted set | Claimed jobs by the end of their lease |
//! | last | sorted set | Jobs on their last attempt, by the end of their lease or the time of their failure |
//! | bell | stream | One entry, whose id is higher the sooner a job can be claimed |
//! | idle | stream | One entry, for a minute after the bell has gone because there is nothing to wait for |
//!
//! A job is in one of the sorted sets. Time alone changes what that means, so nothing needs a timer: once its
//! score has passed, a job in `delayed` or `leased` is waiting, and one in `last` is dead.
//!
//! An eviction policy may take any one key. A job that has lost a part is dropped when it comes up.

use super::job::{Job, id_of};
use crate::base::limits::IDLE_LINGER;
use crate::base::{Millis, Result};
use crate::keyspace::Keyspace;
use crate::value::stream::Id;
use crate::value::{Hash, Scored, Stream, Zset};

/// Positions among the keys.
pub const JOBS: usize = 0;
pub const DATA: usize = 1;
pub const READY: usize = 2;
pub const DELAYED: usize = 3;
pub const LEASED: usize = 4;
pub const LAST: usize = 5;
const BELL: usize = 6;
const IDLE: usize = 7;
pub const KEYS: usize = 8;

/// Later than any clock, and exact in JavaScript.
pub const NEVER: Millis = 1 << 52;

const STAMP_AHEAD: Millis = 100;

pub struct Queue<'a> {
    pub db: &'a mut Keyspace,
    pub now: Millis,
    /// The serial and the time in the empty field.
    pub serial: u64,
    stamp: Millis,
    keys: &'a [&'a [u8]; KEYS],
}

impl<'a> Queue<'a> {
    /// Checks the type of every key, so that no later change can fail.
    pub fn open(db: &'a mut Keyspace, keys: &'a [&'a [u8]; KEYS]) -> Result<Self> {
        for (at, key) in keys.iter().enumerate() {
            let Some(entry) = db.peek(key) else { continue };
            match at {
                JOBS | DATA => _ = entry.get::<Hash>()?,
                BELL | IDLE => _ = entry.get::<Stream>()?,
                _ => _ = entry.get::<Zset>()?,
            }
        }
        Ok(Self { now: db.now(), db, keys, serial: 0, stamp: 0 })
    }

    /// Reads the empty field, and moves all times back if the clock has stepped back.
    pub fn catch_up(&mut self) -> Result {
        let Some(Job { serial, token, .. }) = self.job(b"")? else { return Ok(()) };
        (self.serial, self.stamp) = (serial, token as Millis);
        let lead = self.db.lead(self.stamp);
        if lead == 0 {
            return Ok(());
        }
        // Lowering the scores from the first on leaves the rest at their ranks.
        for set in DELAYED..BELL {
            let mut rank = self.due(set);
            while let Some((member, time)) = self.at(set, rank) {
                let member = member.to_vec();
                self.place(set, &member, Some((time as Millis).saturating_sub(lead)))?;
                rank += 1;
            }
        }
        self.stamp()
    }

    /// Stores the empty field. Its time is ahead, so that a busy queue seldom has to.
    #[inline(never)]
    pub fn stamp(&mut self) -> Result {
        self.stamp = self.now + STAMP_AHEAD;
        let head = Job { serial: self.serial, token: self.stamp as u64, ..Job::default() };
        self.write(JOBS, b"", Some(&head.encode(b"")))
    }

    #[inline(never)]
    pub fn field(&self, hash: usize, id: &[u8]) -> Option<&[u8]> {
        self.db.peek(self.keys[hash])?.get::<Hash>().ok()?.get(id)
    }

    #[inline(never)]
    pub fn set(&self, set: usize) -> Option<&Zset> {
        self.db.peek(self.keys[set])?.get().ok()
    }

    #[inline(never)]
    pub fn job(&self, id: &[u8]) -> Result<Option<Job>> {
        self.field(JOBS, id).map(|bytes| Ok(Job::decode(bytes)?.0)).transpose()
    }

    /// A job, the set that it is in, and its score there.
    #[inline(never)]
    pub fn find(&self, id: &[u8]) -> Result<Option<(Job, usize, Millis)>> {
        let Some(job) = self.job(id)? else { return Ok(None) };
        let member = job.member(id);
        Ok([LEASED, LAST, READY, DELAYED]
            .iter()
            .find_map(|&set| Some((job, set, self.set(set)?.score(&member)? as Millis))))
    }

    #[inline(never)]
    pub fn at(&self, set: usize, rank: usize) -> Option<Scored<'_>> {
        let mut found = None;
        let set = self.set(set).filter(|set| rank < set.len())?;
        set.visit(rank..rank + 1, false, &mut |member| found = Some(member));
        found
    }

    /// The members whose time has come. They are the set's first.
    #[inline(never)]
    pub fn due(&self, set: usize) -> usize {
        self.set(set).map_or(0, |set| set.count_leading(&|(_, time)| time <= self.now as f64))
    }

    /// The time from which a claim finds a job.
    #[inline(never)]
    pub fn next_chance(&self) -> Millis {
        if self.set(READY).is_some() {
            return 0;
        }
        let first = |set| self.at(set, 0).map_or(NEVER, |(_, time)| time.ceil() as Millis);
        first(DELAYED).min(first(LEASED)).clamp(0, NEVER)
    }

    /// Sets a field, or removes it.
    #[inline(never)]
    pub fn write(&mut self, hash: usize, id: &[u8], value: Option<&[u8]>) -> Result {
        let mut hash = self.db.edit_or_create::<Hash>(self.keys[hash])?;
        match value {
            Some(value) => hash.insert(id, value),
            None => hash.remove(id),
        };
        Ok(())
    }

    /// Sets a member's score, or removes it.
    #[inline(never)]
    pub fn place(&mut self, set: usize, member: &[u8], score: Option<Millis>) -> Result {
        if score.is_some() && self.stamp < self.now {
            self.stamp()?;
        }
        let mut set = self.db.edit_or_create::<Zset>(self.keys[set])?;
        match score {
            Some(score) => _ = set.insert(member, score as f64),
            None => _ = set.remove(member),
        }
        Ok(())
    }

    /// Stores a job, and puts it in the set `to`. In `READY` its score is its precedence, not `time`.
    #[inline(never)]
    pub fn put(&mut self, id: &[u8], job: &Job, error: &[u8], to: usize, time: Millis) -> Result {
        self.write(JOBS, id, Some(&job.encode(error)))?;
        self.place(to, &job.member(id), Some(if to == READY { job.precedence as Millis } else { time }))
    }

    /// Takes the first member out of a set, and gives its job unless that has lost a part.
    #[inline(never)]
    pub fn pop(&mut self, set: usize) -> Result<Option<(Vec<u8>, Job)>> {
        let Some((member, _)) = self.at(set, 0) else { return Ok(None) };
        let (member, job) = (member.to_vec(), self.job(id_of(member))?);
        let id = id_of(&member);
        self.place(set, &member, None)?;
        match job {
            // The id has been used again since.
            Some(job) if !member.starts_with(&job.serial.to_be_bytes()) => Ok(None),
            Some(job) if self.field(DATA, id).is_some() => Ok(Some((member, job))),
            _ => self.forget(id).map(|()| None),
        }
    }

    /// Deletes a job that is in no set. With the last one goes the serial, so an empty queue has no keys.
    #[inline(never)]
    pub fn forget(&mut self, id: &[u8]) -> Result {
        self.write(DATA, id, None)?;
        self.write(JOBS, id, None)?;
        if self.db.get::<Hash>(self.keys[JOBS])?.is_some_and(|jobs| jobs.len() == 1) {
            self.write(JOBS, b"", None)?;
        }
        Ok(())
    }

    /// Makes the bell agree with the sets. It follows from them alone, so a restored snapshot wakes waiters too.
    pub fn tune(&mut self) -> Result {
        let pitch = (NEVER - self.next_chance()) as u64;
        if self.db.get::<Stream>(self.keys[BELL])?.map_or(0, |bell| bell.history.last_id.ms) == pitch {
            return Ok(());
        }
        for key in &self.keys[BELL..] {
            self.db.slot(key).remove();
        }
        let key = self.keys[if pitch == 0 { IDLE } else { BELL }];
        self.db.edit_or_create::<Stream>(key)?.append(Id { ms: pitch.max(1), seq: 0 }, &[[b"", b""]]);
        self.db.slot(key).set_deadline((pitch == 0).then_some(self.now + IDLE_LINGER));
        Ok(())
    }
}
