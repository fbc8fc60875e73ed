//! Redis's glob patterns: `*`, `?`, `[a-z]`, `[^a]` and `\` escapes.
//!
//! Only the last star is ever retried, so no pattern costs more than its length times the text's, and
//! nothing recurses.

use super::limits::MAX_GLOB;
use super::{Result, check};

/// A caller's pattern, unless it could take too long to match.
#[inline(never)]
pub fn bounded(pattern: &[u8]) -> Result<&[u8]> {
    let start = &pattern[..pattern.len().saturating_sub(MAX_GLOB)];
    let is_plain = start.iter().all(|byte| !matches!(byte, b'*' | b'['));
    check(is_plain, "TOOLARGE a pattern takes at most 1024 bytes from its first * or [").map(|()| pattern)
}

pub fn matches(pattern: &[u8], text: &[u8]) -> bool {
    // In Redis, two stars do not match the empty string.
    if text.is_empty() {
        return matches!(pattern, b"" | b"*");
    }
    let (mut rest, mut at) = (pattern, 0);
    let mut last_star = None;
    while at < text.len() {
        if let [b'*', after @ ..] = rest {
            if after.is_empty() {
                return true;
            }
            rest = after;
            last_star = Some((after, at));
        } else if let Some(after) = match_one(rest, text[at]) {
            rest = after;
            at += 1;
        } else if let Some((after_star, start)) = &mut last_star {
            *start += 1;
            (rest, at) = (*after_star, *start);
        } else {
            return false;
        }
    }
    rest.iter().all(|&byte| byte == b'*')
}

/// The rest of `pattern`, if its first element takes `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    match pattern {
        [] => None,
        [b'?', rest @ ..] => Some(rest),
        [b'[', class @ ..] => match_class(class, byte),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte).then_some(rest),
    }
}

fn match_class(class: &[u8], byte: u8) -> Option<&[u8]> {
    let negated = class.first() == Some(&b'^');
    let mut rest = &class[usize::from(negated)..];
    let mut found = false;
    loop {
        let (low, high, after) = match rest {
            [b'\\', literal, after @ ..] => (literal, literal, after),
            // A class that is never closed ends with the pattern.
            [b']', after @ ..] | after @ [] => return (found != negated).then_some(after),
            [from, b'-', to, after @ ..] => (from.min(to), from.max(to), after),
            [literal, after @ ..] => (literal, literal, after),
        };
        found |= (*low..=*high).contains(&byte);
        rest = after;
    }
}
