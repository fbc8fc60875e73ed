//! The hash type. Fields may have deadlines, which are kept beside the pairs and only while there are any.
//!
//! A million fields can fall due at once, so they cannot all be removed before the next read. Instead the
//! keyspace calls [`Hash::hide_until`] whenever it looks a hash up, and every method here then acts as if the
//! fields due by that time were gone.

mod deadlines;
mod pairs;
mod timeline;

use core::cell::Cell;
use core::mem::take;

pub use deadlines::Deadlines;

use self::pairs::Pairs;
use super::{Pieces, Tuning};
use crate::base::{Millis, Rng, allocated};

#[derive(Clone)]
pub struct Hash(Form);

#[derive(Clone)]
enum Form {
    Plain(Pairs),
    Timed(Box<Timed>),
}

#[derive(Clone)]
struct Timed {
    pairs: Pairs,
    /// Of fields in `pairs`. Never empty.
    deadlines: Deadlines,
    hidden_until: Cell<Millis>,
}

impl Default for Hash {
    fn default() -> Self {
        Self(Form::Plain(Pairs::default()))
    }
}

impl Hash {
    pub fn len(&self) -> usize {
        self.pairs().len() - self.hidden()
    }

    pub fn is_empty(&self) -> bool {
        match &self.0 {
            Form::Plain(pairs) => pairs.len() == 0,
            Form::Timed(timed) => {
                timed.deadlines.len() == timed.pairs.len()
                    && timed.deadlines.latest() <= Some(timed.hidden_until.get())
            }
        }
    }

    pub fn encoding(&self) -> &'static str {
        match (self.pairs(), self.timed()) {
            (Pairs::Packed(_), None) => "listpack",
            (Pairs::Packed(_), Some(_)) => "listpackex",
            (Pairs::Indexed(_), _) => "hashtable",
        }
    }

    pub fn get(&self, field: &[u8]) -> Option<&[u8]> {
        self.pairs().get(field).filter(|_| self.shows(field))
    }

    pub fn field_deadline(&self, field: &[u8]) -> Option<Millis> {
        let timed = self.timed()?;
        timed.deadlines.get(field).filter(|&deadline| deadline > timed.hidden_until.get())
    }

    /// The earliest deadline of any field, hidden ones too.
    #[inline]
    pub fn next_deadline(&self) -> Option<Millis> {
        self.timed()?.deadlines.earliest()
    }

    /// Hides the fields that are due at `time`. True if that leaves none.
    #[inline]
    pub fn hide_until(&self, time: Millis) -> bool {
        self.timed().inspect(|timed| timed.hidden_until.set(time)).is_some() && self.is_empty()
    }

    /// How many fields are hidden.
    pub fn hidden(&self) -> usize {
        self.timed().map_or(0, |timed| timed.deadlines.count_until(timed.hidden_until.get()))
    }

    /// Sets a field, which then has no deadline. True if the field is new.
    pub fn insert(&mut self, field: &[u8], value: &[u8], tuning: &Tuning) -> bool {
        self.insert_until(field, value, None, tuning)
    }

    /// Sets a field and its deadline. True if the field is new.
    pub fn insert_until(
        &mut self,
        field: &[u8],
        value: &[u8],
        until: Option<Millis>,
        tuning: &Tuning,
    ) -> bool {
        let is_new = self.pairs_mut().insert(field, value, tuning.hash, &tuning.hasher) || !self.shows(field);
        self.set_deadline(field, until, tuning);
        is_new
    }

    /// Sets or clears the deadline of a field that is there.
    #[inline]
    pub fn set_deadline(&mut self, field: &[u8], deadline: Option<Millis>, tuning: &Tuning) {
        if let (Form::Plain(pairs), Some(_)) = (&mut self.0, deadline) {
            let deadlines = Deadlines::new(&tuning.hasher);
            self.0 =
                Form::Timed(Box::new(Timed { pairs: take(pairs), deadlines, hidden_until: Cell::new(0) }));
        }
        self.note(field, deadline);
    }

    /// True if the field was there.
    pub fn remove(&mut self, field: &[u8]) -> bool {
        self.shows(field) && self.discard(field)
    }

    /// Removes the earliest field if it is due at `time`. True if there was one.
    pub fn remove_due(&mut self, time: Millis) -> bool {
        let field = self.timed().and_then(|timed| timed.deadlines.first_until(time)).map(<[u8]>::to_vec);
        field.is_some_and(|field| self.discard(&field))
    }

    pub fn iter(&self) -> Box<dyn Iterator<Item = (&[u8], &[u8])> + '_> {
        match &self.0 {
            Form::Plain(pairs) => pairs.iter(),
            Form::Timed(timed) => Box::new(timed.pairs.iter().filter(|(field, _)| self.shows(field))),
        }
    }

    /// Draws until it meets a field that is not hidden.
    pub fn random(&self, rng: &Rng) -> Option<(&[u8], &[u8])> {
        let draw = || self.pairs().random(rng).filter(|_| !self.is_empty());
        core::iter::from_fn(draw).find(|(field, _)| self.shows(field))
    }

    /// Visits about `count` pairs, or all of a packed hash. Returns the next cursor, or zero at the end.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, visit: &mut dyn FnMut(&'a [u8], &'a [u8])) -> u32 {
        self.pairs().scan(cursor, count, &mut |field, value| {
            if self.shows(field) {
                visit(field, value);
            }
        })
    }

    pub fn heap_bytes(&self) -> usize {
        self.pairs().heap_bytes()
            + self.timed().map_or(0, |timed| allocated(size_of::<Timed>()) + timed.deadlines.heap_bytes())
    }

    pub(super) fn dismantle(self) -> Option<Pieces> {
        match self.0 {
            Form::Plain(pairs) => pairs.dismantle(),
            Form::Timed(timed) => match (timed.pairs.dismantle(), timed.deadlines.dismantle()) {
                (Some(pairs), Some(deadlines)) => Some(Box::new(pairs.chain(deadlines))),
                (pairs, deadlines) => pairs.or(deadlines),
            },
        }
    }

    #[inline]
    fn shows(&self, field: &[u8]) -> bool {
        self.timed().is_none_or(|timed| timed.shows(field))
    }

    fn discard(&mut self, field: &[u8]) -> bool {
        self.note(field, None);
        self.pairs_mut().remove(field)
    }

    fn note(&mut self, field: &[u8], deadline: Option<Millis>) {
        let Form::Timed(timed) = &mut self.0 else { return };
        timed.deadlines.set(field, deadline);
        if timed.deadlines.is_empty() {
            self.0 = Form::Plain(take(&mut timed.pairs));
        }
    }

    #[inline]
    fn timed(&self) -> Option<&Timed> {
        if let Form::Timed(timed) = &self.0 { Some(timed) } else { None }
    }

    #[inline]
    fn pairs(&self) -> &Pairs {
        match &self.0 {
            Form::Plain(pairs) => pairs,
            Form::Timed(timed) => &timed.pairs,
        }
    }

    #[inline]
    fn pairs_mut(&mut self) -> &mut Pairs {
        match &mut self.0 {
            Form::Plain(pairs) => pairs,
            Form::Timed(timed) => &mut timed.pairs,
        }
    }
}

impl Timed {
    fn shows(&self, field: &[u8]) -> bool {
        let horizon = Some(self.hidden_until.get());
        self.deadlines.earliest() > horizon || self.deadlines.get(field).is_none_or(|due| Some(due) > horizon)
    }
}
