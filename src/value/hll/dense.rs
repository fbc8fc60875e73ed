//! The dense form: six bits a register, packed from the lowest bit of the first byte.

use super::{HEADER_LEN, Mark, Patch, Plan, REGISTERS};

pub(super) const BODY_LEN: usize = REGISTERS * 6 / 8;

pub(super) fn plan(body: &[u8; BODY_LEN], mark: Mark) -> Plan {
    // Three bytes hold four whole registers.
    let (offset, shift) = (mark.index() / 4 * 3, mark.index() % 4 * 6);
    let word = u32::from_le_bytes([body[offset], body[offset + 1], body[offset + 2], 0]);
    let rank = u32::from(mark.rank);
    if word >> shift & 63 >= rank {
        return Plan::Unchanged;
    }
    let raised = word & !(63 << shift) | rank << shift;
    Plan::Patch(Patch::new(HEADER_LEN + offset, 3, raised.into(), 3))
}

/// The registers, eight at a time, one in each byte of a word.
pub(super) fn groups(body: &[u8; BODY_LEN]) -> impl Iterator<Item = u64> {
    body.as_chunks::<6>().0.iter().map(|&[a, b, c, d, e, f]| {
        let word = u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
        let word = word & 0x00ff_ffff | (word & 0xffff_ff00_0000) << 8;
        let word = word & 0x0000_0fff_0000_0fff | (word & 0x00ff_f000_00ff_f000) << 4;
        word & 0x003f_003f_003f_003f | (word & 0x0fc0_0fc0_0fc0_0fc0) << 2
    })
}

/// The inverse of [`groups`], for one group.
pub(super) fn pack(group: u64) -> [u8; 6] {
    let word = group & 0x003f_003f_003f_003f | group >> 2 & 0x0fc0_0fc0_0fc0_0fc0;
    let word = word & 0x0000_0fff_0000_0fff | word >> 4 & 0x00ff_f000_00ff_f000;
    let [a, b, c, _, d, e, f, _] = word.to_le_bytes();
    [a, b, c, d, e, f]
}
