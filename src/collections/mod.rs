//! General containers in which no single operation takes time in proportion to the whole.

mod heap;
mod packed;
mod rank_tree;
mod table;

pub use heap::{DeadlineHeap, Tracked};
pub use packed::{Item, Packed};
pub use rank_tree::RankTree;
pub use table::{Place, Segments, Table};
