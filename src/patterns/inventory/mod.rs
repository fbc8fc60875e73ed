//! The inventory commands. What is available is never stored: it is the stock, less what is sold, less the holds that
//! have not lapsed. Each step touches a dozen small keys at most, however large the sale.

mod records;
mod tally;

use self::records::{Hold, Item};
use super::numbers::{self, parse};
use crate::base::limits::{
    HOLDS_PER_STEP, HOLDS_PER_SWAP, MAX_BUYER_HOLDS, MAX_HOLD, MAX_SAFE_INTEGER, MAX_STOCK,
};
use crate::base::{Millis, Result, check};
use crate::commands::Command;
use crate::keyspace::{Keyspace, estimate};
use crate::protocol::{Args, Reply};

/// When a purchase lapses.
const FOREVER: Millis = MAX_SAFE_INTEGER;

pub const COMMANDS: &[Command] = &[
    Command::sized("inventory.stock", 4, stock).doc(
        "key count adds",
        "[stock: number, available: number, held: number, sold: number]",
        "Sets how many of an item are for sale in all, or adds to that if the last argument is 1.",
        "INVENTORY.STOCK inventory:sale:{mug} 100 0",
    ),
    Command::read("inventory.counts", 2, |db, mut args, out| {
        let item = Item::load(db, args.bytes()?)?;
        counts(&item, item.held(db)?, out)
    })
    .doc(
        "key",
        "[stock: number, available: number, held: number, sold: number]",
        "Returns an item's counts.",
        "INVENTORY.COUNTS inventory:sale:{mug}",
    ),
    Command::sized("inventory.reserve", 7, reserve).doc(
        "key milliseconds per-buyer buyer quantity secret",
        "[hold: number, expiresAt: number]",
        "Holds some of an item. A limit of 0 is none. In place of the hold's number, 0 means that the item is unknown, -1 that too few are left, and -2 that the buyer is at the limit.",
        "INVENTORY.RESERVE inventory:sale:{mug} 600000 1 u1 1 52417",
    ),
    Command::write("inventory.settle", 5, settle).doc(
        "key hold secret buys",
        "number",
        "Confirms a hold if the last argument is 1, or cancels it if that is 0. Returns 1 if it is now bought, or was cancelled.",
        "INVENTORY.SETTLE inventory:sale:{mug} 1 52417 1",
    ),
    Command::write("inventory.remove", 2, remove).doc(
        "key",
        "number",
        "Ends an item's sale and forgets some of its holds and purchases. Repeat it while it returns 1.",
        "INVENTORY.REMOVE inventory:sale:{mug}",
    ),
];

fn counts(item: &Item, held: i64, out: &mut Reply) -> Result {
    numbers::reply(out, &[item.stock, item.available(held), held, item.sold])
}

fn stock(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let mut item = Item::load(db, args.bytes()?)?;
    let stock = parse(&mut args, 0, MAX_STOCK)? + parse(&mut args, 0, 1)? * item.stock;
    check(stock <= MAX_STOCK, "TOOLARGE an item's stock is at most 1000000000")?;
    let held = item.held(db)?;
    if stock != item.stock || !item.exists {
        (item.stock, item.ceiling) = (stock, stock.max(item.sold + held));
        item.store(db)?;
    }
    counts(&item, held, out)
}

fn reserve(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let mut item = Item::load(db, args.bytes()?)?;
    let (until, limit) = (item.now + parse(&mut args, 1, MAX_HOLD)?, parse(&mut args, 0, MAX_STOCK)?);
    let (buyer, quantity) = (args.bytes()?, parse(&mut args, 1, MAX_STOCK)?);
    let secret = parse(&mut args, 0, MAX_SAFE_INTEGER)?;
    // Before any key of the buyer's is looked at, so that a crowd after the last item shares its reads.
    if quantity > item.available(item.held(db)?) {
        return numbers::reply(out, &[-i64::from(item.exists), 0]);
    }
    item.last_hold += 1;
    let (key, buyer) =
        (numbers::numbered(item.key, b"h", item.last_hold), if limit > 0 { buyer } else { b"" });
    let hold = Hold { key, secret, quantity, until, buyer: [item.key, b"u", buyer].concat() };
    let (taken, slots) = hold.check(db, &item)?;
    if limit > 0 && (taken + quantity > limit || slots >= MAX_BUYER_HOLDS) {
        return numbers::reply(out, &[-2, 0]);
    }
    // The hold and five tallies, each of which may be new or grow by an eighth.
    db.reserve(6 * estimate(&[&hold.buyer]) + 2048)?;
    item.store(db)?;
    hold.store(db, &item)?;
    hold.count(db, &item, 1)?;
    numbers::reply(out, &[item.last_hold, until - item.lead])
}

fn settle(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let mut item = Item::load(db, args.bytes()?)?;
    let mut hold = Hold::load(db, &item, parse(&mut args, 0, MAX_SAFE_INTEGER)?)?;
    let is_live = parse(&mut args, 0, MAX_SAFE_INTEGER)? == hold.secret && hold.until > item.now;
    let buys = parse(&mut args, 0, 1)? == 1;
    item.sold += if buys { hold.quantity } else { 0 };
    if !is_live || hold.until == FOREVER || !item.exists || (buys && item.sold > item.ceiling) {
        out.flag(buys && is_live && hold.until == FOREVER);
        return Ok(());
    }
    hold.check(db, &item)?;
    item.store(db)?;
    hold.count(db, &item, -1)?;
    if buys {
        hold.until = FOREVER;
        hold.store(db, &item)?;
        hold.count(db, &item, 1)?;
    } else {
        db.slot(&hold.key).remove();
    }
    out.flag(true);
    Ok(())
}

/// Holds are numbered, so they are found without an index. From the first step on nothing is reserved or confirmed.
fn remove(db: &mut Keyspace, mut args: Args, out: &mut Reply) -> Result {
    let mut item = Item::load(db, args.bytes()?)?;
    if item.exists {
        let last = item.last_hold;
        let step = if db.is_swapped() { HOLDS_PER_SWAP } else { HOLDS_PER_STEP };
        (item.stock, item.ceiling, item.last_hold) = (0, 0, (last - step).max(0));
        item.store(db)?;
        for number in item.last_hold..last {
            // A key that holds something else is not ours to remove.
            let Ok(hold) = Hold::load(db, &item, number + 1) else { continue };
            if hold.until > item.now && hold.check(db, &item).is_ok() {
                hold.count(db, &item, -1)?;
                db.slot(&hold.buyer).remove();
            }
            db.slot(&hold.key).remove();
        }
        if item.last_hold == 0 {
            db.slot(item.key).remove();
        }
    }
    out.flag(item.last_hold > 0);
    Ok(())
}
