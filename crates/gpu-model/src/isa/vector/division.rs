//! The steps from which compilers build a correctly rounded division, and the argument reduction
//! of `f64` trigonometry.
//!
//! `div_scale` moves the numerator or the denominator away from the ends of the range, Newton
//! steps refine the quotient, `div_fmas` does the last one and undoes the scaling, and `div_fixup`
//! handles zeroes, infinities and NaNs.

use super::float::ldexp;
use super::operation::{Denormals, MaskInput, Operation};
use super::Format::{self, F32, F64, U32};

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
    Some(match name {
        "div_scale" => Operation {
            writes_mask: true,
            ..Operation::with_bits([format; 3], Some(format), move |a, b, c, _| {
                scale(format, a, b, c)
            })
        },
        "div_fmas" => Operation {
            mask_input: MaskInput::Vcc,
            denormals: Denormals::Kept,
            ..Operation::with_bits([format; 3], Some(format), move |a, b, c, is_scaled| {
                (last_step(format, [a, b, c], is_scaled), false)
            })
        },
        "div_fixup" => Operation::uniform(format, move |a, b, c| fix_up(format, a, b, c)),
        "trig_preop" => {
            Operation::new([F64, U32, U32], F64, |a, b, _| segment_of_two_over_pi(a, b))
        }
        _ => return None,
    })
}

/// The power of two by which operands are scaled.
fn step(format: Format) -> i32 {
    if format == F32 {
        64
    } else {
        128
    }
}

/// Scales `value`, which is one of the other two. Also tells whether the quotient changes.
fn scale(format: Format, value: u64, denominator: u64, numerator: u64) -> (u64, bool) {
    let spread = format.exponent(numerator) - format.exponent(denominator);
    let is_tiny = format.exponent(numerator) <= if format == F32 { 23 } else { 53 };
    let [value, denominator, numerator] =
        [value, denominator, numerator].map(|bits| format.decode(bits));
    if numerator == 0.0 || denominator == 0.0 {
        return (format.encode(f64::NAN), false);
    }
    let is_denormal = |value: f64| value.abs() < format.smallest_normal();
    // The steps for the denominator and for the numerator.
    let (below, above) = match (
        is_denormal(denominator.recip()),
        is_denormal(numerator / denominator),
    ) {
        _ if spread >= if format == F32 { 96 } else { 768 } => (1, 0),
        _ if is_denormal(denominator) => (1, 1),
        (true, true) => (-1, 0),
        (true, false) => (-1, -1),
        (false, true) => (0, 1),
        _ if is_tiny => (1, 1),
        _ => (0, 0),
    };
    let steps = if value == denominator { below } else { above };
    (
        format.encode(ldexp(value, steps * step(format))),
        below != above,
    )
}

/// A fused multiply-add whose result is scaled back before it is rounded.
fn last_step(format: Format, sources: [u64; 3], is_scaled: bool) -> u64 {
    let [a, b, quotient] = sources.map(|bits| format.decode(bits));
    if !is_scaled && format == F32 {
        return (a as f32)
            .mul_add(b as f32, quotient as f32)
            .to_bits()
            .into();
    }
    let sum = a.mul_add(b, quotient);
    let exponent = i32::from(is_scaled)
        * if quotient.abs() >= 2.0 {
            step(format)
        } else {
            -step(format)
        };
    let result = format.encode(ldexp(sum, exponent));
    // If the sum is halfway between two denormals, what its own rounding lost decides.
    let excess = sum - ldexp(format.decode(result), -exponent);
    let is_tie = exponent < 0 && 2.0 * excess.abs() == ldexp(format.decode(1), -exponent);
    let lost = a.mul_add(b, quotient - sum);
    if is_tie && lost != 0.0 {
        return format.encode(ldexp(sum + excess.copysign(lost), exponent));
    }
    result
}

fn fix_up(format: Format, quotient: u64, denominator: u64, numerator: u64) -> u64 {
    let spread = format.exponent(numerator) - format.exponent(denominator);
    let underflows = spread < if format == F64 { -1075 } else { -150 };
    let [quotient, denominator, numerator] =
        [quotient, denominator, numerator].map(|bits| format.decode(bits));
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    if is_special(numerator) || is_special(denominator) {
        return format.encode(numerator / denominator);
    }
    let magnitude = if underflows {
        0.0
    } else if quotient.is_finite() {
        quotient.abs()
    } else {
        f64::INFINITY
    };
    format.encode(magnitude * numerator.signum() * denominator.signum())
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
