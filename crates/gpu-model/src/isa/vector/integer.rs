//! Integer arithmetic. Results are exact in 64 bits, so that `clamp` can saturate them.

use super::operation::{MaskInput, Operation};
use super::Format::{self, I16, I32, I64, U16, U32, U64};

type Row = fn(i64, i64, i64) -> i64;

/// The operations that exist for several widths and signs.
pub fn operation(name: &str, format: Format) -> Option<Operation> {
    if format.is_float() || format.width() == 64 {
        return None;
    }
    let is_short = format.width() == 16;
    let row: Row = match name {
        "add" => |a, b, _| a + b,
        "sub" => |a, b, _| a - b,
        "subrev" => |a, b, _| b - a,
        "min" => |a, b, _| a.min(b),
        "max" => |a, b, _| a.max(b),
        "min3" => |a, b, c| a.min(b).min(c),
        "max3" => |a, b, c| a.max(b).max(c),
        "med3" => |a, b, c| c.clamp(a.min(b), a.max(b)),
        "mul_lo" | "mad" if is_short => |a, b, c| a * b + c,
        "lshlrev" if is_short => |by, value, _| value << (by & 15),
        "lshrrev" | "ashrrev" if is_short => |by, value, _| value >> (by & 15),
        _ => return None,
    };
    Some(exact([format; 3], format, row))
}

/// The operations whose sources and results differ in format, or that have a carry.
pub fn irregular(mnemonic: &str) -> Option<Operation> {
    let (sources, result, row): (_, _, Row) = match mnemonic {
        "mul_u32_u24" | "mad_u32_u24" => ([U32; 3], U32, |a, b, c| u24(a) * u24(b) + c),
        "mul_i32_i24" | "mad_i32_i24" => ([I32; 3], I32, |a, b, c| i24(a) * i24(b) + c),
        "mul_hi_u32_u24" => ([U32; 3], U32, |a, b, _| (u24(a) * u24(b)) >> 32),
        "mul_hi_i32_i24" => ([I32; 3], I32, |a, b, _| (i24(a) * i24(b)) >> 32),
        "mad_u32_u16" => ([U16, U16, U32], U32, |a, b, c| a * b + c),
        "mad_i32_i16" => ([I16, I16, I32], I32, |a, b, c| a * b + c),
        "sad_u8" => ([U32; 3], U32, |a, b, c| differences(a, b, 8) + c),
        "sad_hi_u8" => ([U32; 3], U32, |a, b, c| (differences(a, b, 8) << 16) + c),
        "sad_u16" => ([U32; 3], U32, |a, b, c| differences(a, b, 16) + c),
        "sad_u32" => ([U32; 3], U32, |a, b, c| differences(a, b, 32) + c),
        "msad_u8" => ([U32; 3], U32, |a, b, c| {
            let pairs = parts(a, 8, false).zip(parts(b, 8, false));
            c + pairs
                .filter(|&(_, b)| b != 0)
                .map(|(a, b)| (a - b).abs())
                .sum::<i64>()
        }),
        _ => return with_carry(mnemonic).or_else(|| wide_multiply(mnemonic)),
    };
    Some(exact(sources, result, row))
}

pub fn exact(sources: [Format; 3], result: Format, row: Row) -> Operation {
    let [first, second, third] = sources;
    let lane = move |a, b, c| row(first.integer(a), second.integer(b), third.integer(c)) as u64;
    Operation {
        is_exact: true,
        ..Operation::new(sources, result, lane)
    }
}

fn with_carry(mnemonic: &str) -> Option<Operation> {
    let ([first, second], mask_input): ([i64; 2], _) = match mnemonic {
        "add_co_u32" => ([1, 1], MaskInput::None),
        "sub_co_u32" => ([1, -1], MaskInput::None),
        "subrev_co_u32" => ([-1, 1], MaskInput::None),
        "addc_co_u32" => ([1, 1], MaskInput::LastOperand),
        "subb_co_u32" => ([1, -1], MaskInput::LastOperand),
        "subbrev_co_u32" => ([-1, 1], MaskInput::LastOperand),
        _ => return None,
    };
    // The carry is subtracted if either source is.
    let lane = move |a, b, _, carry| {
        let exact =
            first * U32.integer(a) + second * U32.integer(b) + first * second * i64::from(carry);
        (exact as u64, exact >> 32 != 0)
    };
    Some(Operation {
        mask_input,
        writes_mask: true,
        is_exact: true,
        ..Operation::with_bits([U32; 3], Some(U32), lane)
    })
}

