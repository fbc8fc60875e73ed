//! A whole value as records, in as many steps as its size takes.

use super::{Records, op, time};
use crate::base::Millis;
use crate::value::Value;
use crate::value::list::End;

/// Items in one step. Few, because each may be large.
pub(super) const STEP: usize = 128;
const TEXT_STEP: usize = 64 * 1024;

/// How far an image has got. The value must not change in between, but for fields that expire.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor(pub(super) u64, pub(super) u64);

/// Writes one step of a string, or else of a collection. Returns where to go on, unless that was the end.
pub fn image(
    content: Result<&[u8], &Value>,
    deadline: Option<Millis>,
    from: Cursor,
    out: &mut Records,
) -> Option<Cursor> {
    let (at, is_first) = (from.0 as usize, from == Cursor::default());
    let until = |len: usize, end: usize| (end < len).then_some(Cursor(end as u64, 0));
    let value = match content {
        Err(value) => value,
        Ok(text) => {
            let piece = &text[at..text.len().min(at + TEXT_STEP)];
            match is_first {
                true => out.push(op::TEXT, &[time(deadline)], &[piece]),
                false => out.push(op::SPLICE, &[from.0, 0], &[piece]),
            }
            return until(text.len(), at + piece.len());
        }
    };
    if is_first {
        out.create(value.type_name(), deadline);
    }
    match value {
        Value::Text(_) => None,
        Value::Hash(hash) => scan(from, out, &|cursor, out| {
            hash.scan(cursor, STEP, &mut |field, value| {
                out.push(op::HASH_PUT, &[time(hash.field_deadline(field))], &[field, value]);
            })
        }),
        Value::Set(set) => scan(from, out, &|cursor, out| {
            set.scan(cursor, STEP, &mut |member| out.push(op::SET_ADD, &[], &[member]))
        }),
        Value::List(list) => {
            list.walk(End::Left, at)
                .take(STEP)
                .for_each(|element| out.push(op::LIST_PUSH, &[End::Right as u64], &[element]));
            until(list.len(), at + STEP)
        }
        Value::Zset(zset) => {
            let ranks = at..zset.len().min(at + STEP);
            zset.visit(ranks, false, &mut |(name, score)| out.zset_put(name, score));
            until(zset.len(), at + STEP)
        }
        Value::Stream(stream) => super::stream::image(stream, from, out),
    }
}

/// Goes on until it has written something, since a collection that is left empty would be dropped.
fn scan(from: Cursor, out: &mut Records, step: &dyn Fn(u32, &mut Records) -> u32) -> Option<Cursor> {
    let (mut cursor, before) = (from.0 as u32, out.bytes.len());
    loop {
        cursor = step(cursor, out);
        if cursor == 0 || out.bytes.len() > before {
            return (cursor != 0).then_some(Cursor(cursor.into(), 0));
        }
    }
}

impl Records {
    /// A score's bytes are reversed, so that the zeros that end most scores make a short varint.
    pub fn zset_put(&mut self, name: &[u8], score: f64) {
        self.push(op::ZSET_PUT, &[score.to_bits().swap_bytes()], &[name]);
    }
}
