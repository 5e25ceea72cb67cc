//! Float arithmetic in `f16`, `f32` and `f64`.
//!
//! Most rows compute in `f64` and round to the instruction's format, which for one basic operation
//! gives the correctly rounded result. Where hardware approximates, the model is as exact as the
//! host's maths library.

use super::operation::{Denormals, Operation};
use super::Format::{self, F16, F32, F64, I16, I32};
use std::f64::consts::TAU;

extern "C" {
    /// `value` times two to the power of `exponent`, rounded once.
    #[link_name = "ldexp"]
    fn c_ldexp(value: f64, exponent: i32) -> f64;
}

pub fn ldexp(value: f64, exponent: i32) -> f64 {
    // SAFETY: the function is defined for all arguments.
    unsafe { c_ldexp(value, exponent) }
}

pub fn operation(name: &str, format: Format) -> Option<Operation> {
    if !format.is_float() {
        return None;
    }
    let operation = single(name).filter(|_| format == F32).map(|row| {
        let float = |bits: u64| f32::from_bits(bits as u32);
        Operation::uniform(F32, move |a, b, c| {
            row(float(a), float(b), float(c)).to_bits().into()
        })
    });
    let operation = operation
        .or_else(|| general(name, format))
        .or_else(|| on_bits(name, format))?;
    let flushes = match name {
        "mad" | "mac" | "madak" | "madmk" | "mad_legacy" => true,
        "rcp" | "rcp_iflag" | "rsq" | "sqrt" | "exp" | "log" => format == F32,
        _ => false,
    };
    Some(Operation {
        accumulates: matches!(name, "mac" | "fmac"),
        denormals: if flushes {
            Denormals::Flushed
        } else {
            Denormals::ByMode
        },
        ..operation
    })
}

/// The commonest `f32` operations, which are quicker this way, and those that `f64` would round twice.
fn single(name: &str) -> Option<fn(f32, f32, f32) -> f32> {
    fn flush(value: f32) -> f32 {
        f32::from_bits(F32.flush(value.to_bits().into()) as u32)
    }
    Some(match name {
        "add" => |a, b, _| a + b,
        "sub" => |a, b, _| a - b,
        "mul" => |a, b, _| a * b,
        "fma" | "fmac" => f32::mul_add,
        "mad" | "mac" | "madak" | "madmk" => |a, b, c| flush(a * b) + c,
        "mul_legacy" => |a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b },
        "mad_legacy" => |a, b, c| {
            if a == 0.0 || b == 0.0 {
                c + 0.0
            } else {
                flush(a * b) + c
            }
        },
        _ => return None,
    })
}

fn general(name: &str, format: Format) -> Option<Operation> {
    let row: fn(f64, f64, f64) -> f64 = match name {
        "add" => |a, b, _| a + b,
        "sub" => |a, b, _| a - b,
        "subrev" => |a, b, _| b - a,
        "mul" => |a, b, _| a * b,
        "fma" | "fmac" => f64::mul_add,
        "mad" | "mac" | "madak" | "madmk" if format == F16 => {
            |a, b, c| F16.decode(F16.flush(F16.encode(a * b))) + c
        }
        "floor" => |a, _, _| a.floor(),
        "ceil" => |a, _, _| a.ceil(),
        "trunc" => |a, _, _| a.trunc(),
        "rndne" => |a, _, _| a.round_ties_even(),
        "frexp_mant" => |a, _, _| ldexp(a, -binary_exponent(a)),
        "rcp" | "rcp_iflag" => |a, _, _| a.recip(),
        "rsq" => |a, _, _| a.sqrt().recip(),
        "sqrt" => |a, _, _| a.sqrt(),
        "exp" => |a, _, _| a.exp2(),
        "log" => |a, _, _| a.log2(),
        // The argument counts full turns.
        "sin" => |a, _, _| if a == 0.0 { a } else { sine(a % 1.0) },
        "cos" => |a, _, _| sine(0.25 - (a % 1.0).abs()),
        _ => return None,
    };
    Some(Operation::uniform(format, move |a, b, c| {
        format.encode(row(format.decode(a), format.decode(b), format.decode(c)))
    }))
}

