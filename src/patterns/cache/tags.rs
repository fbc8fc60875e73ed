//! Tags. Each is a key that holds a random version, and an entry lists the versions that it was made under:
//!
//! ```text
//! | tag | version | tag | version | ...        byte strings behind their lengths
//! ```
//!
//! An entry stands only while all its tags have those versions. So deleting one key invalidates a tag and leaves
//! nothing behind, and a tag that expires or is evicted can cause a miss but never a wrong answer.

use super::record::Name;
use crate::base::limits::MAX_CACHE_TAGS;
use crate::base::{Millis, Result, check, varint};
use crate::keyspace::{Entry, Keyspace};

const VERSION_LEN: usize = 8;

#[inline(never)]
fn take<'a>(list: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    Some((varint::take_bytes(list)?, varint::take_bytes(list)?))
}

fn version_of(entry: &Entry) -> Option<&[u8]> {
    entry.text().ok().filter(|text| text.len() == VERSION_LEN)
}

/// Whether none of the tags has been invalidated. A hit on an entry is a hit on each.
pub fn stand(db: &Keyspace, name: Name, mut list: &[u8], is_hit: bool) -> bool {
    while let Some((tag, version)) = take(&mut list) {
        match db.peek(&name.sibling(b'#', tag)) {
            Some(entry) if version_of(entry) == Some(version) => db.use_spare(entry, is_hit),
            _ => return false,
        }
    }
    true
}

/// `list` with those of `tags` that it lacks, and the room that [`keep`] needs for them. `None` if they are too
/// many together.
pub fn extend(db: &Keyspace, name: Name, list: &[u8], tags: &[&[u8]]) -> Result<Option<(Vec<u8>, usize)>> {
    check(tags.len() <= MAX_CACHE_TAGS, "TOOLARGE a cache entry has at most 64 tags")?;
    let (mut list, mut room) = (list.to_vec(), 0);
    'tags: for &tag in tags {
        let (mut rest, mut count) = (&list[..], 0);
        while let Some((listed, _)) = take(&mut rest) {
            if listed == tag {
                continue 'tags;
            }
            count += 1;
        }
        if count >= MAX_CACHE_TAGS {
            return Ok(None);
        }
        let (key, new) = (name.sibling(b'#', tag), db.rng.next().to_le_bytes());
        let version = db.peek(&key).and_then(version_of).unwrap_or_else(|| {
            room += Entry::bytes_for_text(key.len(), VERSION_LEN, true);
            &new
        });
        varint::push_bytes(&mut list, tag);
        varint::push_bytes(&mut list, version);
    }
    Ok(Some((list, room)))
}

/// Makes the tags of a list that stands, or has just been extended, last at least `until`.
pub fn keep(db: &mut Keyspace, name: Name, mut list: &[u8], until: Millis) -> Result {
    // A little longer, so that most entries of a tag need not write it.
    let deadline = Some(until + (until - db.now()) / 4);
    while let Some((tag, version)) = take(&mut list) {
        let key = name.sibling(b'#', tag);
        match db.peek(&key).filter(|entry| version_of(entry).is_some()) {
            Some(entry) if entry.deadline() >= Some(until) => db.use_spare(entry, false),
            _ => db.put_spare(&key, version, deadline)?,
        }
    }
    Ok(())
}
