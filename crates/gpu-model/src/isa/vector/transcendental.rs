//! The functions behind the approximate instructions. They are right to about 1e-11, far more than
//! an `f32` holds. Unlike the host's maths library they vectorise, and are the same on every host.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

/// Added to a small integer, it leaves that in the low bits.
const TO_LOW_BITS: f64 = (3u64 << 51) as f64;

/// The series whose `n`th coefficient is `1 / (first + step * n)!`.
const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut coefficients, mut factorial, mut n) = ([0.0; N], 1.0, 0);
    while n <= first + step * (N - 1) {
        if n >= first && (n - first).is_multiple_of(step) {
            coefficients[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
        factorial *= n as f64;
    }
    coefficients
}

#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f64; N], x: f64) -> f64 {
    let mut sum = coefficients[N - 1];
    for index in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[index]);
    }
    sum
}

/// For the exponents of normal numbers.
#[inline(always)]
pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits((exponent.wrapping_add(1023) as u64) << 52)
}

#[inline(always)]
pub fn exp2(x: f64) -> f64 {
    let x = x.clamp(-200.0, 200.0);
    let whole = x.round_ties_even();
    let series = polynomial(const { inverse_factorials::<10>(0, 1) }, (x - whole) * LN_2);
    series * power_of_two((whole + TO_LOW_BITS).to_bits() as i64)
}

/// For a value that came from a narrower format, and so is no denormal.
#[inline(always)]
pub fn log2(x: f64) -> f64 {
    const INVERSE_ODDS: [f64; 7] = [
        1.0,
        1.0 / 3.0,
        0.2,
        1.0 / 7.0,
        1.0 / 9.0,
        1.0 / 11.0,
        1.0 / 13.0,
    ];
    // The fraction lies between the square roots of one half and of two.
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 32) as i32 >> 20;
    let fraction = f64::from_bits(x.to_bits().wrapping_sub((exponent as u64) << 52));
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let result =
        polynomial(INVERSE_ODDS, ratio * ratio).mul_add(2.0 * LOG2_E * ratio, exponent.into());
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x < 0.0 {
        f64::NAN
    } else if x.is_finite() {
        result
    } else {
        x
    }
}

/// The argument counts full turns, and the result is exactly zero at half a turn.
#[inline(always)]
pub fn sine(turns: f64) -> f64 {
    let part = turns - turns.round_ties_even();
    let mirrored = if part.abs() > 0.25 {
        0.5f64.copysign(part) - part
    } else {
        part
    };
    let angle = if turns == 0.0 { turns } else { mirrored * TAU };
    angle * polynomial(const { inverse_factorials::<8>(1, 2) }, -angle * angle)
}

#[inline(always)]
pub fn cosine(turns: f64) -> f64 {
    sine(0.25 - (turns - turns.round_ties_even()).abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_hosts_maths_library() {
        let mut rng = fastrand::Rng::with_seed(13);
        for _ in 0..20_000 {
            let any = f64::from(f32::from_bits(rng.u32(1..0x7f80_0000)));
            let small = f64::from(rng.f32() * 300.0 - 150.0);
            for (found, expected, scale) in [
                (exp2(small), small.exp2(), small.exp2()),
                (log2(any), any.log2(), any.log2().abs()),
                (sine(small), (small * TAU).sin(), 1.0),
                (cosine(small), (small * TAU).cos(), 1.0),
            ] {
                assert!(
                    (found - expected).abs() <= 2e-11 * scale,
                    "{small} or {any}"
                );
            }
        }
        assert_eq!([exp2(-3.0), log2(8.0), log2(1.0)], [0.125, 3.0, 0.0]);
    }
}
