//! Conversions between integers and floats of every width.

use super::floats::nearest_f16;
use super::{those, Tables};
use crate::expression::exact;
use crate::target::Target;
use half::{bf16, f16};

pub fn checks() -> Tables {
    vec![
        // Out of range these are undefined in C++, but compile to one instruction,
        // which saturates as Rust does.
        exact::<f32, i32>(&[
            ("a", |a, _, _| a as i32),
            ("floorf(a)", |a, _, _| a.floor() as i32),
        ]),
        exact::<f32, u32>(&[("a", |a, _, _| a as u32)]),
        exact::<f64, i32>(&[("a", |a, _, _| a as i32)]),
        exact::<f64, u32>(&[("a", |a, _, _| a as u32)]),
        exact::<f16, i16>(&[("fabsf(a) < 32000 ? (i16)a : 0", |a, _, _| {
            if a.to_f32().abs() < 32000.0 {
                a.to_f32() as i16
            } else {
                0
            }
        })]),
        exact::<f32, i64>(&[("fabsf(a) < 9e18f ? (i64)a : 0", |a, _, _| {
            if a.abs() < 9e18 {
                a as i64
            } else {
                0
            }
        })]),
        exact::<f64, i64>(&[("fabs(a) < 9e18 ? (i64)a : 0", |a, _, _| {
            if a.abs() < 9e18 {
                a as i64
            } else {
                0
            }
        })]),
        exact::<u32, f32>(&[
            ("a", |a, _, _| a as f32),
            ("(i32)a", |a, _, _| a as i32 as f32),
            (
                "(f32)(u8)a - (f32)(u8)(a >> 8) * (f32)(u8)(a >> 16) + (f32)(a >> 24)",
                |a, _, _| {
                    let [first, second, third, fourth] = a.to_le_bytes().map(f32::from);
                    first - second * third + fourth
                },
            ),
        ]),
        exact::<u64, f32>(&[
            ("a", |a, _, _| a as f32),
            ("(i64)a", |a, _, _| a as i64 as f32),
        ]),
        exact::<u64, f64>(&[
            ("a", |a, _, _| a as f64),
            ("(i64)a", |a, _, _| a as i64 as f64),
        ]),
        exact::<u16, f16>(&[
            ("a", |a, _, _| f16::from_f32(a.into())),
            ("(i16)a", |a, _, _| f16::from_f32((a as i16).into())),
        ]),
        exact::<f16, f32>(&[
            ("a", |a, _, _| a.to_f32()),
            ("-__builtin_fabsf16(a)", |a, _, _| -a.to_f32().abs()),
        ]),
        exact::<f32, f16>(&[
            ("a", |a, _, _| f16::from_f32(a)),
            ("__builtin_amdgcn_cvt_pkrtz(b, a).y", |a, _, _| {
                towards_zero(a)
            }),
        ]),
        exact::<f32, f64>(&[("a", |a, _, _| a.into())]),
        exact::<f64, f32>(&[("a", |a, _, _| a as f32)]),
        exact::<f64, f16>(&[("a", |a, _, _| nearest_f16(a))]),
        exact::<f32, f32>(&[("(f32)(__bf16)a", |a, _, _| bf16::from_f32(a).to_f32())]),
    ]
}

/// An 8-bit float with that many bits of fraction and that bias, if it is below the top exponent.
fn float8_value(byte: u32, fraction_width: u32, bias: i32) -> f32 {
    let (exponent, fraction) = (
        (byte & 0x7f) >> fraction_width,
        byte % (1 << fraction_width),
    );
    let significand = fraction + (u32::from(exponent > 0) << fraction_width);
    significand as f32 * 2f32.powi(exponent.max(1) as i32 - bias - fraction_width as i32)
}

pub fn float8(target: &Target) -> Tables {
    macro_rules! with_bias {
        ($extra:literal) => {
            exact::<u32, f32>(&[
                (
                    "__builtin_amdgcn_cvt_f32_fp8(a & 0x770000, 2)",
                    |a, _, _| float8_value((a >> 16) & 0x77, 3, 7 + $extra),
                ),
                ("__builtin_amdgcn_cvt_f32_bf8(a & 0x7700, 1)", |a, _, _| {
                    float8_value((a >> 8) & 0x77, 2, 15 + $extra)
                }),
                (
                    "__builtin_amdgcn_cvt_pk_f32_fp8(a & 0x77770000, true)[1]",
                    |a, _, _| float8_value((a >> 24) & 0x77, 3, 7 + $extra),
                ),
            ])
        };
    }
    those([
        (target.is("gfx94"), with_bias!(1)),
        (target.is("gfx12"), with_bias!(0)),
        // There and back, into the other half of a register.
        (target.is("gfx94 gfx12"), exact::<u32, u32>(&[(
            "__builtin_amdgcn_cvt_pk_bf8_f32(__builtin_amdgcn_cvt_f32_bf8(a & 0x77, 0), __builtin_amdgcn_cvt_f32_bf8(b & 0xf7 | 1, 0), c, true)",
            |a, b, c| ((((b & 0xf7) | 1) << 8 | (a & 0x77)) << 16) | (c & 0xffff),
        )])),
    ])
}

fn towards_zero(value: f32) -> f16 {
    if !value.is_finite() {
        return f16::from_f32(value);
    }
    let spacing = 2f64.powf(f64::from(value).abs().log2().floor().max(-14.0) - 10.0);
    f16::from_f64(((f64::from(value) / spacing).trunc() * spacing).clamp(-65504.0, 65504.0))
}
