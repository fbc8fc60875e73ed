//! An item and its holds, each a string of [`numbers`]. All keys of an item start with its own.
//!
//! ```text
//! <key>           | 0xFA | stock | ceiling | sold | last hold | latest time | lead |
//! <key>h<number>  | 0xFB | secret | quantity | until | buyer
//! <key>u<buyer>   a tally of the buyer's holds and purchases
//! <key>a0, <key>b<time>, <key>c<time>, <key>d<time>    the tallies of all holds
//! ```
//!
//! A purchase is a hold that lasts [`FOREVER`]. The buyer is empty, and has no tally, in a sale with no limit.

use super::{FOREVER, tally};
use crate::base::limits::MAX_CLOCK;
use crate::base::{Millis, Result};
use crate::keyspace::Keyspace;
use crate::patterns::numbers::{self, numbered};

const ITEM: u8 = 0xfa;
const HOLD: u8 = 0xfb;

pub struct Item<'a> {
    pub key: &'a [u8],
    pub exists: bool,
    /// All that is for sale, held and sold included.
    pub stock: i64,
    /// The stock, or what was held and sold when it was set, if that was more. `sold` never passes it, even if an
    /// eviction policy takes a tally.
    pub ceiling: i64,
    pub sold: i64,
    pub last_hold: i64,
    /// Never before the last write, so a clock that steps back revives no hold whose stock has gone to another.
    pub now: Millis,
    /// How far the item's times are ahead of the store's. Tallies are keyed by time, so they cannot be moved back.
    pub lead: Millis,
}

impl<'a> Item<'a> {
    pub fn load(db: &mut Keyspace, key: &'a [u8]) -> Result<Self> {
        let mut fields = [0; 6];
        let exists = numbers::load(db, key, ITEM, &mut fields)?.is_some();
        let [stock, ceiling, sold, last_hold, latest, lead] = fields;
        let (latest, lead) = (latest.min(MAX_CLOCK), lead.min(MAX_CLOCK));
        let step = db.lead(latest - lead);
        let lead = lead + step;
        let item =
            Self { key, exists, stock, ceiling, sold, last_hold, now: latest.max(db.now() + lead), lead };
        if step > 0 {
            item.store(db)?;
        }
        Ok(item)
    }

    /// Each step's first change. It needs no room if the item exists, and no later change is refused any.
    pub fn store(&self, db: &mut Keyspace) -> Result {
        let fields = [self.stock, self.ceiling, self.sold, self.last_hold, self.now, self.lead];
        numbers::store(db, self.key, ITEM, &fields, b"", None)
    }

    /// The deadline of a key that is needed `until` then.
    pub fn deadline(&self, until: Millis) -> Option<Millis> {
        (until != FOREVER).then_some(until - self.lead)
    }

    pub fn held(&self, db: &Keyspace) -> Result<i64> {
        tally::held(db, self.key, self.now)
    }

    pub fn available(&self, held: i64) -> i64 {
        (self.stock - self.sold - held).max(0)
    }
}

pub struct Hold {
    pub key: Vec<u8>,
    pub secret: i64,
    pub quantity: i64,
    pub until: Millis,
    /// The key of the buyer's tally.
    pub buyer: Vec<u8>,
}

impl Hold {
    /// One that does not exist has lapsed at time zero.
    pub fn load(db: &Keyspace, item: &Item, number: i64) -> Result<Self> {
        let (key, mut fields) = (numbered(item.key, b"h", number), [0; 3]);
        let buyer = numbers::load(db, &key, HOLD, &mut fields)?.unwrap_or_default();
        let [secret, quantity, until] = fields;
        Ok(Self { key, secret, quantity, until, buyer: [item.key, b"u", buyer].concat() })
    }

    pub fn store(&self, db: &mut Keyspace, item: &Item) -> Result {
        let (fields, buyer) = ([self.secret, self.quantity, self.until], &self.buyer[item.key.len() + 1..]);
        numbers::store(db, &self.key, HOLD, &fields, buyer, item.deadline(self.until))
    }

    /// Checks the types of the keys that [`count`](Self::count) changes. Returns what the buyer holds and has bought,
    /// and in how many slots.
    pub fn check(&self, db: &Keyspace, item: &Item) -> Result<(i64, usize)> {
        tally::held(db, item.key, self.until)?;
        tally::after(db, &self.buyer, item.now)
    }

    /// Adds it to the tallies, or takes it out of them if `sign` is negative.
    pub fn count(&self, db: &mut Keyspace, item: &Item, sign: i64) -> Result {
        let change = sign * self.quantity;
        let deadline = item.deadline(self.until);
        if self.until != FOREVER {
            tally::hold(db, item.key, self.until, change, item.now, deadline)?;
        }
        if self.buyer.len() > item.key.len() + 1 {
            tally::add(db, &self.buyer, self.until, change, item.now, deadline)?;
        }
        Ok(())
    }
}
