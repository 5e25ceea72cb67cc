//! Integer arithmetic. Results are exact in 64 bits, so that `clamp` can saturate them.

use super::format::Format::{self, I16, I32, I64, U16, U32, U64};
use super::format::Typed;
use super::operation::{MaskInput, Operation, Row};
use crate::isa::lanes::join;

/// The operations that exist for several widths and signs.
pub fn operation(name: &str, format: Format) -> Option<Operation> {
    match format {
        U16 => typed::<u16>(name),
        I16 => typed::<i16>(name),
        U32 => typed::<u32>(name),
        I32 => typed::<i32>(name),
        _ => None,
    }
}

/// `nc` says that an instruction has no carry.
fn typed<T: Typed>(name: &str) -> Option<Operation> {
    let is_short = const { matches!(T::FORMAT, U16 | I16) };
    let rare = |row| rare([T::FORMAT; 3], T::FORMAT, row);
    Some(match name {
        "add" | "add_nc" => common::<T>(|a, b, _| a + b),
        "sub" | "sub_nc" => common::<T>(|a, b, _| a - b),
        "subrev" | "subrev_nc" => common::<T>(|a, b, _| b - a),
        "min" => common::<T>(|a, b, _| a.min(b)),
        "max" => common::<T>(|a, b, _| a.max(b)),
        "min3" => rare(|a, b, c| a.min(b).min(c)),
        "max3" => rare(|a, b, c| a.max(b).max(c)),
        "minmax" => rare(|a, b, c| a.min(b).max(c)),
        "maxmin" => rare(|a, b, c| a.max(b).min(c)),
        "med3" => common::<T>(|a, b, c| c.max(a.min(b)).min(a.max(b))),
        "mul_lo" | "mad" if is_short => common::<T>(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        "lshlrev" if is_short => common::<T>(|by, value, _| value << (by & 15)),
        "lshrrev" | "ashrrev" if is_short => common::<T>(|by, value, _| value >> (by & 15)),
        _ => return None,
    })
}

/// The operations whose sources and results differ in format, or that have a carry.
pub fn irregular(mnemonic: &str) -> Option<Operation> {
    Some(match mnemonic {
        "mul_u32_u24" | "mad_u32_u24" => common::<u32>(|a, b, c| u24(a) * u24(b) + c),
        "mul_i32_i24" | "mad_i32_i24" => common::<i32>(|a, b, c| i24(a) * i24(b) + c),
        "mul_hi_u32_u24" => common::<u32>(|a, b, _| (u24(a) * u24(b)) >> 32),
        "mul_hi_i32_i24" => common::<i32>(|a, b, _| (i24(a) * i24(b)) >> 32),
        "mad_u32_u16" => rare([U16, U16, U32], U32, |a, b, c| a * b + c),
        "mad_i32_i16" => rare([I16, I16, I32], I32, |a, b, c| a * b + c),
        "sad_u8" => rare([U32; 3], U32, |a, b, c| differences(a, b, 8, false) + c),
        "sad_hi_u8" => rare([U32; 3], U32, |a, b, c| {
            (differences(a, b, 8, false) << 16) + c
        }),
        "msad_u8" => rare([U32; 3], U32, |a, b, c| differences(a, b, 8, true) + c),
        "sad_u16" => rare([U32; 3], U32, |a, b, c| differences(a, b, 16, false) + c),
        "sad_u32" => rare([U32; 3], U32, |a, b, c| (a - b).abs() + c),
        "sat_pk_u8_i16" => rare([U32; 3], U16, |a, _, _| {
            let byte = |index| i64::from(part(a as u32, index, 16, true).clamp(0, 255));
            byte(0) | (byte(1) << 8)
        }),
        "add_co_u32" => add(MaskInput::None),
        "sub_co_u32" => subtract::<false>(MaskInput::None),
        "subrev_co_u32" => subtract::<true>(MaskInput::None),
        "addc_co_u32" | "add_co_ci_u32" => add(MaskInput::LastOperand),
        "subb_co_u32" | "sub_co_ci_u32" => subtract::<false>(MaskInput::LastOperand),
        "subbrev_co_u32" | "subrev_co_ci_u32" => subtract::<true>(MaskInput::LastOperand),
        // The output bit is bit 64 of the exact result.
        "mad_u64_u32" | "mad_co_u64_u32" => {
            Operation::dense_with_bits::<(u64, bool)>([U32, U32, U64], |a, b, c: u64, _| {
                let product = u64::from(a as u32) * u64::from(b as u32);
                let low = (product as u32).wrapping_add(c as u32);
                // The product's high word is never all ones, so it has room for the carry.
                let high = (product >> 32) as u32 + u32::from(low < c as u32);
                let sum = high.wrapping_add((c >> 32) as u32);
                (join(sum, low), sum < high)
            })
        }
        "mad_i64_i32" | "mad_co_i64_i32" => {
            Operation::dense_with_bits::<(i64, bool)>([I32, I32, I64], |a, b, c, _| {
                let (product, c) = (I32.integer(a) * I32.integer(b), c as i64);
                let sum = product.wrapping_add(c);
                (sum as u64, (product & c) | ((product ^ c) & sum) < 0)
            })
        }
        _ => return None,
    })
}

fn common<T: Typed>(row: impl Row<i64>) -> Operation {
    Operation {
        is_exact: true,
        ..Operation::dense::<T>(
            [T::FORMAT; 3],
            #[inline(always)]
            move |a, b, c| {
                row(
                    T::FORMAT.integer(a),
                    T::FORMAT.integer(b),
                    T::FORMAT.integer(c),
                ) as u64
            },
        )
    }
}

fn rare(sources: [Format; 3], result: Format, row: fn(i64, i64, i64) -> i64) -> Operation {
    let [first, second, third] = sources;
    let lane = move |a, b, c| row(first.integer(a), second.integer(b), third.integer(c)) as u64;
    Operation {
        is_exact: true,
        ..Operation::new(sources, result, lane)
    }
}

// These two work out the carry in 32 bits, of which a vector holds twice as many.

fn add(mask_input: MaskInput) -> Operation {
    let lane = |a, b, _, carry: bool| {
        let exact = U32.integer(a) + U32.integer(b) + i64::from(carry);
        let (sum, a) = (exact as u32, a as u32);
        (exact as u64, (sum < a) | (carry & (sum == a)))
    };
    Operation {
        mask_input,
        is_exact: true,
        ..Operation::dense_with_bits::<(u32, bool)>([U32; 3], lane)
    }
}

fn subtract<const REVERSED: bool>(mask_input: MaskInput) -> Operation {
    let lane = |a, b, _, borrow: bool| {
        let (a, b) = if REVERSED {
            (b as u32, a as u32)
        } else {
            (a as u32, b as u32)
        };
        let exact = i64::from(a) - i64::from(b) - i64::from(borrow);
        (exact as u64, (a < b) | (borrow & (a == b)))
    };
    Operation {
        mask_input,
        is_exact: true,
        ..Operation::dense_with_bits::<(u32, bool)>([U32; 3], lane)
    }
}

#[inline(always)]
fn u24(value: i64) -> i64 {
    value & 0xff_ffff
}

#[inline(always)]
fn i24(value: i64) -> i64 {
    ((value << 8) as i32 >> 8).into()
}

/// One of the integers of `width` bits that are packed into a word.
#[inline(always)]
pub fn part(word: u32, index: u32, width: u32, is_signed: bool) -> i32 {
    let top = word << (32 - width * (index + 1));
    if is_signed {
        top as i32 >> (32 - width)
    } else {
        (top >> (32 - width)) as i32
    }
}

/// The sum of the absolute differences between the parts of two words.
fn differences(a: i64, b: i64, width: u32, skips_zeroes_of_b: bool) -> i64 {
    (0..32 / width)
        .map(|index| [a, b].map(|word| part(word as u32, index, width, false)))
        .filter(|&[_, b]| b != 0 || !skips_zeroes_of_b)
        .map(|[a, b]| i64::from(a.abs_diff(b)))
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
