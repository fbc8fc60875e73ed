//! From a value to a payload, marked with the oldest version that can read it.

use super::writer::Writer;
use super::{NEWEST_VERSION, VERSION_7_2, VERSION_7_4, kind, listpack, seal, stream};
use crate::value::stream::Node;
use crate::value::{Hash, Stream, Value};

pub fn save_text(text: &[u8]) -> Vec<u8> {
    let mut out = Writer(Vec::with_capacity(text.len() + 16));
    out.raw(&[kind::STRING]);
    out.text(text);
    seal(out.0, VERSION_7_2)
}

pub fn save(value: &Value) -> Vec<u8> {
    let mut out = Writer(Vec::new());
    match value {
        Value::Text(text) => return save_text(text),
        Value::List(list) => members(&mut out, kind::LIST, list.len(), &mut list.iter()),
        Value::Set(set) => members(&mut out, kind::SET, set.len(), &mut set.iter()),
        Value::Zset(zset) => {
            out.raw(&[kind::ZSET]);
            out.count(zset.len());
            for (name, score) in zset.iter() {
                out.text(name);
                out.raw(&score.to_le_bytes());
            }
        }
        Value::Hash(hash) => fields(&mut out, hash),
        Value::Stream(value) => stream::save(&mut out, value),
    }
    let version = match value {
        Value::Stream(stream) if has_edge_size(stream) => NEWEST_VERSION,
        _ if out.0[0] == kind::TIMED_HASH => VERSION_7_4,
        _ => VERSION_7_2,
    };
    seal(out.0, version)
}

fn has_edge_size(stream: &Stream) -> bool {
    let mut records = stream.entries().nodes().iter().flat_map(Node::records);
    records.any(|mut record| record.any(|field| field.into_iter().any(listpack::needs_newest_version)))
}

fn members(out: &mut Writer, kind: u8, len: usize, members: &mut dyn Iterator<Item = &[u8]>) {
    out.raw(&[kind]);
    out.count(len);
    members.for_each(|member| out.text(member));
}

fn fields(out: &mut Writer, hash: &Hash) {
    let earliest = hash
        .next_deadline()
        .and_then(|_| hash.iter().filter_map(|(field, _)| hash.field_deadline(field)).min());
    out.raw(&[if earliest.is_some() { kind::TIMED_HASH } else { kind::HASH }]);
    if let Some(earliest) = earliest {
        out.raw(&earliest.to_le_bytes());
    }
    out.count(hash.len());
    for (field, value) in hash.iter() {
        if let Some(earliest) = earliest {
            out.number(hash.field_deadline(field).map_or(0, |deadline| deadline - earliest + 1) as u64);
        }
        out.text(field);
        out.text(value);
    }
}
