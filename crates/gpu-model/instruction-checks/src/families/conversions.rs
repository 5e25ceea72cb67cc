//! Conversions between integers and floats of every width.

use super::floats::nearest_f16;
use super::Tables;
use crate::expression::exact;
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

fn towards_zero(value: f32) -> f16 {
    if !value.is_finite() {
        return f16::from_f32(value);
    }
    let spacing = 2f64.powf(f64::from(value).abs().log2().floor().max(-14.0) - 10.0);
    f16::from_f64(((f64::from(value) / spacing).trunc() * spacing).clamp(-65504.0, 65504.0))
}
