//! Just enough of Lua's tokens for [`source`](super::source). What is malformed is left to the compiler.

use core::ops::Range;

/// The places of the tokens, without spaces and comments.
pub fn tokens(code: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    core::iter::from_fn(move || {
        loop {
            let (start, rest) = (at, code.get(at..).filter(|rest| !rest.is_empty())?);
            at += length(rest).min(rest.len());
            if !matches!(rest, [b' ' | b'\t'..=b'\r', ..] | [b'-', b'-', ..]) {
                return Some(start..at);
            }
        }
    })
}

fn length(rest: &[u8]) -> usize {
    let run = |from: usize, within: fn(u8) -> bool| {
        from + rest.iter().skip(from).take_while(|&&byte| within(byte)).count()
    };
    let word = |from| run(from, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match rest {
        [b'-', b'-', comment @ ..] => match long_bracket(comment) {
            Some(length) => 2 + length,
            None => run(2, |byte| !matches!(byte, b'\n' | b'\r')),
        },
        [b'[', ..] => long_bracket(rest).unwrap_or(1),
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while let Some(byte) = rest.get(at).filter(|&byte| byte != quote) {
                at += 1 + usize::from(*byte == b'\\');
            }
            at + 1
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let digits = run(0, |byte| byte.is_ascii_digit() || byte == b'.');
            word(if matches!(rest[digits..], [b'e' | b'E', b'+' | b'-', ..]) { digits + 2 } else { digits })
        }
        [b'.', b'.', b'.', ..] => 3,
        [b'.', b'.', ..] | [b'=' | b'~' | b'<' | b'>', b'=', ..] => 2,
        _ => word(0).max(1),
    }
}

/// The length of `[==[ ... ]==]`, if that is how `rest` starts.
fn long_bracket(rest: &[u8]) -> Option<usize> {
    let level_at = |at: usize, bracket: u8| {
        let inner = rest[at..].strip_prefix(&[bracket])?;
        let level = inner.iter().take_while(|&&byte| byte == b'=').count();
        (inner.get(level) == Some(&bracket)).then_some(level)
    };
    let level = level_at(0, b'[')?;
    let end = (level + 2..rest.len()).find(|&at| level_at(at, b']') == Some(level));
    Some(end.map_or(rest.len(), |at| at + level + 2))
}
