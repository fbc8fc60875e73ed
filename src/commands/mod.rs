//! Redis's data commands. Each module holds some handlers and, beside them, their rows of the table.

mod bitmap;
mod bitmap_field;
mod bitmap_op;
mod compare;
mod counter;
mod dump;
mod expire;
mod geo;
mod hash;
mod hash_expire;
mod hash_fields;
mod hash_scan;
pub(crate) mod hyperloglog;
mod keys;
mod lcs;
mod list;
mod list_pop;
mod object;
mod routing;
mod sample;
mod scan;
mod set;
mod set_algebra;
mod set_string;
mod sort;
mod spec;
mod stream;
mod string;
pub mod timeout;
mod zset;

pub use routing::key_slot;
pub use spec::{Command, Definition, Doc, Effect, Handler, Keys, Spec};

/// The commands of each module, under the name of their group in Redis's documentation.
pub const GROUPS: &[(&str, &[Command])] = &[
    ("string", set_string::COMMANDS),
    ("string", string::COMMANDS),
    ("string", counter::COMMANDS),
    ("string", lcs::COMMANDS),
    ("string", compare::COMMANDS),
    ("hash", hash::COMMANDS),
    ("hash", hash_scan::COMMANDS),
    ("hash", hash_expire::COMMANDS),
    ("hash", hash_fields::COMMANDS),
    ("set", set::COMMANDS),
    ("set", set_algebra::COMMANDS),
    ("list", list::COMMANDS),
    ("list", list_pop::COMMANDS),
    ("bitmap", bitmap::COMMANDS),
    ("bitmap", bitmap_op::COMMANDS),
    ("bitmap", bitmap_field::COMMANDS),
    ("stream", stream::add::COMMANDS),
    ("stream", stream::range::COMMANDS),
    ("stream", stream::group::COMMANDS),
    ("stream", stream::read::COMMANDS),
    ("stream", stream::consume::COMMANDS),
    ("stream", stream::pending::COMMANDS),
    ("stream", stream::claim::COMMANDS),
    ("stream", stream::info::COMMANDS),
    ("generic", sort::COMMANDS),
    ("sorted-set", zset::members::COMMANDS),
    ("sorted-set", zset::range::COMMANDS),
    ("sorted-set", zset::pop::COMMANDS),
    ("sorted-set", zset::combine::COMMANDS),
    ("geo", geo::places::COMMANDS),
    ("geo", geo::search::COMMANDS),
    ("hyperloglog", hyperloglog::COMMANDS),
    ("generic", keys::COMMANDS),
    ("generic", scan::COMMANDS),
    ("generic", expire::COMMANDS),
    ("generic", object::COMMANDS),
    ("generic", dump::COMMANDS),
];
