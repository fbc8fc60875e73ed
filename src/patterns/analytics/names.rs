//! From what a request carries to the name of a row.

use std::borrow::Cow;

use crate::base::limits::{MAX_HOST_LEN, MAX_PATH_LEN};

pub type Name<'a> = Cow<'a, [u8]>;

/// The row for everything that has none of its own. No path has this name, since paths start with a
/// slash, and no host, since hosts have no parentheses.
pub const OTHER: &[u8] = b"(other)";

/// The path of a URL or of a request line, without query and fragment. `None` if it is too long.
pub fn path(text: &[u8]) -> Option<Name<'_>> {
    let text = before(text, |byte| byte == b'?' || byte == b'#').trim_ascii();
    let path = match after_scheme(text) {
        Some(rest) => &rest[before(rest, |byte| byte == b'/').len()..],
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
    let authority = before(rest, |byte| matches!(byte, b'/' | b'?' | b'#' | b'\\'));
    let host = match plain(authority) {
        true => authority,
        false => host_of(authority)?,
    };
    let host = &host[..=host.iter().rposition(|&byte| byte != b'.')?];
    if host.len() > MAX_HOST_LEN {
        return None;
    }
    Some(if host.iter().any(u8::is_ascii_uppercase) { host.to_ascii_lowercase().into() } else { host.into() })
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
        name => plain(name),
    };
    valid.then_some(host)
}

fn plain(name: &[u8]) -> bool {
    name.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_' | 0x80..))
}

fn after_scheme(text: &[u8]) -> Option<&[u8]> {
    let scheme = before(text, |byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'-' | b'.'));
    text[scheme.len()..].strip_prefix(b"://")
}

fn before(text: &[u8], ends: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.iter().position(|&byte| ends(byte)).unwrap_or(text.len())]
}
