//! Two 16-bit values in a register, mixed precision, and dot products.

use super::floats::{fused, nearest_f16};
use super::{those, Tables};
use crate::expression::{exact, within};
use crate::sample::Pair;
use crate::target::Target;
use half::f16;

fn halves(a: u32, b: u32, each: fn(u16, u16) -> u16) -> u32 {
    u32::from(each(a as u16, b as u16))
        | (u32::from(each((a >> 16) as u16, (b >> 16) as u16)) << 16)
}

pub fn checks() -> Tables {
    vec![
        exact::<Pair, Pair>(&[
            ("a + b", |a, b, _| [a[0] + b[0], a[1] + b[1]]),
            ("a.yx * -b.xx", |a, b, _| [a[1] * -b[0], a[0] * -b[0]]),
            ("a * (f16)2", |a, _, _| a.map(|a| a + a)),
            ("a + f16x2{0, 1}", |a, _, _| {
                [a[0] + f16::ZERO, a[1] + f16::ONE]
            }),
            ("__builtin_elementwise_fma(a, b, -c)", |a, b, c| {
                [0, 1].map(|half| fused(a[half], b[half], -c[half]))
            }),
            ("f16x2{(f16)(a.y - b.x), (f16)(a.x * c.y)}", |a, b, c| {
                [a[1] - b[0], a[0] * c[1]]
            }),
            (
                "f16x2{c.x, (f16)__builtin_fmaf16(a.y, b.x, c.y)}",
                |a, b, c| [c[0], fused(a[1], b[0], c[1])],
            ),
        ]),
        within::<Pair, Pair>(
            1,
            &[
                ("__builtin_elementwise_max(a, b)", |a, b, _| {
                    [0, 1].map(|half| f16::from_f32(a[half].to_f32().max(b[half].to_f32())))
                }),
                (
                    "f16x2{(f16)fmaf(a.x, b.y, c.x), (f16)fmaf(a.y, b.x, 1)}",
                    |a, b, c| [fused(a[0], b[1], c[0]), fused(a[1], b[0], f16::ONE)],
                ),
            ],
        ),
        // gfx90a and later have instructions for two `f32`.
        exact::<f32, f32>(&[
            ("[](f32x2 v) { return v.x - v.y; }(f32x2{a, b} * f32x2{c, a} + f32x2{1, 0})", |a, b, c| (a * c + 1.0) - (b * a + 0.0)),
            ("[](f32x2 v) { return v.x / v.y; }(__builtin_elementwise_fma(f32x2{b, a}, -f32x2{c, c}, f32x2{a, b}))", |a, b, c| b.mul_add(-c, a) / a.mul_add(-c, b)),
        ]),
        exact::<Pair, f32>(&[
            ("fmaf(a.y, -(f32)b.x, c.x)", |a, b, c| {
                a[1].to_f32().mul_add(-b[0].to_f32(), c[0].to_f32())
            }),
            ("fmaf(a.x, 0.1f, fabsf(b.y))", |a, b, _| {
                a[0].to_f32().mul_add(0.1, b[1].to_f32().abs())
            }),
        ]),
        exact::<u32, u32>(&[
            (
                "as<u32>(as<u16x2>(a) * as<u16x2>(b) + as<u16x2>(a))",
                |a, b, _| halves(a, b, |a, b| a.wrapping_mul(b).wrapping_add(a)),
            ),
            (
                "as<u32>(as<u16x2>(a) - as<u16x2>(b) - (u16)3)",
                |a, b, _| halves(a, b, |a, b| a.wrapping_sub(b).wrapping_sub(3)),
            ),
            (
                "as<u32>(as<i16x2>(a) >> (as<i16x2>(b) & (i16)15))",
                |a, b, _| halves(a, b, |a, b| (a as i16 >> (b & 15)) as u16),
            ),
            (
                "as<u32>(as<u16x2>(a) << (u16)3 ^ as<u16x2>(b) >> (u16)5)",
                |a, b, _| halves(a, b, |a, b| (a << 3) ^ (b >> 5)),
            ),
            (
                "as<u32>(__builtin_elementwise_min(as<i16x2>(a), as<i16x2>(b)))",
                |a, b, _| halves(a, b, |a, b| (a as i16).min(b as i16) as u16),
            ),
            (
                "as<u32>(__builtin_elementwise_add_sat(as<i16x2>(a), as<i16x2>(b)))",
                |a, b, _| halves(a, b, |a, b| (a as i16).saturating_add(b as i16) as u16),
            ),
            (
                "as<u32>(__builtin_elementwise_sub_sat(as<u16x2>(a), as<u16x2>(b)))",
                |a, b, _| halves(a, b, u16::saturating_sub),
            ),
        ]),
    ]
}

