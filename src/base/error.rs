//! The one error type. A message starts with its code, as in Redis.

pub type Result<T = ()> = core::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    Syntax,
    WrongType,
    NotInteger,
    NotFloat,
    NotPositive,
    OutOfRange,
    Overflow,
    NoSuchKey,
    StringTooLong,
    /// The wrong number of arguments for the running command.
    Arity,
    /// A time to live that the running command cannot use.
    InvalidExpire,
    /// Nothing has changed yet, and the command needs this many free bytes. The engine makes room and runs
    /// it again; only when it cannot does the caller see the error.
    NeedsRoom(u32),
    /// Nothing has changed, and the command has nothing to return yet.
    Blocked(Box<super::Wait>),
    ReplyTooLarge,
    /// A message that only one command has.
    Fixed(&'static str),
    /// A message that quotes its input. Thin, to keep every `Result` small.
    Quoting(Box<Box<[u8]>>),
}

impl Error {
    /// Line ends become spaces, because in RESP one would end the error and let the input pose as a reply.
    pub fn quoting(parts: &[&[u8]]) -> Self {
        let mut text = parts.concat();
        text.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b' ');
        Self::Quoting(Box::new(text.into()))
    }

    /// A message that ends in `input`, less any line ends that it ends in.
    pub fn ending_in(message: &str, input: &[u8]) -> Self {
        let mut quoted = Self::excerpt(input, usize::MAX);
        while let [rest @ .., b'\r' | b'\n'] = quoted {
            quoted = rest;
        }
        Self::quoting(&[message.as_bytes(), quoted])
    }

    /// For a subcommand's options that do not fit.
    pub fn bad_subcommand(parent: &str, name: &str) -> Self {
        let lead = b"ERR unknown subcommand or wrong number of arguments for '";
        Self::quoting(&[lead, name.as_bytes(), b"'. Try ", parent.as_bytes(), b" HELP."])
    }

    /// As much of `input` as Redis quotes: at most `most` bytes, and nothing from a zero byte on.
    pub fn excerpt(input: &[u8], most: usize) -> &[u8] {
        &input[..input.iter().take(most).take_while(|&&byte| byte != 0).count()]
    }

    /// The text that a caller of `command` sees.
    pub fn message(&self, command: &str) -> Vec<u8> {
        let naming = |before: &str| [before, command, "' command"].concat().into_bytes();
        let text = match self {
            Self::Syntax => "ERR syntax error",
            Self::WrongType => "WRONGTYPE Operation against a key holding the wrong kind of value",
            Self::NotInteger => "ERR value is not an integer or out of range",
            Self::NotFloat => "ERR value is not a valid float",
            Self::NotPositive => "ERR value is out of range, must be positive",
            Self::OutOfRange => {
                "ERR value is out of range, value must between -9223372036854775807 and 9223372036854775807"
            }
            Self::Overflow => "ERR increment or decrement would overflow",
            Self::NoSuchKey => "ERR no such key",
            Self::StringTooLong => "ERR string exceeds maximum allowed size (proto-max-bulk-len)",
            Self::Arity => return naming("ERR wrong number of arguments for '"),
            Self::InvalidExpire => return naming("ERR invalid expire time in '"),
            Self::NeedsRoom(_) => "OOM command not allowed when used memory > 'maxmemory'.",
            Self::ReplyTooLarge => {
                "TOOLARGE the reply is larger than this store allows; ask for less at a time"
            }
            Self::Blocked(_) => "WOULDBLOCK the command would have to wait, which it cannot do in a pipeline",
            Self::Fixed(text) => text,
            Self::Quoting(text) => return text.to_vec(),
        };
        text.into()
    }
}

/// Fails with `message` unless `condition` holds.
pub fn check(condition: bool, message: &'static str) -> Result {
    if condition { Ok(()) } else { Err(Error::Fixed(message)) }
}
