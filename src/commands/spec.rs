//! What the table says about a command. Dispatch, the typed methods and the reference all derive from it.

use crate::base::Result;
use crate::keyspace::Keyspace;
use crate::protocol::{Args, Reply};

/// Parses, acts, replies. The arity has been checked. An error must come before the first change; whatever
/// was replied by then is dropped.
pub type Handler = fn(&mut Keyspace, Args, &mut Reply) -> Result;
pub type Command = Definition<Handler>;
/// What a command would add to its last key beyond its arguments, for a transaction that has yet to begin.
/// The number is the most that an earlier command of that transaction adds.
pub type Forecast = fn(&Keyspace, Args, u64) -> Result<u64>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Touches no data.
    None,
    Read,
    /// Changes data but adds none, so it works in a full store.
    Write,
    /// Adds no more than its arguments. The engine reserves room for those.
    Add,
    /// Adds data, and asks for the room itself.
    Sized,
}

/// Positions as Redis counts them: the name is 0, and -1 is the last argument.
#[derive(Clone, Copy)]
pub struct Keys {
    pub first: i8,
    pub last: i8,
    pub step: i8,
    /// The position of a `numkeys` argument, which that many more keys follow. Zero if there is none.
    pub counted: i8,
}

/// For people and for code generation. It is left out of the wasm.
#[derive(Clone, Copy)]
pub struct Doc {
    /// The arguments, as in `key value [NX|XX] [field value ...]`.
    pub syntax: &'static str,
    /// The reply's TypeScript type.
    pub returns: &'static str,
    pub summary: &'static str,
    pub example: &'static str,
}

#[derive(Clone, Copy)]
pub struct Spec {
    /// In lower case. A subcommand is `parent|name`, and both words count in its arity and key positions.
    pub name: &'static str,
    /// The number of words, name included. A negative number is a minimum.
    pub arity: i8,
    pub effect: Effect,
    pub keys: Keys,
    /// Runs at once inside MULTI, instead of being queued.
    pub immediate: bool,
    /// May wait for a key to change.
    pub blocking: bool,
    /// The keyspace notification for the values that it changes.
    pub event: &'static str,
    /// The words of the name: one, or two for a subcommand.
    pub words: u8,
    /// For a command that can add far more than its arguments.
    pub forecast: Option<Forecast>,
    #[cfg(not(target_arch = "wasm32"))]
    pub doc: Doc,
}

impl Spec {
    /// One word of the name.
    pub fn word(&self, index: usize) -> &'static [u8] {
        self.name.as_bytes().split(|&byte| byte == b'|').nth(index).unwrap_or_default()
    }

    #[inline]
    pub fn takes(&self, arguments: usize) -> bool {
        let wanted = usize::from(self.arity.unsigned_abs() - self.words);
        arguments == wanted || (self.arity < 0 && arguments > wanted)
    }
}

#[derive(Clone, Copy)]
pub struct Definition<H: Copy> {
    pub spec: Spec,
    pub run: H,
}

/// Each constructor is named for its [`Effect`]. Those that touch data assume one key, first.
impl<H: Copy> Definition<H> {
    pub const fn control(name: &'static str, arity: i8, run: H) -> Self {
        Self::new(name, arity, Effect::None, run).no_keys()
    }

    pub const fn read(name: &'static str, arity: i8, run: H) -> Self {
        Self::new(name, arity, Effect::Read, run)
    }

    pub const fn write(name: &'static str, arity: i8, run: H) -> Self {
        Self::new(name, arity, Effect::Write, run)
    }

    pub const fn add(name: &'static str, arity: i8, run: H) -> Self {
        Self::new(name, arity, Effect::Add, run)
    }

    pub const fn sized(name: &'static str, arity: i8, run: H) -> Self {
        Self::new(name, arity, Effect::Sized, run)
    }

    pub const fn keys(mut self, first: i8, last: i8, step: i8) -> Self {
        self.spec.keys = Keys { first, last, step, counted: 0 };
        self
    }

    pub const fn no_keys(self) -> Self {
        self.keys(0, 0, 0)
    }

    /// After `keys` or `no_keys`, which describe any that come before the count.
    pub const fn counted_keys(mut self, position: i8) -> Self {
        self.spec.keys.counted = position;
        self
    }

    pub const fn blocking(mut self) -> Self {
        self.spec.blocking = true;
        self
    }

    pub const fn event(mut self, event: &'static str) -> Self {
        self.spec.event = event;
        self
    }

    pub const fn immediate(mut self) -> Self {
        self.spec.immediate = true;
        self
    }

    pub const fn forecast(mut self, forecast: Forecast) -> Self {
        self.spec.forecast = Some(forecast);
        self
    }

    /// See [`Doc`].
    #[cfg_attr(target_arch = "wasm32", expect(unused_mut, unused_variables))]
    pub const fn doc(
        mut self,
        syntax: &'static str,
        returns: &'static str,
        summary: &'static str,
        example: &'static str,
    ) -> Self {
        #[cfg(not(target_arch = "wasm32"))]
        {
            self.spec.doc = Doc { syntax, returns, summary, example };
        }
        self
    }

    const fn new(name: &'static str, arity: i8, effect: Effect, run: H) -> Self {
        let (mut words, mut at) = (1, 0);
        while at < name.len() {
            words += (name.as_bytes()[at] == b'|') as u8;
            at += 1;
        }
        let spec = Spec {
            name,
            arity,
            effect,
            keys: Keys { first: words as i8, last: words as i8, step: 1, counted: 0 },
            blocking: false,
            event: name,
            words,
            immediate: false,
            forecast: None,
            #[cfg(not(target_arch = "wasm32"))]
            doc: Doc { syntax: "", returns: "", summary: "", example: "" },
        };
        Self { spec, run }
    }
}