/// The operations that need to know their format, or to tell the two kinds of NaN apart.
fn on_bits(name: &str, format: Format) -> Option<Operation> {
    let exponent = if format == F16 { I16 } else { I32 };
    let row: fn(Format, u64, u64, u64) -> u64 = match name {
        "min" => |format, a, b, _| min(format, a, b),
        "max" => |format, a, b, _| max(format, a, b),
        "min3" => |format, a, b, c| min(format, min(format, a, b), c),
        "max3" => |format, a, b, c| max(format, max(format, a, b), c),
        "med3" => |format, a, b, c| {
            if [a, b, c].iter().any(|&bits| format.decode(bits).is_nan()) {
                return min(format, min(format, a, b), c);
            }
            max(format, min(format, a, b), min(format, max(format, a, b), c))
        },
        // The result stays below one, even where it would round to it.
        "fract" => |format, a, _, _| {
            let (value, one) = (format.decode(a), format.encode(1.0));
            let fraction = format.encode(value - value.floor());
            fraction - u64::from(fraction == one)
        },
        "ldexp" => {
            let lane =
                move |a, b, _| format.encode(ldexp(format.decode(a), exponent.integer(b) as i32));
            return Some(Operation::new([format, exponent, exponent], format, lane));
        }
        "frexp_exp_i32" | "frexp_exp_i16" => {
            let lane = move |a, _, _| binary_exponent(format.decode(a)) as u64;
            return Some(Operation::new([format; 3], exponent, lane));
        }
        _ => return None,
    };
    Some(Operation::uniform(format, move |a, b, c| {
        row(format, a, b, c)
    }))
}

fn min(format: Format, a: u64, b: u64) -> u64 {
    choose(format, a, b, std::cmp::Ordering::Less)
}

fn max(format: Format, a: u64, b: u64) -> u64 {
    choose(format, a, b, std::cmp::Ordering::Greater)
}

/// A quiet NaN loses against a number and a signalling one wins, as in IEEE mode. -0 is below +0.
fn choose(format: Format, a: u64, b: u64, wanted: std::cmp::Ordering) -> u64 {
    let (left, right) = (format.decode(a), format.decode(b));
    if !left.is_nan() && !right.is_nan() {
        return if left.total_cmp(&right) == wanted {
            a
        } else {
            b
        };
    }
    match [a, b]
        .into_iter()
        .find(|&bits| format.is_signalling_nan(bits))
    {
        Some(nan) => nan | format.quiet_bit(),
        None if left.is_nan() => b,
        None => a,
    }
}

/// The exponent that C's `frexp` gives, or zero if the value is zero or not finite.
fn binary_exponent(value: f64) -> i32 {
    if value == 0.0 || !value.is_finite() {
        0
    } else if value.is_subnormal() {
        binary_exponent(ldexp(value, 64)) - 64
    } else {
        F64.exponent(value.to_bits()) - 1022
    }
}

/// The sine of less than one turn, which is exactly zero at half a turn.
fn sine(turns: f64) -> f64 {
    let turns = turns - turns.round();
    let mirrored = if turns.abs() > 0.25 {
        0.5f64.copysign(turns) - turns
    } else {
        turns
    };
    (mirrored * TAU).sin()
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{assert_results, lanes};

    #[test]
    fn results() {
        // The square of 1 + 2^-12 needs one bit more than a float has.
        let square_minus_one = |name| format!("v_{name}_f32 v2, 0x3f800800, 0x3f800800, -1.0");
        for (text, result) in [
            ("v_add_f32 v2, 0.5, 2.0", 2.5f32),
            ("v_sub_f32 v2, 0.5, 2.0", -1.5),
            ("v_subrev_f32 v2, 0.5, 2.0", 1.5),
            ("v_min_f32 v2, 0.5, -2.0", -2.0),
            ("v_max_f32 v2, 0.5, -2.0", 0.5),
            ("v_mov_b32 v1, -2.0; v_mul_f32 v2, |v1|, -|v1|", -4.0),
            (
                "v_mov_b32 v2, 1.0; v_fmac_f32 v2, 2.0, 4.0; v_mac_f32 v2, 0.5, 4.0",
                11.0,
            ),
            (&square_minus_one("mad"), 1.0 / 2048.0),
            (&square_minus_one("fma"), 1.0 / 2048.0 + 1.0 / 16_777_216.0),
            ("v_sin_f32 v2, 0.5", 0.0),
            ("v_cos_f32 v2, -0.5", -1.0),
            ("v_fract_f32 v2, 0x80000001", 1.0 - f32::EPSILON / 2.0),
            ("v_mul_legacy_f32 v2, 0, 0x7f800000", 0.0),
        ] {
            assert_eq!(lanes(text, "v2"), [result.to_bits().into(); 4], "{text}");
        }
    }

    #[test]
    fn nans_zeroes_and_denormals() {
        assert_results(&[
            ("v_max_f32 v2, 0x7fc00000, 1.0", 0x3f80_0000),
            ("v_max_f32 v2, 0x7f800001, 1.0", 0x7fc0_0001),
            ("v_min_f16 v2, 0, 0x8000", 0x8000),
            ("v_mad_f32 v2, 1, 1.0, 0", 0),
            ("v_fma_f32 v2, 1, 1.0, 0", 1),
            ("v_rcp_f32 v2, 0x400000", 0x7f80_0000),
            ("v_frexp_exp_i32_f64 v2, 1", -1073i32 as u32 as u64),
            ("v_add_f64 v[2:3], 0x40080000, -1.0", 2f64.to_bits()),
        ]);
    }
}