/// The sum of the products of the bytes, each of which `widen` reads.
fn byte_products(a: i32, b: i32, widen: fn(u8) -> i32) -> i32 {
    a.to_le_bytes()
        .into_iter()
        .zip(b.to_le_bytes())
        .map(|(a, b)| widen(a) * widen(b))
        .sum()
}

pub fn dot_products(target: &Target) -> Tables {
    let is_early = target.is("gfx906 gfx908 gfx90a gfx94 gfx103");
    let is_late = target.major >= 11;
    those([
        (
            is_early || is_late,
            within::<Pair, f32>(
                1,
                &[("__builtin_amdgcn_fdot2(a, b, c.x, false)", |a, b, c| {
                    let [a, b] = [a, b].map(|pair| pair.map(f16::to_f64));
                    (c[0].to_f64() + a[0] * b[0] + a[1] * b[1]) as f32
                })],
            ),
        ),
        (
            is_early || is_late,
            exact::<i32, i32>(&[
                ("__builtin_amdgcn_udot4(a, b, c, false)", |a, b, c| {
                    c.wrapping_add(byte_products(a, b, i32::from))
                }),
                ("__builtin_amdgcn_udot8(a, b, 0, false)", |a, b, _| {
                    byte_products(a, b, |byte| (byte % 16).into())
                        + byte_products(a, b, |byte| (byte / 16).into())
                }),
            ]),
        ),
        (
            is_early,
            exact::<i32, i32>(&[
                ("__builtin_amdgcn_sdot4(a, b, c, false)", |a, b, c| {
                    c.wrapping_add(byte_products(a, b, |byte| (byte as i8).into()))
                }),
                ("__builtin_amdgcn_sdot4(a, b, c, true)", |a, b, c| {
                    c.saturating_add(byte_products(a, b, |byte| (byte as i8).into()))
                }),
                (
                    "__builtin_amdgcn_sdot2(as<i16x2>(a), as<i16x2>(b), c, false)",
                    |a, b, c| {
                        c.wrapping_add(i32::from(a as i16) * i32::from(b as i16))
                            .wrapping_add((a >> 16) * (b >> 16))
                    },
                ),
                (
                    "__builtin_amdgcn_udot2(as<u16x2>(a).yx, u16x2{2, 2}, 0, false)",
                    |a, _, _| 2 * (i32::from(a as u16) + i32::from((a >> 16) as u16)),
                ),
            ]),
        ),
        (
            is_late,
            exact::<i32, i32>(&[(
                "__builtin_amdgcn_sudot4(true, a, false, b, c, true)",
                |a, b, c| {
                    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
                    c.saturating_add(pairs.map(|(a, b)| i32::from(a as i8) * i32::from(b)).sum())
                },
            )]),
        ),
        (
            is_late,
            exact::<Pair, f16>(&[(
                "__builtin_amdgcn_fdot2_f16_f16(a, f16x2{2, 0}, c.y)",
                |a, _, c| nearest_f16(2.0 * a[0].to_f64() + c[1].to_f64() + 0.0 * a[1].to_f64()),
            )]),
        ),
    ])
}
