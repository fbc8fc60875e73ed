//! From what a request carries to the name of a row.

use std::borrow::Cow;

use crate::base::limits::{MAX_HOST_LEN, MAX_PATH_LEN};

pub type Name<'a> = Cow<'a, [u8]>;

/// The row for everything that has none of its own. No path has this name, since paths start with a
/// slash, and no host, since hosts have no parentheses.
pub const OTHER: &[u8] = b"(other)";

/// The path of a URL or of a request line, without query and fragment. `None` if it is too long.
pub fn path(text: &[u8]) -> Option<Name<'_>> {
    let text = before(text, END_OF_PATH).trim_ascii();
    let path = match after_scheme(text) {
        Some(rest) => &rest[before(rest, END_OF_AUTHORITY).len()..],
        None => text,
    };
    if path.starts_with(b"/") {
        (path.len() <= MAX_PATH_LEN).then_some(Cow::Borrowed(path))
    } else {
        (path.len() < MAX_PATH_LEN).then(|| Cow::Owned([b"/", path].concat()))
    }
}

/// The host of a URL, which may lack its scheme, in lower case. `None` if it has none.
pub fn host(text: &[u8]) -> Option<Name<'_>> {
    let text = text.trim_ascii();
    let rest = after_scheme(text).or(text.strip_prefix(b"//")).unwrap_or(text);
    // Most hosts are in their final form already, which one pass shows.
    let simple = before(rest, NOT_IN_HOST | UPPER_CASE);
    let is_final = rest.get(simple.len()).is_none_or(|&byte| is(byte, END_OF_AUTHORITY));
    let host = if is_final { simple } else { host_of(before(rest, END_OF_AUTHORITY))? };
    let host = &host[..=host.iter().rposition(|&byte| byte != b'.')?];
    (host.len() <= MAX_HOST_LEN)
        .then(|| if is_final { host.into() } else { host.to_ascii_lowercase().into() })
}

/// Drops the user name, the password and the port.
fn host_of(authority: &[u8]) -> Option<&[u8]> {
    let address = authority.rsplit(|&byte| byte == b'@').next()?;
    let host = match address.iter().rposition(|byte| !byte.is_ascii_digit()) {
        Some(colon) if address[colon] == b':' => &address[..colon],
        _ => address,
    };
    let valid = match host {
        [b'[', ipv6 @ .., b']'] => ipv6.iter().all(|byte| byte.is_ascii_hexdigit() || b":.".contains(byte)),
        name => before(name, NOT_IN_HOST).len() == name.len(),
    };
    valid.then_some(host)
}

fn after_scheme(text: &[u8]) -> Option<&[u8]> {
    match &text[before(text, NOT_IN_SCHEME).len()..] {
        [b':', b'/', b'/', rest @ ..] => Some(rest),
        _ => None,
    }
}

const END_OF_PATH: u8 = 1;
const END_OF_AUTHORITY: u8 = 2;
const NOT_IN_SCHEME: u8 = 4;
const NOT_IN_HOST: u8 = 8;
const UPPER_CASE: u8 = 16;

/// The classes of each byte. A lookup has no branch to guess wrong.
static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' => 0,
            b'A'..=b'Z' => UPPER_CASE,
            b'_' | 0x80.. => NOT_IN_SCHEME,
            b'+' => NOT_IN_HOST,
            b'?' | b'#' => END_OF_PATH | END_OF_AUTHORITY | NOT_IN_SCHEME | NOT_IN_HOST,
            b'/' => END_OF_AUTHORITY | NOT_IN_SCHEME | NOT_IN_HOST,
            _ => NOT_IN_SCHEME | NOT_IN_HOST,
        };
        byte += 1;
    }
    classes
};

fn is(byte: u8, classes: u8) -> bool {
    CLASSES[usize::from(byte)] & classes != 0
}

/// The start of `text`, up to the first byte in one of `classes`.
fn before(text: &[u8], classes: u8) -> &[u8] {
    &text[..text.iter().position(|&byte| is(byte, classes)).unwrap_or(text.len())]
}
