//! Brink's engine. It does no I/O: requests, the time and a random seed are passed in.
//!
//! Each module uses only those above it.

pub mod base;

pub mod collections;

pub mod value;

pub mod protocol;

pub mod record;

pub mod keyspace;

pub mod persist;

pub mod commands;

pub mod patterns;

#[cfg(feature = "lua")]
pub mod script;

pub mod engine;

#[cfg(target_arch = "wasm32")]
mod wasm;
