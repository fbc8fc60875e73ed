//! Sorted set commands, and the replies and results that they share.

mod bounds;
pub mod combine;
pub mod members;
pub mod pop;
pub mod range;

use core::ops::Range;

use crate::base::Result;
use crate::keyspace::Keyspace;
use crate::protocol::Reply;
use crate::value::{Scored, Value, Zset};

/// How a list of members is replied.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Names,
    /// Names and scores in turn.
    Flat,
    Pairs,
}

impl Shape {
    fn new(with_scores: bool, out: &Reply) -> Self {
        match (with_scores, out.is_resp3()) {
            (false, _) => Self::Names,
            (true, false) => Self::Flat,
            (true, true) => Self::Pairs,
        }
    }

    fn open(self, len: usize, out: &mut Reply) {
        out.array(if self == Self::Flat { 2 * len } else { len });
    }

    #[inline(never)]
    fn member(self, (name, score): Scored, out: &mut Reply) {
        if self == Self::Pairs {
            out.array(2);
        }
        out.bulk(name);
        if self != Self::Names {
            out.double(score);
        }
    }

    #[inline(never)]
    fn list(self, zset: &Zset, ranks: Range<usize>, reverse: bool, out: &mut Reply) {
        self.open(ranks.len(), out);
        zset.visit(ranks, reverse, &mut |member| self.member(member, out));
    }
}

/// Replaces `key` by `result`, or deletes it if that is empty, and replies with the size.
pub(super) fn store(db: &mut Keyspace, key: &[u8], result: Zset, out: &mut Reply) -> Result {
    out.count(result.len());
    if result.is_empty() {
        db.slot(key).remove();
        return Ok(());
    }
    db.slot(key).put_value(Value::Zset(result))
}

/// The forecast of a command that would store `result` now. Its source may yet grow by `earlier`.
pub(super) fn forecast(result: &Zset, earlier: u64) -> u64 {
    earlier.max(result.heap_bytes() as u64)
}
