//! Comparing and copying short byte strings. In wasm `memcmp` goes byte by byte and `memory.copy` calls out
//! to the host, and either costs more than the rest of a lookup.

#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
}

#[inline(always)]
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && same_bytes(a, b)
}

fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    let b = &b[..a.len()];
    match a.len() {
        0..4 => a.iter().zip(b).all(|(a, b)| a == b),
        4..8 => ends::<4>(a) == ends::<4>(b),
        // The last word may overlap the one before.
        _ => {
            a.last_chunk::<8>() == b.last_chunk()
                && a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).all(|(a, b)| a == b)
        }
    }
}

/// Copies to the start of `to`, which need not be initialised.
///
/// # Safety
/// `to` is valid for `from.len()` bytes, and does not overlap `from`.
#[inline]
pub unsafe fn copy_to(to: *mut u8, from: &[u8]) {
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(to: *mut u8, from: &[u8]) {
        if let Some((first, last)) = ends::<N>(from) {
            // SAFETY: both lie within the first `from.len()` bytes.
            unsafe {
                to.cast::<[u8; N]>().write(first);
                to.add(from.len() - N).cast::<[u8; N]>().write(last);
            }
        }
    }
    // SAFETY: each arm writes exactly the first `from.len()` bytes.
    unsafe {
        match from.len() {
            0..2 => both_ends::<1>(to, from),
            2..4 => both_ends::<2>(to, from),
            4..8 => both_ends::<4>(to, from),
            8..16 => both_ends::<8>(to, from),
            16..=32 => both_ends::<16>(to, from),
            len => to.copy_from_nonoverlapping(from.as_ptr(), len),
        }
    }
}

/// As `to.copy_from_slice(from)`.
pub fn copy(to: &mut [u8], from: &[u8]) {
    assert!(to.len() == from.len());
    // SAFETY: the lengths are equal, and a `&mut` overlaps nothing.
    unsafe { copy_to(to.as_mut_ptr(), from) }
}

/// As `to.extend_from_slice(from)`.
pub fn append(to: &mut Vec<u8>, from: &[u8]) {
    to.reserve(from.len());
    // SAFETY: the room was just reserved, and is filled before it counts.
    unsafe {
        copy_to(to.as_mut_ptr().add(to.len()), from);
        to.set_len(to.len() + from.len());
    }
}
