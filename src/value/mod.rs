//! The data types. They know nothing of keys, time or replies.

pub mod geo;
mod hash;
pub mod hll;
pub mod list;
mod set;
pub mod stream;
mod zset;

pub use hash::{Deadlines, Hash};
pub use list::List;
pub use set::Set;
pub use stream::Stream;
pub use zset::{Scored, Zset};

use crate::base::{Hasher, allocated};

/// A value that does not sit inside its key's entry.
#[derive(Clone)]
pub enum Value {
    /// A string that is long or has been growing.
    Text(Vec<u8>),
    Hash(Hash),
    List(List),
    Stream(Box<Stream>),
    Set(Set),
    Zset(Zset),
}

/// Frees a large value bit by bit: each step drops a few hundred allocations and gives the bytes they held.
pub type Pieces = Box<dyn Iterator<Item = usize>>;

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Text(_) => "string",
            Self::Hash(_) => "hash",
            Self::List(_) => "list",
            Self::Stream(_) => "stream",
            Self::Set(_) => "set",
            Self::Zset(_) => "zset",
        }
    }

    /// Redis's name for the form that the value has now.
    pub fn encoding(&self) -> &'static str {
        match self {
            Self::Text(_) => "raw",
            Self::List(list) => list.encoding(),
            Self::Hash(hash) => hash.encoding(),
            Self::Set(set) => set.encoding(),
            Self::Stream(stream) => stream.encoding(),
            Self::Zset(zset) => zset.encoding(),
        }
    }

    /// See [`Collection::is_spent`].
    pub fn is_spent(&self) -> bool {
        match self {
            Self::Hash(hash) => hash.is_spent(),
            Self::Set(set) => set.is_spent(),
            Self::List(list) => list.is_spent(),
            Self::Zset(zset) => zset.is_spent(),
            Self::Text(_) | Self::Stream(_) => false,
        }
    }

    /// The memory that the value holds, in constant time.
    pub fn bytes(&self) -> usize {
        allocated(size_of::<Self>())
            + match self {
                Self::Text(text) => allocated(text.capacity()),
                Self::Hash(hash) => hash.heap_bytes(),
                Self::List(list) => list.heap_bytes(),
                Self::Stream(stream) => stream.heap_bytes(),
                Self::Set(set) => set.heap_bytes(),
                Self::Zset(zset) => zset.heap_bytes(),
            }
    }

    /// Drops the value, or returns its pieces if dropping it at once would take long.
    pub fn dismantle(self) -> Option<Pieces> {
        match self {
            Self::Text(_) => None,
            Self::Hash(hash) => hash.dismantle(),
            Self::List(list) => list.dismantle(),
            Self::Stream(stream) => stream.dismantle(),
            Self::Set(set) => set.dismantle(),
            Self::Zset(zset) => zset.dismantle(),
        }
    }
}

/// A type that commands reach through a key.
pub trait Collection: Default {
    fn of(value: &Value) -> Option<&Self>;
    fn of_mut(value: &mut Value) -> Option<&mut Self>;
    fn into_value(self) -> Value;
    /// Whether the key should go because nothing is left in it.
    fn is_spent(&self) -> bool;
}

macro_rules! collection {
    ($name:ident, $is_spent:expr) => {
        impl Collection for $name {
            fn of(value: &Value) -> Option<&Self> {
                if let Value::$name(inner) = value { Some(inner) } else { None }
            }

            fn of_mut(value: &mut Value) -> Option<&mut Self> {
                if let Value::$name(inner) = value { Some(inner) } else { None }
            }

            fn into_value(self) -> Value {
                Value::$name(self)
            }

            fn is_spent(&self) -> bool {
                $is_spent(self)
            }
        }
    };
}

collection!(Hash, Hash::is_empty);
collection!(List, List::is_empty);
collection!(Set, Set::is_empty);
collection!(Zset, Zset::is_empty);

/// How far a collection stays packed.
#[derive(Clone, Copy)]
pub struct PackedLimit {
    pub entries: usize,
    pub item_bytes: usize,
}

/// What values need to pick and build their encodings.
#[derive(Clone)]
pub struct Tuning {
    pub hasher: Hasher,
    pub hash: PackedLimit,
    pub stream: stream::NodeLimit,
    pub set: PackedLimit,
    pub zset: PackedLimit,
    /// The most members of a set that is kept as sorted integers.
    pub set_integers: usize,
}

impl Tuning {
    pub fn new(hasher: Hasher) -> Self {
        Self {
            hasher,
            stream: stream::NodeLimit { entries: 100, bytes: 4096 },
            hash: PackedLimit { entries: 128, item_bytes: 64 },
            set: PackedLimit { entries: 128, item_bytes: 64 },
            zset: PackedLimit { entries: 128, item_bytes: 64 },
            set_integers: 512,
        }
    }
}
