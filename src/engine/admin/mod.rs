//! Commands about connections and the server, as opposed to the data.

mod big_keys;
mod catalogue;
mod clients;
mod config;
mod connection;
mod info;
mod left_out;
mod observer;
mod replication;
mod settings;
mod slow_log;
mod template;

pub(super) use self::connection::{Profile, Replies};
pub(super) use self::left_out::{NEEDS_LUA, left_out};
pub(super) use self::observer::{Observer, QUICK};
pub(super) use self::replication::Replication;
use super::table::ClientCommand;
use crate::base::{Error, Result};
use crate::protocol::Args;

pub(super) const GROUPS: &[(&str, &[ClientCommand])] = &[
    ("connection", connection::COMMANDS),
    ("connection", clients::COMMANDS),
    ("server", info::COMMANDS),
    ("server", replication::COMMANDS),
    ("server", config::COMMANDS),
    ("server", catalogue::COMMANDS),
    ("server", observer::COMMANDS),
    ("server", slow_log::COMMANDS),
    ("server", big_keys::COMMANDS),
    ("scripting", left_out::COMMANDS),
];

/// The version of Redis whose commands are all here. Clients choose features by it.
const REDIS_VERSION: &str = "7.2.0";
const ONLY_RESP: &str = "ERR this is only for a connection that speaks RESP";
const OK: &str = "\"OK\"";

/// Rejects leftovers as Redis does for a subcommand with optional arguments.
pub(super) fn finish_subcommand(args: Args, parent: &str, name: &str) -> Result {
    args.finish().map_err(|_| Error::bad_subcommand(parent, name))
}

/// An error that ends by quoting `input`.
fn naming(lead: &str, input: &[u8]) -> Error {
    Error::quoting(&[lead.as_bytes(), b" '", Error::excerpt(input, 128), b"'"])
}

/// The position of the next argument among `words`, in any letter case.
fn choice(args: &mut Args, words: &[&str]) -> Option<usize> {
    words.iter().position(|word| args.accept(word))
}
