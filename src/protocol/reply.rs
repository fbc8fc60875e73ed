//! Replies, written as the tokens that js/runtime/reader.ts reads: a tag byte, then a little-endian payload.

use crate::base::bytes::append;

/// Tags, with their payloads.
mod tag {
    pub const NIL: u8 = 0;
    pub const OK: u8 = 1;
    /// An `i32`.
    pub const SMALL: u8 = 2;
    /// An `f64` that holds an integer exactly.
    pub const SAFE: u8 = 3;
    /// An `i64` beyond 2^53.
    pub const BIG: u8 = 4;
    /// A `u32` length and bytes, as are the next three.
    pub const BULK: u8 = 5;
    /// A short string that JavaScript can build without a decoder.
    pub const ASCII: u8 = 6;
    pub const STATUS: u8 = 7;
    pub const ERROR: u8 = 8;
    /// A `u32` count; the items follow.
    pub const ARRAY: u8 = 9;
}

/// Up to here, building a string from char codes beats `TextDecoder`.
const SHORT: usize = 32;
/// A buffer that grew past this is given back after use.
const KEPT_CAPACITY: usize = 256 * 1024;

pub struct Reply {
    bytes: Vec<u8>,
    limit: usize,
    /// Set by a write that did not fit. The engine then replaces the reply with an error.
    overflowed: bool,
}

/// An array whose length is not known yet.
#[must_use]
pub struct OpenArray(usize);

impl Reply {
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit, overflowed: false }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// A loop whose length the caller chose must stop at this.
    pub fn overflowed(&self) -> bool {
        self.overflowed
    }

    pub fn clear(&mut self) {
        self.rewind(0);
        if self.bytes.capacity() > KEPT_CAPACITY {
            self.bytes = Vec::new();
        }
    }

    /// A position to [`rewind`](Self::rewind) to.
    pub fn mark(&self) -> usize {
        self.bytes.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        self.bytes.truncate(mark);
        self.overflowed = false;
    }

    pub fn ok(&mut self) {
        self.put([tag::OK]);
    }

    pub fn nil(&mut self) {
        self.put([tag::NIL]);
    }

    /// The missing array, which RESP2 spells differently from the missing string.
    pub fn nil_array(&mut self) {
        self.nil();
    }

    pub fn status(&mut self, text: &str) {
        self.sized(tag::STATUS, text.as_bytes());
    }

    pub fn error(&mut self, message: &[u8]) {
        // An error must get through even when replies have used up the limit.
        self.bytes.reserve_exact(5 + message.len());
        self.sized(tag::ERROR, message);
    }

    pub fn integer(&mut self, value: i64) {
        if let Ok(small) = i32::try_from(value) {
            return self.header(tag::SMALL, small as u32);
        }
        let safe = value.unsigned_abs() < 1 << 53;
        self.put([if safe { tag::SAFE } else { tag::BIG }]);
        self.put(if safe { (value as f64).to_le_bytes() } else { value.to_le_bytes() });
    }

    pub fn count(&mut self, count: usize) {
        self.integer(count as i64);
    }

    /// One or zero.
    pub fn flag(&mut self, flag: bool) {
        self.integer(flag.into());
    }

    pub fn bulk(&mut self, bytes: &[u8]) {
        self.sized(if bytes.len() <= SHORT && bytes.is_ascii() { tag::ASCII } else { tag::BULK }, bytes);
    }

    pub fn optional(&mut self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => self.bulk(bytes),
            None => self.nil(),
        }
    }

    pub fn array(&mut self, len: usize) {
        self.header(tag::ARRAY, len as u32);
    }

    /// Keys and values follow in turn.
    pub fn map(&mut self, pairs: usize) {
        self.array(pairs * 2);
    }

    pub fn bulks(&mut self, items: &[&[u8]]) {
        self.array(items.len());
        items.iter().for_each(|item| self.bulk(item));
    }

    pub fn open_array(&mut self) -> OpenArray {
        let open = OpenArray(self.mark());
        self.array(0);
        open
    }

    pub fn close_array(&mut self, open: OpenArray, len: usize) {
        if !self.overflowed {
            self.bytes[open.0 + 1..open.0 + 5].copy_from_slice(&(len as u32).to_le_bytes());
        }
    }

    #[inline]
    fn header(&mut self, tag: u8, number: u32) {
        let [a, b, c, d] = number.to_le_bytes();
        self.put([tag, a, b, c, d]);
    }

    fn sized(&mut self, tag: u8, bytes: &[u8]) {
        if self.fits(5 + bytes.len()) {
            self.header(tag, bytes.len() as u32);
            append(&mut self.bytes, bytes);
        }
    }

    #[inline]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        if self.fits(N) {
            self.bytes.extend_from_slice(&bytes);
        }
    }

    #[inline]
    fn fits(&mut self, more: usize) -> bool {
        more <= self.bytes.capacity() - self.bytes.len() || self.grow(more)
    }

    #[cold]
    fn grow(&mut self, more: usize) -> bool {
        let needed = self.bytes.len().saturating_add(more);
        let capacity = needed.max(self.bytes.capacity() / 2 * 3).max(1024).min(self.limit);
        self.overflowed |=
            needed > self.limit || self.bytes.try_reserve_exact(capacity - self.bytes.len()).is_err();
        !self.overflowed
    }
}
