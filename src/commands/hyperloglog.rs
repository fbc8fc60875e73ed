//! HyperLogLog counters, which are strings in the format of [`crate::value::hll`].

use super::Command;
use crate::base::Result;
use crate::keyspace::{Keyspace, Slot};
use crate::protocol::{Args, Reply};
use crate::value::hll::{self, Mark, Plan, Registers};

pub const COMMANDS: &[Command] = &[
    Command::sized("pfadd", -2, pfadd).doc(
        "key [element ...]",
        "number",
        "Shows elements to a counter of distinct elements. Returns 1 if the counter changed.",
        "PFADD visitors ada grace",
    ),
    Command::read("pfcount", -2, pfcount).keys(1, -1, 1).event("").doc(
        "key [key ...]",
        "number",
        "Estimates how many distinct elements the counters have seen between them.",
        "PFCOUNT visitors",
    ),
    Command::sized("pfmerge", -2, pfmerge).keys(1, -1, 1).event("pfadd").doc(
        "destination [source ...]",
        "\"OK\"",
        "Adds all that the sources have seen to the destination.",
        "PFMERGE week monday tuesday",
    ),
];

fn pfadd(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let mut slot = db.slot(args.bytes()?);
    let marks = args.rest().iter().map(|element| Mark::of(element));
    let mut changed = !slot.exists();
    match slot.text()? {
        // In place where only the first change can be refused: a dense counter never grows.
        Some(counter) if marks.len() == 1 || hll::is_dense(counter)? => {
            for mark in marks {
                let plan = hll::plan(slot.text()?.unwrap_or_default(), mark)?;
                changed |= carry_out(&mut slot, &plan, mark)?;
            }
        }
        counter => {
            let mut counter = counter.unwrap_or(hll::EMPTY).to_vec();
            for mark in marks {
                changed |= hll::add(&mut counter, mark)?;
            }
            if changed {
                slot.put_text(&counter, slot.deadline())?;
            }
        }
    }
    out.flag(changed);
    Ok(())
}

/// Makes the change that was planned for the counter in `slot`, and says whether there was one.
#[inline]
pub fn carry_out(slot: &mut Slot, plan: &Plan, mark: Mark) -> Result<bool> {
    match plan {
        Plan::Unchanged => return Ok(false),
        Plan::Promote => {
            let dense = hll::promoted(slot.text()?.unwrap_or_default(), mark)?;
            slot.put_text(&dense, slot.deadline())?;
        }
        Plan::Patch(patch) => {
            let stale = slot.text()?.and_then(hll::stale_byte);
            slot.splice(patch.offset as u64, patch.removed, patch.inserted())?;
            if let Some(byte) = stale {
                slot.splice(hll::STALE_AT as u64, 1, &[byte])?;
            }
        }
    }
    Ok(true)
}

fn pfcount(db: &mut Keyspace, args: Args, out: &mut Reply) -> Result {
    let count = match args.rest() {
        // In a durable store the cache would turn a read into a write to storage, and no replica may write.
        [key] if !db.journal.enabled && !db.is_following() => count_and_cache(db.slot(key))?,
        keys => union(db, keys)?.count(),
    };
    out.integer(count as i64);
    Ok(())
}

fn count_and_cache(mut slot: Slot) -> Result<u64> {
    slot.count_read();
    let Some(counter) = slot.text()? else { return Ok(0) };
    if let Some(count) = hll::cached_count(counter)? {
        return Ok(count);
    }
    let count = hll::count(counter)?;
    slot.splice(hll::CACHE_AT as u64, size_of::<u64>(), &count.to_le_bytes())?;
    Ok(count)
}

fn pfmerge(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let registers = union(db, args.rest())?;
    let mut slot = db.slot(args.bytes()?);
    let merged = registers.stored_over(slot.text()?.unwrap_or(hll::EMPTY))?;
    slot.put_text(&merged, slot.deadline())?;
    out.ok();
    Ok(())
}

fn union(db: &Keyspace, keys: &[&[u8]]) -> Result<Registers> {
    db.afford_keys(keys)?;
    let mut registers = Registers::default();
    for key in keys {
        if let Some(counter) = db.text(key)? {
            registers.merge(counter)?;
        }
    }
    Ok(registers)
}
