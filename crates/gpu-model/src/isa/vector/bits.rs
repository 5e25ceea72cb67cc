//! Logic, shifts, bit fields and byte operations, whose results never saturate.

use super::format::Format::{I64, U16, U32, U64};
use super::format::Typed;
use super::operation::{MaskInput, Operation, Row};
use crate::isa::lanes::{flag, join};

fn words(row: impl Row<u32>) -> Operation {
    Operation::dense::<u32>(
        [U32; 3],
        #[inline(always)]
        move |a, b, c| row(a as u32, b as u32, c as u32).into(),
    )
}

fn halves(row: impl Row<u32>) -> Operation {
    Operation::dense::<u16>(
        [U16; 3],
        #[inline(always)]
        move |a, b, c| row(a as u32, b as u32, c as u32).into(),
    )
}

fn select<T: Typed>() -> Operation {
    let lane = |a, b, _, bit| (if bit { b } else { a }, false);
    Operation {
        mask_input: MaskInput::LastOperand,
        ..Operation::dense_with_bits::<T>([T::FORMAT; 3], lane)
    }
}

pub fn operation(mnemonic: &str) -> Option<Operation> {
    Some(match mnemonic {
        "mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" | "accvgpr_mov_b32" => {
            words(|a, _, _| a)
        }
        "mov_b16" => halves(|a, _, _| a),
        "mov_b64" => Operation::dense::<u64>([U64; 3], |a, _, _| a),
        "cndmask_b32" => select::<u32>(),
        "cndmask_b16" => select::<u16>(),
        "not_b16" => halves(|a, _, _| !a),
        "and_b16" => halves(|a, b, _| a & b),
        "or_b16" => halves(|a, b, _| a | b),
        "xor_b16" => halves(|a, b, _| a ^ b),
        "not_b32" => words(|a, _, _| !a),
        "and_b32" | "and_or_b32" => words(|a, b, c| (a & b) | c),
        "or_b32" | "or3_b32" => words(|a, b, c| a | b | c),
        "xor_b32" | "xor3_b32" => words(|a, b, c| a ^ b ^ c),
        "xad_u32" => words(|a, b, c| (a ^ b).wrapping_add(c)),
        "xnor_b32" => words(|a, b, _| !(a ^ b)),
        "add3_u32" => words(|a, b, c| a.wrapping_add(b).wrapping_add(c)),
        "mul_lo_u32" => words(|a, b, _| a.wrapping_mul(b)),
        "mul_hi_u32" => words(|a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mul_hi_i32" => words(|a, b, _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32),
        "lshlrev_b32" => words(|a, b, _| b.wrapping_shl(a)),
        "lshrrev_b32" => words(|a, b, _| b.wrapping_shr(a)),
        "ashrrev_i32" => words(|a, b, _| (b as i32).wrapping_shr(a) as u32),
        "lshl_add_u32" => words(|a, b, c| a.wrapping_shl(b).wrapping_add(c)),
        "lshl_or_b32" => words(|a, b, c| a.wrapping_shl(b) | c),
        "add_lshl_u32" => words(|a, b, c| a.wrapping_add(b).wrapping_shl(c)),
        "lshlrev_b64" => Operation::dense::<u64>(
            [U32, U64, U32],
            #[inline(always)]
            |by, a, _| shift_left(a, by as u32),
        ),
        "lshrrev_b64" => Operation::dense::<u64>(
            [U32, U64, U32],
            #[inline(always)]
            |by, a, _| shift_right(a, by as u32, 0),
        ),
        "ashrrev_i64" => Operation::dense::<i64>(
            [U32, I64, U32],
            #[inline(always)]
            |by, a, _| shift_right(a, by as u32, flag((a as i64) < 0)),
        ),
        "lshl_add_u64" => Operation::dense::<u64>(
            [U64, U32, U64],
            #[inline(always)]
            |a, by, c| shift_left(a, by as u32 % 8).wrapping_add(c),
        ),
        "bfe_u32" => words(|a, start, width| a.wrapping_shr(start) & !u32::MAX.wrapping_shl(width)),
        "bfe_i32" => words(|a, start, width| {
            let unused = 32 - width % 32;
            let top = (a as i32).wrapping_shr(start).checked_shl(unused);
            top.map_or(0, |top| (top >> unused) as u32)
        }),
        "bfi_b32" => words(|mask, a, b| (mask & a) | (!mask & b)),
        "bfm_b32" => words(|width, start, _| (!u32::MAX.wrapping_shl(width)).wrapping_shl(start)),
        "bfrev_b32" => words(|a, _, _| a.reverse_bits()),
        "bcnt_u32_b32" => words(|a, b, _| a.count_ones().wrapping_add(b)),
        "ffbh_u32" | "clz_i32_u32" => words(|a, _, _| found(a.leading_zeros())),
        "ffbl_b32" | "ctz_i32_b32" => words(|a, _, _| found(a.trailing_zeros())),
        "ffbh_i32" | "cls_i32" => words(|a, _, _| found(a.leading_zeros().max(a.leading_ones()))),
        // The amount can be either half of its register.
        "alignbit_b32" => Operation {
            sources: [U32, U32, U16],
            ..words(|high, low, bits| (join(high, low) >> (bits % 32)) as u32)
        },
        "alignbyte_b32" => Operation {
            sources: [U32, U32, U16],
            ..words(|high, low, bytes| (join(high, low) >> (8 * (bytes % 4))) as u32)
        },
        "perm_b32" => words(
            #[inline(always)]
            |high, low, selectors| permute(high, low, selectors),
        ),
        "lerp_u8" => Operation::new([U32; 3], U32, |a, b, c| {
            let [a, b, c] = [a, b, c].map(|word| word.to_le_bytes().map(u64::from));
            (0..4)
                .map(|byte| ((a[byte] + b[byte] + (c[byte] & 1)) / 2) << (8 * byte))
                .sum()
        }),
        _ => return None,
    })
}

// Addresses need these two all the time. They work in words, as the registers hold them.

#[inline(always)]
fn shift_left(value: u64, by: u32) -> u64 {
    let (high, low) = ((value >> 32) as u32, value as u32);
    let (high, low) = if by & 32 == 0 { (high, low) } else { (low, 0) };
    join(
        high.wrapping_shl(by) | (low >> 1).wrapping_shr(!by),
        low.wrapping_shl(by),
    )
}

/// `fill` is the word that comes in from the left.
#[inline(always)]
fn shift_right(value: u64, by: u32, fill: u32) -> u64 {
    let (high, low) = ((value >> 32) as u32, value as u32);
    let (high, low) = if by & 32 == 0 {
        (high, low)
    } else {
        (fill, high)
    };
    let funnel = |high: u32, low: u32| (high << 1).wrapping_shl(!by) | low.wrapping_shr(by);
    join(funnel(fill, high), funnel(high, low))
}

/// A search that finds nothing gives -1.
#[inline(always)]
fn found(position: u32) -> u32 {
    if position < 32 {
        position
    } else {
        u32::MAX
    }
}

/// Each selector picks one of the eight source bytes, the sign of one of their pairs, or a constant.
#[inline(always)]
fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let mut result = 0;
    for shift in [0, 8, 16, 24] {
        let selector = (selectors >> shift) & 0xff;
        let byte = match selector {
            0..=7 => (if selector < 4 { low } else { high }).wrapping_shr(8 * selector),
            8..=11 => ((if selector < 10 { low } else { high }) >> (15 + 16 * (selector & 1)) & 1)
                .wrapping_neg(),
            12 => 0,
            _ => 0xff,
        };
        result |= (byte & 0xff) << shift;
    }
    result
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
