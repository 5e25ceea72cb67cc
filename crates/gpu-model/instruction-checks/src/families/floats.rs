//! The float operations whose results IEEE 754 fixes to the last bit.

use super::{those, Tables};
use crate::expression::{exact, on_both_units, within};
use crate::target::Target;
use half::f16;
use std::num::FpCategory;

/// The same rows for `f32` and `f64`. HIP overloads the functions.
macro_rules! basic {
    ($float:ty) => {
        [
            exact::<$float, $float>(&[
                ("a + b", |a, b, _| a + b),
                ("a * b - c", |a, b, c| a * b - c),
                ("-fabs(a) * b + -c", |a, b, c| -a.abs() * b + -c),
                ("fma(a, b, c)", <$float>::mul_add),
                ("fma(a, T(10), T(0.5))", |a, _, _| a.mul_add(10.0, 0.5)),
                ("a / b", |a, b, _| a / b),
                ("1 / a", |a, _, _| 1.0 / a),
                // Quotients near the smallest denormal, many of them halfway between two.
                (
                    "as<T>(as<u64>(a) & 0xffff) / (1 + as<u64>(b) % 16)",
                    |a, b, _| {
                        <$float>::from_bits(a.to_bits() & 0xffff) / (1 + b.to_bits() % 16) as $float
                    },
                ),
                ("sqrt(a)", |a, _, _| a.sqrt()),
                ("fmod(a, b)", |a, b, _| a % b),
                ("floor(a)", |a, _, _| a.floor()),
                ("ceil(a)", |a, _, _| a.ceil()),
                ("trunc(a)", |a, _, _| a.trunc()),
                ("rint(a)", |a, _, _| a.round_ties_even()),
                ("round(a)", |a, _, _| a.round()),
                ("copysign(a, b)", |a, b, _| a.copysign(b)),
                ("ldexp(a, as<i8>(b) / 2)", |a, b, _| {
                    a * <$float>::powi(2.0, (b.to_bits() as i8 / 2).into())
                }),
                (
                    "split_and_join(a)",
                    |a, _, _| if a.is_finite() { a } else { 7.0 },
                ),
            ]),
            // These may give either zero, and the two count as one unit in the last place apart.
            within::<$float, $float>(
                1,
                &[
                    ("fmin(a, b)", |a, b, _| a.min(b)),
                    ("fmax(fmax(a, b), c)", |a, b, c| a.max(b).max(c)),
                    ("fmin(fmax(a * b, T(0)), T(1))", |a, b, _| {
                        (a * b).max(0.0).clamp(0.0, 1.0)
                    }),
                    ("fmin(fmax(a + b, T(2)), T(4))", |a, b, _| {
                        (a + b).max(2.0).clamp(2.0, 4.0)
                    }),
                ],
            ),
            exact::<$float, u32>(&[
                ("relations(a, b)", |a, b, _| relations(a, b)),
                ("classes(a)", |a, _, _| {
                    class(a.classify(), a.is_sign_negative())
                }),
            ]),
        ]
    };
}

fn relations<T: PartialOrd>(a: T, b: T) -> u32 {
    let (greater, at_least) = (a > b, a >= b);
    let holds = [
        a < b,
        a <= b,
        a == b,
        a != b,
        !greater,
        !at_least,
        a.partial_cmp(&b).is_none(),
    ];
    holds
        .iter()
        .enumerate()
        .map(|(bit, &holds)| u32::from(holds) << bit)
        .sum()
}

fn class(category: FpCategory, is_negative: bool) -> u32 {
    let kind = match category {
        FpCategory::Nan => return 1,
        FpCategory::Infinite => 2,
        FpCategory::Normal => 4,
        FpCategory::Subnormal => 8,
        FpCategory::Zero => 0,
    };
    kind | (u32::from(is_negative) << 4)
}

/// The `f16` that is nearest, found by comparing distances rather than by handling bits.
pub fn nearest_f16(value: f64) -> f16 {
    let guess = f16::from_f64(value);
    if !guess.is_finite() {
        return if value.abs() < 65520.0 {
            f16::MAX.copysign(guess)
        } else {
            guess
        };
    }
    let neighbours = [guess.to_bits().wrapping_sub(1), guess.to_bits() + 1].map(f16::from_bits);
    let distance = |candidate: f16| (candidate.to_f64() - value).abs();
    neighbours
        .into_iter()
        .find(|&other| distance(other) < distance(guess))
        .unwrap_or(guess)
}

pub fn fused(a: f16, b: f16, c: f16) -> f16 {
    nearest_f16(a.to_f64().mul_add(b.to_f64(), c.to_f64()))
}

pub fn on_the_scalar_unit(target: &Target) -> Tables {
    let has_it = target.is("gfx115 gfx12");
    those([
        (
            has_it,
            on_both_units::<f32, f32>(&[
                ("(a + b) * c - floorf(a)", |a, b, c| (a + b) * c - a.floor()),
                ("fmaf(fmaf(a, b, c), 10, a)", |a, b, c| {
                    a.mul_add(b, c).mul_add(10.0, a)
                }),
                ("a < b ? (f32)(f16)c : (f32)as<i32>(c)", |a, b, c| {
                    if a < b {
                        f16::from_f32(c).to_f32()
                    } else {
                        c.to_bits() as i32 as f32
                    }
                }),
                ("sqrtf(a)", |a, _, _| a.sqrt()),
            ]),
        ),
        (
            has_it,
            on_both_units::<f16, f16>(&[("a >= b ? (f16)(a * b) + c : c", |a, b, c| {
                if a >= b {
                    a * b + c
                } else {
                    c
                }
            })]),
        ),
    ])
}

pub fn checks() -> Tables {
    let half = [
        exact::<f16, f16>(&[
            ("a + b", |a, b, _| a + b),
            ("(f16)(a * b) - c", |a, b, c| a * b - c),
            ("a * (f16)0.5 + (f16)3", |a, _, _| {
                a * f16::from_f32(0.5) + f16::from_f32(3.0)
            }),
            ("__builtin_fmaf16(a, -b, c)", |a, b, c| fused(a, -b, c)),
            ("__builtin_floorf16(a)", |a, _, _| {
                f16::from_f32(a.to_f32().floor())
            }),
            ("__builtin_rintf16(a)", |a, _, _| {
                f16::from_f32(a.to_f32().round_ties_even())
            }),
            ("__builtin_sqrtf16(a)", |a, _, _| {
                nearest_f16(a.to_f64().sqrt())
            }),
            ("__builtin_ldexpf16(a, as<i16>(b) % 40)", |a, b, _| {
                nearest_f16(a.to_f64() * 2f64.powi((b.to_bits() as i16 % 40).into()))
            }),
        ]),
        within::<f16, f16>(
            1,
            &[
                ("a / b", |a, b, _| a / b),
                (
                    "__builtin_fminf16(__builtin_fmaxf16(a, b), c)",
                    |a, b, c| f16::from_f32(a.to_f32().max(b.to_f32()).min(c.to_f32())),
                ),
                ("__builtin_exp2f16(a)", |a, _, _| {
                    nearest_f16(a.to_f64().exp2())
                }),
                ("__builtin_log2f16(a)", |a, _, _| {
                    nearest_f16(a.to_f64().log2())
                }),
            ],
        ),
        exact::<f16, u32>(&[
            ("relations(a, b)", |a, b, _| relations(a, b)),
            ("classes(a)", |a, _, _| {
                class(a.classify(), a.is_sign_negative())
            }),
        ]),
    ];
    [basic!(f32), basic!(f64), half]
        .into_iter()
        .flatten()
        .collect()
}
