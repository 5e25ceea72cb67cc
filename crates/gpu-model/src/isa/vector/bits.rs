//! Logic, shifts, bit fields and byte operations, whose results never saturate.

use super::operation::{MaskInput, Operation};
use super::Format::{I64, U32, U64};
use crate::isa::wave::join;

pub fn operation(mnemonic: &str) -> Option<Operation> {
    let (format, shift): (_, fn(u64, u32) -> u64) = match mnemonic {
        "mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" => return Some(Operation::identity()),
        "cndmask_b32" => {
            return Some(Operation {
                mask_input: MaskInput::LastOperand,
                ..Operation::with_bits([U32; 3], Some(U32), |a, b, _, bit| {
                    (if bit { b } else { a }, false)
                })
            })
        }
        "lshlrev_b64" => (U64, u64::wrapping_shl),
        "lshrrev_b64" => (U64, u64::wrapping_shr),
        "ashrrev_i64" => (I64, |value, by| (value as i64).wrapping_shr(by) as u64),
        _ => {
            let row = on_words(mnemonic)?;
            return Some(Operation::uniform(U32, move |a, b, c| {
                row(a as u32, b as u32, c as u32).into()
            }));
        }
    };
    Some(Operation::new(
        [U32, format, U32],
        format,
        move |by, value, _| shift(value, by as u32),
    ))
}

fn on_words(mnemonic: &str) -> Option<fn(u32, u32, u32) -> u32> {
    Some(match mnemonic {
        "not_b32" => |a, _, _| !a,
        "and_b32" | "and_or_b32" => |a, b, c| (a & b) | c,
        "or_b32" | "or3_b32" => |a, b, c| a | b | c,
        "xor_b32" | "xad_u32" => |a, b, c| (a ^ b).wrapping_add(c),
        "xnor_b32" => |a, b, _| !(a ^ b),
        "add3_u32" => |a, b, c| a.wrapping_add(b).wrapping_add(c),
        "mul_lo_u32" => |a, b, _| a.wrapping_mul(b),
        "mul_hi_u32" => |a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32,
        "mul_hi_i32" => |a, b, _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
        "lshlrev_b32" => |a, b, _| b.wrapping_shl(a),
        "lshrrev_b32" => |a, b, _| b.wrapping_shr(a),
        "ashrrev_i32" => |a, b, _| (b as i32).wrapping_shr(a) as u32,
        "lshl_add_u32" => |a, b, c| a.wrapping_shl(b).wrapping_add(c),
        "lshl_or_b32" => |a, b, c| a.wrapping_shl(b) | c,
        "add_lshl_u32" => |a, b, c| a.wrapping_add(b).wrapping_shl(c),
        "bfe_u32" => |a, start, width| a.wrapping_shr(start) & !u32::MAX.wrapping_shl(width),
        "bfe_i32" => |a, start, width| {
            let unused = 32 - width % 32;
            let top = (a as i32).wrapping_shr(start).checked_shl(unused);
            top.map_or(0, |top| (top >> unused) as u32)
        },
        "bfi_b32" => |mask, a, b| (mask & a) | (!mask & b),
        "bfm_b32" => |width, start, _| (!u32::MAX.wrapping_shl(width)).wrapping_shl(start),
        "bfrev_b32" => |a, _, _| a.reverse_bits(),
        "bcnt_u32_b32" => |a, b, _| a.count_ones().wrapping_add(b),
        "ffbh_u32" => |a, _, _| found(a.leading_zeros()),
        "ffbl_b32" => |a, _, _| found(a.trailing_zeros()),
        "ffbh_i32" => |a, _, _| found(a.leading_zeros().max(a.leading_ones())),
        "alignbit_b32" => |high, low, bits| (join(high, low) >> (bits % 32)) as u32,
        "alignbyte_b32" => |high, low, bytes| (join(high, low) >> (8 * (bytes % 4))) as u32,
        "perm_b32" => permute,
        "lerp_u8" => |a, b, c| {
            let [a, b, c] = [a, b, c].map(|word| word.to_le_bytes().map(u16::from));
            u32::from_le_bytes(std::array::from_fn(|byte| {
                ((a[byte] + b[byte] + (c[byte] & 1)) / 2) as u8
            }))
        },
        _ => return None,
    })
}

/// A search that finds nothing gives -1.
fn found(position: u32) -> u32 {
    if position < 32 {
        position
    } else {
        u32::MAX
    }
}

/// Each selector picks one of the eight source bytes, the sign of one of their pairs, or a constant.
fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let bytes = join(high, low).to_le_bytes();
    u32::from_le_bytes(
        selectors
            .to_le_bytes()
            .map(|selector| match usize::from(selector) {
                byte @ 0..=7 => bytes[byte],
                pair @ 8..=11 => (bytes[2 * (pair - 8) + 1] as i8 >> 7) as u8,
                12 => 0,
                _ => 0xff,
            }),
    )
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{assert_results, lanes};

    #[test]
    fn results() {
        assert_results(&[
            ("v_add3_u32 v2, 1, 2, 4", 7),
            ("v_mul_lo_u32 v2, -1, 2", 0xffff_fffe),
            ("v_mul_hi_u32 v2, -1, 3", 2),
            ("v_mul_hi_i32 v2, -1, 3", 0xffff_ffff),
            ("v_not_b32 v2, -2", 1),
            ("v_and_b32 v2, 12, 6", 4),
            ("v_and_or_b32 v2, 12, 6, 1", 5),
            ("v_or3_b32 v2, 1, 3, 8", 11),
            ("v_xor_b32 v2, 12, 6", 10),
            ("v_xad_u32 v2, 12, 6, 2", 12),
            ("v_lshlrev_b32 v2, 34, 3", 12),
            ("v_lshrrev_b32 v2, 28, -1", 15),
            ("v_ashrrev_i32 v2, 2, -16", 0xffff_fffc),
            ("v_lshl_add_u32 v2, 3, 2, 4", 16),
            ("v_lshl_or_b32 v2, 3, 2, 5", 13),
            ("v_add_lshl_u32 v2, 3, 2, 1", 10),
            ("v_bfe_u32 v2, 0xabcd, 4, 8", 0xbc),
            ("v_bfe_i32 v2, 0xabcd, 4, 8", 0xffff_ffbc),
            ("v_bfe_i32 v2, -1, 4, 32", 0),
            ("v_bfm_b32 v2, 3, 4", 0x70),
            ("v_bfrev_b32 v2, 2", 1 << 30),
            ("v_alignbit_b32 v2, 0xab, 0xcd000000, 24", 0xabcd),
            (
                "v_perm_b32 v2, 0x77665544, 0x33228100, 0x0c080207",
                0x00ff_2277,
            ),
            (
                "v_perm_b32 v2, 0x77665544, 0x33228100, 0x0d090401",
                0xff00_4481,
            ),
            ("v_lshlrev_b64 v[2:3], 33, 3", 3 << 33),
            ("v_lshrrev_b64 v[2:3], 60, -1", 15),
            ("v_ashrrev_i64 v[2:3], 2, -16", -4i64 as u64),
            (
                "v_accvgpr_write_b32 a2, 5; v_accvgpr_read_b32 v3, a2",
                5 << 32,
            ),
        ]);
    }

    #[test]
    fn a_mask_chooses_between_two_sources() {
        assert_eq!(
            lanes("s_mov_b64 vcc, 5; v_cndmask_b32 v1, 7, v0, vcc", "v1"),
            [0, 7, 2, 7]
        );
    }
}
