//! Change counters for the keys that clients WATCH.

use crate::collections::{Place, Table};

struct Watched {
    database: usize,
    key: Box<[u8]>,
    hash: u64,
    changes: u64,
    watchers: usize,
}

#[derive(Default)]
pub struct Watches(Table<Watched>);

impl Watches {
    /// Adds a watcher, and returns the key's count of changes.
    pub fn add(&mut self, database: usize, key: &[u8], hash: u64) -> u64 {
        let place = self.locate(database, key, hash).unwrap_or_else(|| {
            let watched = Watched { database, key: key.into(), hash, changes: 0, watchers: 0 };
            self.0.insert(hash, watched, &|watched| watched.hash)
        });
        let watched = self.0.at_mut(place);
        watched.watchers += 1;
        watched.changes
    }

    /// Removes a watcher, and returns the key's count of changes.
    pub fn remove(&mut self, database: usize, key: &[u8], hash: u64) -> u64 {
        let place = self.locate(database, key, hash).expect("a watched key");
        let watched = self.0.at_mut(place);
        watched.watchers -= 1;
        if watched.watchers > 0 {
            watched.changes
        } else {
            self.0.remove(place, &|watched| watched.hash).changes
        }
    }

    #[inline]
    pub fn touch(&mut self, database: usize, key: &[u8], hash: u64) {
        if !self.0.is_empty() {
            self.count_change(database, key, hash);
        }
    }

    /// Counts a change to each key of `database` that `is_changed` picks by name and hash.
    pub fn touch_where(&mut self, database: usize, is_changed: impl Fn(&[u8], u64) -> bool) {
        for watched in self.0.iter_mut() {
            watched.changes +=
                u64::from(watched.database == database && is_changed(&watched.key, watched.hash));
        }
    }

    #[cold]
    fn count_change(&mut self, database: usize, key: &[u8], hash: u64) {
        if let Some(place) = self.locate(database, key, hash) {
            self.0.at_mut(place).changes += 1;
        }
    }

    fn locate(&self, database: usize, key: &[u8], hash: u64) -> Option<Place> {
        self.0.locate(hash, |watched| watched.database == database && *watched.key == *key)
    }
}
