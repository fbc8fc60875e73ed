//! The atomic steps of the patterns, as commands. They keep their state in ordinary Redis values.

use crate::commands::Command;

pub const GROUPS: &[(&str, &[Command])] = &[];
