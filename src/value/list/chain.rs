//! A deque of chunks, none of them empty, which knows the memory that they hold.

use std::collections::VecDeque;

use super::End;
use super::chunk::Chunk;

#[derive(Default)]
pub struct Chain {
    chunks: VecDeque<Chunk>,
    bytes: usize,
}

impl Chain {
    pub fn len(&self) -> usize {
        self.chunks.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The chunk with `depth` others between it and that end.
    #[inline]
    pub fn get(&self, end: End, depth: usize) -> Option<&Chunk> {
        self.chunks.get(self.index(end, depth))
    }

    #[inline]
    pub fn change(&mut self, end: End, depth: usize, change: impl FnOnce(&mut Chunk)) {
        let index = self.index(end, depth);
        let chunk = &mut self.chunks[index];
        self.bytes -= chunk.bytes();
        change(chunk);
        self.bytes += chunk.bytes();
    }

    /// Adds a chunk at one end. It joins its neighbour if both fit in one, so chunks do not stay sparse.
    pub fn attach(&mut self, end: End, chunk: Chunk) {
        if chunk.len() == 0 {
            return;
        }
        if self.get(end, 0).is_some_and(|outer| outer.has_room(chunk.stored().len())) {
            return self.change(end, 0, |outer| outer.join(end, &chunk));
        }
        // Most lists never get a second chunk, and a deque would start with room for four.
        if self.chunks.capacity() == 0 {
            self.chunks.reserve_exact(1);
        }
        self.bytes += chunk.bytes();
        match end {
            End::Left => self.chunks.push_front(chunk),
            End::Right => self.chunks.push_back(chunk),
        }
    }

    pub fn detach(&mut self, end: End) -> Option<Chunk> {
        let chunk = if end == End::Left { self.chunks.pop_front() } else { self.chunks.pop_back() }?;
        self.bytes -= chunk.bytes();
        if self.chunks.capacity() > 4 * self.len() + 4 {
            self.chunks.shrink_to(2 * self.len());
        }
        Some(chunk)
    }

    /// Puts back chunks in the reverse of the order in which they were detached.
    pub fn restore(&mut self, end: End, detached: Vec<Chunk>) {
        detached.into_iter().rev().for_each(|chunk| self.attach(end, chunk));
    }

    #[inline]
    fn index(&self, end: End, depth: usize) -> usize {
        if end == End::Left { depth } else { self.len().wrapping_sub(depth + 1) }
    }
}

impl Clone for Chain {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        self.chunks.iter().for_each(|chunk| copy.attach(End::Right, chunk.clone()));
        copy
    }
}