/// The output bit is bit 64 of the exact result.
fn wide_multiply(mnemonic: &str) -> Option<Operation> {
    let (narrow, wide) = match mnemonic {
        "mad_u64_u32" => (U32, U64),
        "mad_i64_i32" => (I32, I64),
        _ => return None,
    };
    let lane = move |a, b, c: u64, _| {
        let addend = if wide == I64 {
            (c as i64).into()
        } else {
            i128::from(c)
        };
        let exact = i128::from(narrow.integer(a)) * i128::from(narrow.integer(b)) + addend;
        (exact as u64, (exact >> 64) & 1 != 0)
    };
    Some(Operation {
        writes_mask: true,
        ..Operation::with_bits([narrow, narrow, wide], Some(wide), lane)
    })
}

fn u24(value: i64) -> i64 {
    value & 0xff_ffff
}

fn i24(value: i64) -> i64 {
    (value << 40) >> 40
}

/// The integers of `width` bits that are packed into a word.
pub fn parts(word: i64, width: u32, is_signed: bool) -> impl Iterator<Item = i64> {
    (1..=32 / width).map(move |count| {
        let top = word << (64 - count * width);
        if is_signed {
            top >> (64 - width)
        } else {
            (top as u64 >> (64 - width)) as i64
        }
    })
}

/// The sum of the absolute differences between the parts of two words.
fn differences(a: i64, b: i64, width: u32) -> i64 {
    parts(a, width, false)
        .zip(parts(b, width, false))
        .map(|(a, b)| (a - b).abs())
        .sum()
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{assert_results, lanes};

    #[test]
    fn results() {
        assert_results(&[
            ("v_add_u32 v2, -1, 3", 2),
            ("v_sub_u32 v2, 5, 3", 2),
            ("v_subrev_u32 v2, 3, 5", 2),
            ("v_mul_u32_u24 v2, 0x1000002, 3", 6),
            ("v_mad_u32_u24 v2, 2, 0x1000003, 1", 7),
            ("v_mad_i32_i24 v2, 2, 0xffffff, 1", 0xffff_ffff),
            ("v_min_u32 v2, -1, 3", 3),
            ("v_max_u32 v2, -1, 3", 0xffff_ffff),
            ("v_min_i32 v2, -1, 3", 0xffff_ffff),
            ("v_max_i32 v2, -1, 3", 3),
            ("v_med3_i32 v2, 9, -1, 3", 3),
            ("v_ashrrev_i16 v2, 17, 0x8000", 0xc000),
        ]);
    }

    #[test]
    fn carries_pass_from_one_half_to_the_other() {
        let add = "v_add_co_u32 v2, vcc, -2, v0; v_addc_co_u32 v3, vcc, 0, 0, vcc";
        assert_eq!(
            lanes(add, "v[2:3]"),
            [0xffff_fffe, 0xffff_ffff, 1 << 32, (1 << 32) + 1]
        );
        for subtract in [
            "v_sub_co_u32 v2, vcc, 1, v0; v_subb_co_u32 v3, vcc, 0, 0, vcc",
            "v_subrev_co_u32 v2, vcc, v0, 1; v_subbrev_co_u32 v3, vcc, 0, 0, vcc",
        ] {
            assert_eq!(lanes(subtract, "v[2:3]"), [1, 0, u64::MAX, u64::MAX - 1]);
            assert_eq!(lanes(subtract, "vcc")[0], 0b1100);
        }
        let multiply = "v_mad_u64_u32 v[2:3], s[0:1], v0, 2, -4";
        assert_eq!(
            lanes(multiply, "v[2:3]"),
            [u64::MAX - 3, u64::MAX - 1, 0, 2]
        );
        assert_eq!(lanes(multiply, "s[0:1]")[0], 0b1100);
        let signed = lanes("v_mad_i64_i32 v[2:3], s[0:1], v0, -2, 3", "v[2:3]");
        assert_eq!(signed.map(|bits| bits as i64), [3, 1, -1, -3]);
    }
}
