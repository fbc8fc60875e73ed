//! Records carried out on collections. A snapshot may come from anywhere, so nothing in one is trusted.

use super::{Record, deadline, op};
use crate::value::list::End;
use crate::value::{Tuning, Value};

/// `None` if the record does not fit the value, which is then unchanged.
pub fn apply(value: &mut Value, record: &Record, tuning: &Tuning) -> Option<()> {
    let end = |number: u64| [End::Left, End::Right].into_iter().find(|&end| end as u64 == number);
    let within = |number: u64, len: usize| (number <= len as u64).then_some(number as usize);
    match (value, record.op, &record.numbers[..], &record.strings[..]) {
        (Value::Hash(hash), op::HASH_PUT, &[until], &[field, value]) => {
            _ = hash.insert_until(field, value, deadline(until), tuning)
        }
        (Value::Hash(hash), op::HASH_REMOVE, [], &[field]) => _ = hash.remove(field),
        (Value::Hash(hash), op::HASH_DEADLINE, &[until], &[field]) => {
            hash.get(field)?;
            hash.set_deadline(field, deadline(until), tuning);
        }
        (Value::Set(set), op::SET_ADD, [], &[member]) => _ = set.insert(member, tuning),
        (Value::Set(set), op::SET_REMOVE, [], &[member]) => _ = set.remove(member),
        (Value::List(list), op::LIST_PUSH, &[side], &[element]) => list.push(end(side)?, element),
        (Value::List(list), op::LIST_TRIM, &[side, count], []) => {
            list.trim(end(side)?, within(count, list.len())?)
        }
        (Value::List(list), op::LIST_SET, &[index], &[element]) => {
            list.set(within(index, list.len().checked_sub(1)?)?, element)
        }
        (Value::List(list), op::LIST_INSERT, &[index], &[element]) => {
            list.insert(within(index, list.len())?, element)
        }
        (Value::List(list), op::LIST_REMOVE, &[side, count], &[element]) => {
            _ = list.remove(end(side)?, element, within(count, list.len())?);
        }
        (Value::Zset(zset), op::ZSET_PUT, &[score], &[name]) => {
            zset.insert(
                name,
                Some(f64::from_bits(score.swap_bytes())).filter(|score| !score.is_nan())?,
                tuning,
            );
        }
        (Value::Zset(zset), op::ZSET_REMOVE, [], &[name]) => _ = zset.remove(name),
        (Value::Zset(zset), op::ZSET_REMOVE_RANKS, &[from, to], []) => {
            let to = within(to, zset.len())?;
            zset.remove_ranks(within(from, to)?..to);
        }
        (Value::Stream(stream), ..) => super::stream::apply(stream, record, tuning)?,
        _ => return None,
    }
    Some(())
}
