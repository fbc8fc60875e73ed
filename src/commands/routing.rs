//! Which of a command's arguments are keys, and where in a cluster a key belongs.

use super::Spec;
use crate::base::number;

impl Spec {
    /// Whether the positions of its keys depend on its arguments.
    pub fn has_movable_keys(&self) -> bool {
        self.keys.counted != 0 || self.reads_streams() || self.options_before_store().is_some()
    }

    /// The keys among `args`, which follow the name and fit the arity. `None` if they are malformed.
    pub fn keys_in<'a>(&self, args: &[&'a [u8]]) -> Option<Vec<&'a [u8]>> {
        let index = |position: i8| match position {
            ..0 => args.len().wrapping_add_signed(position.into()),
            _ => position as usize - usize::from(self.words),
        };
        let step = (self.keys.step as usize).max(1);
        let is = |word: &[u8], name: &str| word.eq_ignore_ascii_case(name.as_bytes());
        let mut keys = Vec::new();
        if self.keys.first != 0 {
            keys.extend(args.get(index(self.keys.first)..=index(self.keys.last))?.iter().step_by(step));
        }
        if self.keys.counted != 0 {
            let (count, rest) = args.get(index(self.keys.counted)..)?.split_first()?;
            let count = number::saturate(number::parse_i64(count).filter(|&count| count > 0)?);
            keys.extend(rest.get(..count.checked_mul(step)?)?.iter().step_by(step));
        } else if self.reads_streams() {
            // A group or a consumer may be named "streams".
            let options = args.get(if is(args.first()?, "group") { 3 } else { 0 }..)?;
            let rest = &options[options.iter().position(|word| is(word, "streams"))? + 1..];
            keys = rest.len().is_multiple_of(2).then(|| rest[..rest.len() / 2].to_vec())?;
        } else if let Some(skipped) = self.options_before_store() {
            let (mut options, mut target) = (args.iter().skip(skipped), None);
            while let Some(word) = options.next() {
                if is(word, "store") || is(word, "storedist") {
                    target = options.next();
                } else if is(word, "by") || is(word, "get") {
                    options.next();
                }
            }
            keys.extend(target);
        }
        Some(keys)
    }

    fn reads_streams(&self) -> bool {
        self.name.starts_with("xread")
    }

    /// For a command with a STORE option, the number of arguments before its options.
    fn options_before_store(&self) -> Option<usize> {
        matches!(self.name, "sort" | "georadius" | "georadiusbymember")
            .then(|| usize::from(self.arity.unsigned_abs()) - 1)
    }
}

/// Redis Cluster's slot: the CRC-16/XMODEM of the key, or of its `{tag}` if it has one, in 14 bits.
pub fn key_slot(key: &[u8]) -> u16 {
    let tag = key.iter().position(|&byte| byte == b'{').and_then(|open| {
        let rest = &key[open + 1..];
        rest.iter().position(|&byte| byte == b'}').filter(|&len| len > 0).map(|len| &rest[..len])
    });
    let crc = tag.unwrap_or(key).iter().fold(0u16, |crc, &byte| {
        let top = crc >> 8 ^ u16::from(byte);
        let top = top ^ top >> 4;
        crc << 8 ^ top << 12 ^ top << 5 ^ top
    });
    crc & 0x3fff
}
