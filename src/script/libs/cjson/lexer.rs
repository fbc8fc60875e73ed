//! The tokens of JSON as Redis reads it: any bytes may stand in a string, and numbers are C's.

use crate::script::libs::numbers;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    /// One of `{}[]:,`.
    Mark(u8),
    /// Its bytes are in [`Lexer::string`].
    String,
    Number(f64),
    Bool(bool),
    Null,
    End,
    Invalid(&'static str),
}

impl Token {
    /// What an error message calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mark(b'{') => "T_OBJ_BEGIN",
            Self::Mark(b'}') => "T_OBJ_END",
            Self::Mark(b'[') => "T_ARR_BEGIN",
            Self::Mark(b']') => "T_ARR_END",
            Self::Mark(b':') => "T_COLON",
            Self::Mark(_) => "T_COMMA",
            Self::String => "T_STRING",
            Self::Number(_) => "T_NUMBER",
            Self::Bool(_) => "T_BOOLEAN",
            Self::Null => "T_NULL",
            Self::End => "T_END",
            Self::Invalid(problem) => problem,
        }
    }
}

pub struct Lexer<'a> {
    text: &'a [u8],
    /// Whether `inf`, `nan`, hexadecimal, a plus sign and leading zeros are taken.
    lenient: bool,
    /// Where the last token starts, or where it goes wrong.
    pub start: usize,
    pub end: usize,
    pub string: Vec<u8>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], lenient: bool) -> Self {
        Self { text, lenient, start: 0, end: 0, string: Vec::new() }
    }

    pub fn token_text(&self) -> &[u8] {
        &self.text[self.start..self.end]
    }

    pub fn token(&mut self) -> Token {
        let spaces =
            numbers::run(&self.text[self.end..], |byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        self.start = self.end + spaces;
        let rest = &self.text[self.start..];
        let (token, len) = match rest {
            [] | [0, ..] => (Token::End, 0),
            [mark @ (b'{' | b'}' | b'[' | b']' | b':' | b','), ..] => (Token::Mark(*mark), 1),
            [b'"', ..] => return self.read_string(),
            [b't', b'r', b'u', b'e', ..] => (Token::Bool(true), 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Token::Bool(false), 5),
            [b'n', b'u', b'l', b'l', ..] => (Token::Null, 4),
            [b'-' | b'0'..=b'9', ..] => self.number(rest),
            _ if self.lenient && is_unusual(rest) => self.number(rest),
            _ => (Token::Invalid("invalid token"), 0),
        };
        self.end = self.start + len;
        token
    }

    fn number(&self, text: &[u8]) -> (Token, usize) {
        match numbers::parse_prefix(text).filter(|_| self.lenient || !is_unusual(text)) {
            Some((number, len)) => (Token::Number(number), len),
            None => (Token::Invalid("invalid number"), 0),
        }
    }

    fn read_string(&mut self) -> Token {
        self.string.clear();
        self.end = self.start + 1;
        let problem = loop {
            let rest = &self.text[self.end..];
            let (plain, rest) = rest.split_at(numbers::run(rest, |byte| !matches!(byte, b'"' | b'\\' | 0)));
            self.string.extend_from_slice(plain);
            self.end += plain.len();
            let (character, len) = match rest {
                [b'"', ..] => {
                    self.end += 1;
                    return Token::String;
                }
                [b'\\', b'u', ..] => match unicode_escape(rest) {
                    Some(escape) => escape,
                    None => break "invalid unicode escape code",
                },
                [b'\\', letter @ (b'"' | b'\\' | b'/'), ..] => (char::from(*letter), 2),
                [b'\\', b'b', ..] => ('\x08', 2),
                [b'\\', b'f', ..] => ('\x0c', 2),
                [b'\\', b'n', ..] => ('\n', 2),
                [b'\\', b'r', ..] => ('\r', 2),
                [b'\\', b't', ..] => ('\t', 2),
                [b'\\', ..] => break "invalid escape code",
                _ => break "unexpected end of string",
            };
            self.string.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            self.end += len;
        };
        self.start = self.end;
        Token::Invalid(problem)
    }
}

/// Whether the text starts like a number that C has and JSON lacks.
fn is_unusual(text: &[u8]) -> bool {
    let body = text.strip_prefix(b"-").unwrap_or(text);
    matches!(body, [b'+', ..] | [b'0', b'x' | b'X' | b'0'..=b'9', ..])
        || numbers::starts_with_word(body, b"inf")
        || numbers::starts_with_word(body, b"nan")
}

/// The character of one `\uXXXX` or of a surrogate pair, and the length of its escape.
fn unicode_escape(text: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
    };
    match unit(0)? {
        high @ 0xd800..0xdc00 => {
            let low = unit(6).filter(|low| (0xdc00..0xe000).contains(low))?;
            Some((char::from_u32(0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff))?, 12))
        }
        single => Some((char::from_u32(single)?, 6)),
    }
}
