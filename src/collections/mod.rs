//! General containers in which no single operation takes time in proportion to the whole.

mod heap;
mod packed;
mod table;

pub use heap::{DeadlineHeap, Tracked};
pub use packed::{Item, Packed};
pub use table::{Place, Segments, Table};
