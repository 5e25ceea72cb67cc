//! The steps from which compilers build a correctly rounded division, and the argument reduction
//! of `f64` trigonometry.
//!
//! `div_scale` moves the numerator or the denominator away from the ends of the range, Newton
//! steps refine the quotient, `div_fmas` does the last one and undoes the scaling, and `div_fixup`
//! handles zeroes, infinities and NaNs.

use super::float::ldexp;
use super::format::Format::{self, F16, F32, F64, U32};
use super::format::Typed;
use super::operation::{MaskInput, Operation};
use super::transcendental::power_of_two;

/// The first bits of 2/π after the binary point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

pub fn operation(name: &str, format: Format) -> Option<Operation> {
    match (name, format) {
        ("trig_preop", F64) => Some(Operation::new([F64, U32, U32], F64, |a, b, _| {
            segment_of_two_over_pi(a, b)
        })),
        ("div_fixup", F16) => Some(Operation::new([F16; 3], F16, |a, b, c| {
            fix_up(F16, a, b, c)
        })),
        (_, F32) => typed::<f32>(name),
        (_, F64) => typed::<f64>(name),
        _ => None,
    }
}

fn typed<T: Typed>(name: &str) -> Option<Operation> {
    let sources = [T::FORMAT; 3];
    Some(match name {
        "div_scale" => Operation::dense_with_bits::<(T, bool)>(
            sources,
            #[inline(always)]
            |a, b, c, _| scale(T::FORMAT, a, b, c),
        ),
        "div_fmas" => Operation {
            mask_input: MaskInput::Vcc,
            follows_mode: false,
            ..Operation::dense_with_bits::<T>(
                sources,
                #[inline(always)]
                |a, b, c, is_scaled| (last_step(T::FORMAT, [a, b, c], is_scaled), false),
            )
        },
        "div_fixup" => Operation::dense::<T>(
            sources,
            #[inline(always)]
            |a, b, c| fix_up(T::FORMAT, a, b, c),
        ),
        _ => return None,
    })
}

/// `Format::decode` on each, without a call that would keep a loop from being vectorised.
#[inline(always)]
fn decoded(format: Format, [a, b, c]: [u64; 3]) -> [f64; 3] {
    [format.decode(a), format.decode(b), format.decode(c)]
}

/// The power of two by which operands are scaled.
#[inline(always)]
fn step(format: Format) -> f64 {
    power_of_two(if format == F32 { 64 } else { 128 })
}

/// Scales `value`, which is one of the other two. Also tells whether the quotient changes.
#[inline(always)]
fn scale(format: Format, value: u64, denominator: u64, numerator: u64) -> (u64, bool) {
    let spread = format.exponent(numerator) - format.exponent(denominator);
    let is_tiny = format.exponent(numerator) <= if format == F32 { 23 } else { 53 };
    let [value, denominator, numerator] = decoded(format, [value, denominator, numerator]);
    let (up, down, smallest) = (step(format), step(format).recip(), format.smallest_normal());
    let inverse_is_denormal = denominator.abs() > smallest.recip();
    let quotient_is_denormal = (numerator / denominator).abs() < smallest;
    // The factors for the denominator and for the numerator.
    let (below, above) = if spread >= if format == F32 { 96 } else { 768 } {
        (up, 1.0)
    } else if denominator.abs() < smallest {
        (up, up)
    } else if inverse_is_denormal {
        (down, if quotient_is_denormal { 1.0 } else { down })
    } else if quotient_is_denormal {
        (1.0, up)
    } else if is_tiny {
        (up, up)
    } else {
        (1.0, 1.0)
    };
    let has_zero = (numerator == 0.0) | (denominator == 0.0);
    let scaled = value * if value == denominator { below } else { above };
    (
        format.encode(if has_zero { f64::NAN } else { scaled }),
        !has_zero & (below != above),
    )
}

/// A fused multiply-add whose result is scaled back before it is rounded.
#[inline(always)]
fn last_step(format: Format, sources: [u64; 3], is_scaled: bool) -> u64 {
    let [a, b, quotient] = decoded(format, sources);
    if !is_scaled {
        return match format {
            F32 => (a as f32)
                .mul_add(b as f32, quotient as f32)
                .to_bits()
                .into(),
            _ => a.mul_add(b, quotient).to_bits(),
        };
    }
    let (sum, grows) = (a.mul_add(b, quotient), quotient.abs() >= 2.0);
    let (up, down) = (step(format), step(format).recip());
    // If the sum is halfway between two results, what its own rounding lost decides.
    let factor = if grows { up } else { down };
    let excess = sum - format.decode(format.encode(sum * factor)) * factor.recip();
    let lost = a.mul_add(b, quotient - sum);
    let other = sum + excess;
    let is_result = format.decode(format.encode(other * factor)) * factor.recip() == other;
    let is_tie = is_result & other.is_finite() & (lost != 0.0);
    format.encode(
        if is_tie {
            sum + excess.copysign(lost)
        } else {
            sum
        } * factor,
    )
}

#[inline(always)]
fn fix_up(format: Format, quotient: u64, denominator: u64, numerator: u64) -> u64 {
    let spread = format.exponent(numerator) - format.exponent(denominator);
    let underflows = spread < if format == F64 { -1075 } else { -150 };
    let [quotient, denominator, numerator] = decoded(format, [quotient, denominator, numerator]);
    let is_special = |value: f64| (value == 0.0) | !value.is_finite();
    let plain = numerator / denominator;
    let magnitude = if underflows {
        0.0
    } else if quotient.is_finite() {
        quotient
    } else {
        f64::INFINITY
    };
    if is_special(numerator) | is_special(denominator) {
        format.encode(plain)
    } else {
        format.encode(magnitude.copysign(plain))
    }
}

/// 53 bits of 2/π, from where they start to matter for the fraction of `angle` times it.
fn segment_of_two_over_pi(angle: u64, segment: u64) -> u64 {
    let exponent = F64.exponent(angle);
    let skipped = 53 * (segment % 32) as i32 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(*TWO_OVER_PI.get(index as usize).unwrap_or(&0));
    let window = (word(skipped / 64) << 64) | word(skipped / 64 + 1);
    let bits = (window << (skipped % 64)) >> (128 - 53);
    let rescue = if exponent >= 1968 { 128 } else { 0 };
    ldexp(bits as f64, rescue - 53 - skipped).to_bits()
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::assert_results;

    #[test]
    fn a_scaled_last_step_is_rounded_once() {
        // The sum is 2 + 2^-23 + 2^-69, which an `f64` would make a tie.
        let step = "s_mov_b64 vcc, -1; v_div_fmas_f32 v2, 0xb3fffffe, 0x3f800001, 0x40000001";
        assert_results(&[(step, 0x6000_0001)]);
    }
}
