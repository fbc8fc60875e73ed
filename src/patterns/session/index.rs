//! Each user's sessions: a hash of their handles at `<prefix>user:<user>`.
//!
//! It lists every live session of the user, and perhaps some that have expired. A session that it does not
//! list could not be revoked, so if an eviction policy takes the index, its sessions count as ended.

use super::{HANDLE_LEN, Name};
use crate::base::{Millis, Result};
use crate::keyspace::Keyspace;
use crate::value::Hash;

/// Handles checked for each one added. Three keeps the expired ones to a third of the index.
const PRUNED_PER_ADD: usize = 3;

pub struct Index<'a> {
    prefix: &'a [u8],
    key: Vec<u8>,
}

impl<'a> Index<'a> {
    /// `None` for a session without a user.
    pub fn of(prefix: &'a [u8], user: &[u8]) -> Option<Self> {
        (!user.is_empty()).then(|| Self { prefix, key: [prefix, b"user:", user].concat() })
    }

    pub fn handles<'d>(&self, db: &'d Keyspace) -> Result<Option<&'d Hash>> {
        db.get(&self.key)
    }

    pub fn session_key(&self, handle: &[u8]) -> Vec<u8> {
        [self.prefix, handle].concat()
    }

    pub fn lists(&self, db: &Keyspace, name: Name) -> Result<bool> {
        Ok(self.handles(db)?.is_some_and(|handles| handles.get(name.handle()).is_some()))
    }

    /// The room that [`add`](Self::add) may need.
    pub fn room(&self) -> u64 {
        (self.key.len() + HANDLE_LEN + 160) as u64
    }

    /// Lists a session that is already stored, and keeps the index at least `until`.
    pub fn add(&self, db: &mut Keyspace, name: Name, until: Millis) -> Result {
        for _ in 0..PRUNED_PER_ADD {
            let drawn = self.handles(db)?.and_then(|handles| handles.random(&db.rng));
            let key = drawn.map(|(handle, _)| self.session_key(handle));
            if let Some(key) = key.filter(|key| db.peek(key).is_none() && db.knows(key)) {
                self.remove(db, &key[self.prefix.len()..])?;
            }
        }
        let mut handles = db.edit_or_create::<Hash>(&self.key)?;
        handles.insert(name.handle(), b"");
        handles.keep_until(until);
        Ok(())
    }

    pub fn keep_until(&self, db: &mut Keyspace, until: Millis) -> Result {
        if let Some(handles) = db.edit::<Hash>(&self.key)? {
            handles.keep_until(until);
        }
        Ok(())
    }

    pub fn remove(&self, db: &mut Keyspace, handle: &[u8]) -> Result {
        if let Some(mut handles) = db.edit::<Hash>(&self.key)? {
            handles.remove(handle);
        }
        Ok(())
    }
}
