//! How commands arrive and replies leave.

mod args;
pub mod frame;
pub mod rdb;
mod reply;
pub mod resp;

pub use args::{Args, Keyword};
pub use reply::{Format, Reply};
