//! Text with holes in it, at a fraction of the code that `format!` takes.

/// Adds `template` to `text`, with the next of `numbers` for each `%` and the next of `words` for each `$`.
#[inline(never)]
pub fn fill(text: &mut Vec<u8>, template: &str, mut numbers: &[i64], mut words: &[&[u8]]) {
    let mut digits = itoa::Buffer::new();
    for byte in template.as_bytes() {
        text.extend_from_slice(match byte {
            b'%' => digits.format(*numbers.split_off_first().unwrap_or(&0)).as_bytes(),
            b'$' => words.split_off_first().copied().unwrap_or_default(),
            b'\n' => b"\r\n",
            _ => core::slice::from_ref(byte),
        });
    }
}

pub fn filled(template: &str, numbers: &[i64], words: &[&[u8]]) -> Vec<u8> {
    let mut text = Vec::new();
    fill(&mut text, template, numbers, words);
    text
}
