//! Deadlines in order, each with the hash of its name. Unlike a heap it knows its latest, and can count those
//! up to a time without visiting each.

use crate::base::{Millis, allocated};

/// Nodes in one allocation: a change copies at most 2 KB.
const RUN: usize = 128;

pub type Node = (Millis, u64);

#[derive(Clone, Default)]
pub struct Timeline {
    /// Sorted within and among themselves, and never empty.
    runs: Vec<Box<[Node]>>,
    run_bytes: usize,
}

impl Timeline {
    pub fn first(&self) -> Option<Node> {
        self.runs.first()?.first().copied()
    }

    pub fn last(&self) -> Option<Node> {
        self.runs.last()?.last().copied()
    }

    pub fn count_until(&self, time: Millis) -> usize {
        let due = self.runs.iter().take_while(|run| run[0].0 <= time);
        let count = |run: &[Node]| match run[run.len() - 1].0 <= time {
            true => run.len(),
            false => run.partition_point(|node| node.0 <= time),
        };
        due.map(|run| count(run)).sum()
    }

    pub fn insert(&mut self, node: Node) {
        let (index, at) = self.position(node);
        let old = self.runs.get(index).map_or(&[][..], |run| run);
        let run = [&old[..at], &[node], &old[at..]].concat();
        self.replace(index, run);
    }

    /// Removes a node that is there.
    pub fn remove(&mut self, node: Node) {
        let (index, at) = self.position(node);
        let old = &self.runs[index];
        debug_assert!(old[at] == node);
        let run = [&old[..at], &old[at + 1..]].concat();
        self.replace(index, run);
    }

    pub fn heap_bytes(&self) -> usize {
        self.run_bytes + self.runs.len() * size_of::<Box<[Node]>>()
    }

    /// Frees a run at each step, and gives its bytes.
    pub fn dismantle(self) -> impl Iterator<Item = usize> {
        self.runs.into_iter().map(|run| bytes_of(&run))
    }

    fn position(&self, node: Node) -> (usize, usize) {
        let later = self.runs.partition_point(|run| run[run.len() - 1] < node);
        let index = later.min(self.runs.len().saturating_sub(1));
        (index, self.runs.get(index).map_or(0, |run| run.partition_point(|other| *other < node)))
    }

    fn replace(&mut self, index: usize, mut run: Vec<Node>) {
        if self.runs.is_empty() {
            self.runs = vec![Box::default()];
        }
        self.run_bytes -= bytes_of(&self.runs[index]);
        if run.is_empty() {
            self.runs.remove(index);
            if self.runs.capacity() > 4 * self.runs.len() {
                self.runs.shrink_to_fit();
            }
            return;
        }
        if run.len() > RUN {
            self.runs.insert(index + 1, run.split_off(RUN / 2).into());
            self.run_bytes += bytes_of(&self.runs[index + 1]);
        }
        self.run_bytes += bytes_of(&run);
        self.runs[index] = run.into();
    }
}

fn bytes_of(run: &[Node]) -> usize {
    allocated(size_of_val(run))
}
