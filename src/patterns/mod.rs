//! The atomic steps of the patterns, as commands. They keep their state in ordinary Redis values.

mod analytics;
mod cache;
mod inventory;
pub mod limiter;
mod lock;
mod numbers;
mod queue;
pub mod session;

use crate::commands::Command;

pub const GROUPS: &[(&str, &[Command])] = &[
    ("limiter", limiter::COMMANDS),
    ("session", session::COMMANDS),
    ("analytics", analytics::COMMANDS),
    ("queue", queue::COMMANDS),
    ("cache", cache::COMMANDS),
    ("lock", lock::COMMANDS),
    ("inventory", inventory::COMMANDS),
];
