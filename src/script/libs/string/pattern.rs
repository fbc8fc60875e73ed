//! Lua 5.1's patterns, matched with limited fuel and without recursion.
//!
//! Only single characters repeat, so a match never goes back in the pattern except to backtrack. There is at
//! most one open choice for each repeated item, and undoing captures needs only their count and which were open.

use core::ops::Range;

use crate::base::limits::MAX_LUA_PATTERN_REPEATS;
use crate::script::libs::numbers::is_space;

const MAX_CAPTURES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    OutOfFuel,
    Invalid(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Capture {
    Text(Range<usize>),
    Position(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The pattern is text to be found as it is.
    Plain,
    Anywhere,
    /// The pattern's first byte is `^`.
    Anchored,
}

/// A repeated item that can still take another length.
struct Choice {
    class: Range<usize>,
    /// The end of the text that it has now.
    at: usize,
    /// How far a greedy item can give text back. A lazy one has no floor.
    floor: Option<usize>,
    captures: usize,
    open: u32,
}

#[derive(Default)]
pub struct Matcher {
    /// Steps left. One is about a byte of the pattern tried on a byte of the text.
    pub fuel: usize,
    /// Where the search is. After [`Stop::OutOfFuel`], it can go on from there.
    pub start: usize,
    captures: Vec<Capture>,
    /// A bit for each capture that is not closed yet.
    open: u32,
    choices: Vec<Choice>,
}

impl Matcher {
    /// The first match at or after `self.start`.
    pub fn search(&mut self, text: &[u8], pattern: &[u8], mode: Mode) -> Result<Option<Range<usize>>, Stop> {
        while self.start <= text.len() {
            self.burn(1)?;
            let end = match mode {
                Mode::Plain => {
                    self.repeats(&text[self.start..], pattern)?.then(|| self.start + pattern.len())
                }
                Mode::Anywhere => self.attempt(text, pattern)?,
                Mode::Anchored => return Ok(self.attempt(text, &pattern[1..])?.map(|end| self.start..end)),
            };
            if let Some(end) = end {
                return Ok(Some(self.start..end));
            }
            self.start += 1;
        }
        Ok(None)
    }

    pub fn capture_count(&self) -> usize {
        self.captures.len()
    }

    /// A capture of the last match, from 0. Without any, the first is the `whole` match.
    pub fn capture(&self, index: usize, whole: &Range<usize>) -> Result<Capture, &'static str> {
        match self.captures.get(index) {
            None if index == 0 => Ok(Capture::Text(whole.clone())),
            None => Err("invalid capture index"),
            Some(_) if self.open >> index & 1 == 1 => Err("unfinished capture"),
            Some(capture) => Ok(capture.clone()),
        }
    }

    #[inline]
    fn burn(&mut self, steps: usize) -> Result<(), Stop> {
        self.fuel = self.fuel.checked_sub(steps).ok_or(Stop::OutOfFuel)?;
        Ok(())
    }

    #[inline]
    fn repeats(&mut self, text: &[u8], part: &[u8]) -> Result<bool, Stop> {
        if !part.is_empty() && text.first() != part.first() {
            return Ok(false);
        }
        let same = text.iter().zip(part).take_while(|(a, b)| a == b).count();
        self.burn(same / 2)?;
        Ok(same == part.len())
    }

    /// The end of a match that begins at `self.start`.
    fn attempt(&mut self, text: &[u8], pattern: &[u8]) -> Result<Option<usize>, Stop> {
        self.captures.clear();
        self.choices.clear();
        self.open = 0;
        let (mut at, mut item) = (self.start, 0);
        while item < pattern.len() {
            (at, item) = match self.step(text, pattern, at, item)? {
                Some(next) => next,
                None => match self.backtrack(text, pattern)? {
                    Some(next) => next,
                    None => return Ok(None),
                },
            };
        }
        Ok(Some(at))
    }

    /// Matches the pattern's `item` to the text `at`, and returns where both go on.
    fn step(
        &mut self,
        text: &[u8],
        pattern: &[u8],
        at: usize,
        item: usize,
    ) -> Result<Option<(usize, usize)>, Stop> {
        self.burn(1)?;
        let (end, len) = match pattern[item..] {
            [b'(', b')', ..] => (self.begin(Capture::Position(at)).map(|()| Some(at))?, 2),
            [b'(', ..] => (self.begin(Capture::Text(at..at)).map(|()| Some(at))?, 1),
            [b')', ..] => {
                let index = self.open.checked_ilog2().ok_or(Stop::Invalid("invalid pattern capture"))?;
                self.open ^= 1 << index;
                if let Capture::Text(range) = &mut self.captures[index as usize] {
                    range.end = at;
                }
                (Some(at), 1)
            }
            [b'$'] => ((at == text.len()).then_some(at), 1),
            [b'%', b'b', opening, closing, ..] => (self.balanced(text, at, opening, closing)?, 4),
            [b'%', b'b', ..] => return Err(Stop::Invalid("unbalanced pattern")),
            [b'%', b'f', b'[', ..] => {
                let set = &pattern[item + 2..class_end(pattern, item + 2)?];
                self.burn(set.len())?;
                let holds = |at: usize| in_class(set, text.get(at).map_or(0, |byte| *byte));
                ((!holds(at.wrapping_sub(1)) && holds(at)).then_some(at), 2 + set.len())
            }
            [b'%', b'f', ..] => return Err(Stop::Invalid("missing '[' after '%f' in pattern")),
            [b'%', digit @ b'0'..=b'9', ..] => {
                let index = usize::from(digit.wrapping_sub(b'1'));
                match self.captures.get(index).filter(|_| self.open >> index & 1 == 0).cloned() {
                    None => return Err(Stop::Invalid("invalid capture index")),
                    Some(Capture::Position(_)) => return Ok(None),
                    Some(Capture::Text(range)) => {
                        (self.repeats(&text[at..], &text[range.clone()])?.then(|| at + range.len()), 2)
                    }
                }
            }
            _ => return self.repeat(text, pattern, at, item..class_end(pattern, item)?),
        };
        Ok(end.map(|end| (end, item + len)))
    }

    fn begin(&mut self, capture: Capture) -> Result<(), Stop> {
        if self.captures.len() == MAX_CAPTURES {
            return Err(Stop::Invalid("too many captures"));
        }
        self.open |= u32::from(matches!(capture, Capture::Text(_))) << self.captures.len();
        self.captures.push(capture);
        Ok(())
    }

    fn balanced(&mut self, text: &[u8], at: usize, opening: u8, closing: u8) -> Result<Option<usize>, Stop> {
        if text.get(at) != Some(&opening) {
            return Ok(None);
        }
        let mut depth = 1;
        for (end, &byte) in text.iter().enumerate().skip(at + 1) {
            self.burn(1)?;
            depth += if byte == closing { -1 } else { i32::from(byte == opening) };
            if depth == 0 {
                return Ok(Some(end + 1));
            }
        }
        Ok(None)
    }

    #[inline]
    fn accepts(&mut self, class: &[u8], byte: Option<&u8>) -> Result<bool, Stop> {
        self.burn(class.len())?;
        Ok(byte.is_some_and(|&byte| in_class(class, byte)))
    }

    /// Matches a class of characters as often as the sign after it says.
    fn repeat(
        &mut self,
        text: &[u8],
        pattern: &[u8],
        at: usize,
        class: Range<usize>,
    ) -> Result<Option<(usize, usize)>, Stop> {
        let (members, after) = (&pattern[class.clone()], class.end);
        let (floor, most) = match pattern.get(after) {
            Some(b'*') => (Some(at), usize::MAX),
            Some(b'+') => (Some(at + 1), usize::MAX),
            Some(b'?') => (Some(at), 1),
            Some(b'-') => (None, 0),
            _ => return Ok(self.accepts(members, text.get(at))?.then_some((at + 1, after))),
        };
        self.burn(members.len())?;
        let mut end = at;
        while end - at < most && self.accepts(members, text.get(end))? {
            end += 1;
        }
        if floor.is_none_or(|floor| end > floor) {
            if self.choices.len() == MAX_LUA_PATTERN_REPEATS {
                return Err(Stop::Invalid("pattern too complex"));
            }
            self.choices.push(Choice {
                class,
                at: end,
                floor,
                captures: self.captures.len(),
                open: self.open,
            });
        }
        Ok(floor.is_none_or(|floor| end >= floor).then_some((end, after + 1)))
    }

    /// Gives the latest choice its next length.
    fn backtrack(&mut self, text: &[u8], pattern: &[u8]) -> Result<Option<(usize, usize)>, Stop> {
        while let Some(mut choice) = self.choices.pop() {
            match choice.floor {
                Some(floor) if choice.at > floor => choice.at -= 1,
                None if self.accepts(&pattern[choice.class.clone()], text.get(choice.at))? => choice.at += 1,
                _ => continue,
            }
            self.captures.truncate(choice.captures);
            self.open = choice.open;
            let next = (choice.at, choice.class.end + 1);
            self.choices.push(choice);
            return Ok(Some(next));
        }
        Ok(None)
    }
}

fn class_end(pattern: &[u8], start: usize) -> Result<usize, Stop> {
    match pattern[start..] {
        [b'%'] => Err(Stop::Invalid("malformed pattern (ends with '%')")),
        [b'%', ..] => Ok(start + 2),
        [b'[', ..] => {
            // The first member may be `]`.
            let mut at = start + 1 + usize::from(pattern.get(start + 1) == Some(&b'^'));
            loop {
                let byte = *pattern.get(at).ok_or(Stop::Invalid("malformed pattern (missing ']')"))?;
                at += if byte == b'%' { 2 } else { 1 };
                if pattern.get(at) == Some(&b']') {
                    return Ok(at + 1);
                }
            }
        }
        _ => Ok(start + 1),
    }
}

#[inline]
fn in_class(class: &[u8], byte: u8) -> bool {
    match class {
        [only] => *only == byte || *only == b'.',
        [b'%', letter] => in_named_class(*letter, byte),
        [_, b'^', members @ .., _] => !in_set(members, byte),
        [_, members @ .., _] => in_set(members, byte),
        [] => false,
    }
}

fn in_set(mut members: &[u8], byte: u8) -> bool {
    loop {
        let found;
        (found, members) = match members {
            [] => return false,
            [b'%', letter, rest @ ..] => (in_named_class(*letter, byte), rest),
            // A range that ends in `%` can leave another to escape the closing bracket.
            [b'%'] => return byte == b']',
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&byte), rest),
            [only, rest @ ..] => (*only == byte, rest),
        };
        if found {
            return true;
        }
    }
}

fn in_named_class(letter: u8, byte: u8) -> bool {
    let found = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => is_space(byte),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return letter == byte,
    };
    found == letter.is_ascii_lowercase()
}
