//! Float arithmetic in `f16`, `f32` and `f64`.
//!
//! Most rows compute in `f64` and round to the instruction's format, which for one basic operation
//! gives the correctly rounded result. The compiler narrows them again where that changes nothing.

use super::format::Format::{self, F16, F32, F64, I16, I32};
use super::format::{Half, Typed};
use super::operation::{Operation, Row};
use super::small_floats::{fused_to_odd, nearest_f16, widen_f16};
use super::transcendental::{cosine, exp2, log2, power_of_two, sine};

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
    let operation = match format {
        F16 => half(name)
            .or_else(|| approximate::<Half>(name))
            .or_else(|| typed::<Half>(name)),
        F32 => single(name)
            .or_else(|| approximate::<f32>(name))
            .or_else(|| typed::<f32>(name)),
        F64 => double(name).or_else(|| typed::<f64>(name)),
        _ => return None,
    };
    Some(Operation {
        accumulates: name.starts_with("mac") || name.starts_with("fmac"),
        ..operation.or_else(|| rare(name, format))?
    })
}

fn real<T: Typed>(row: impl Row<f64>) -> Operation {
    Operation::dense::<T>(
        [T::FORMAT; 3],
        #[inline(always)]
        move |a, b, c| {
            let format = T::FORMAT;
            format.encode(row(format.decode(a), format.decode(b), format.decode(c)))
        },
    )
}

/// The rows that are quicker in `f32`, which is wide enough to round them twice.
fn half(name: &str) -> Option<Operation> {
    fn halves(row: impl Row<f32>) -> Operation {
        Operation::dense::<Half>(
            [F16; 3],
            #[inline(always)]
            move |a, b, c| {
                nearest_f16(row(
                    widen_f16(a as u32),
                    widen_f16(b as u32),
                    widen_f16(c as u32),
                ))
                .into()
            },
        )
    }
    Some(match name {
        "add" => halves(|a, b, _| a + b),
        "sub" => halves(|a, b, _| a - b),
        "mul" => halves(|a, b, _| a * b),
        "fma" | "fmac" | "fmaak" | "fmamk" => halves(
            #[inline(always)]
            |a, b, c| fused_to_odd(a, b, c),
        ),
        "mad" | "mac" | "madak" | "madmk" => Operation::new([F16; 3], F16, |a, b, c| {
            let flushed = |bits| F16.decode(F16.flush(bits));
            F16.flush(F16.encode(flushed(F16.encode(flushed(a) * flushed(b))) + flushed(c)))
        }),
        _ => return None,
    })
}

/// The rows that `f64` would round twice. `legacy` and `dx9_zero` make zero times anything zero.
fn single(name: &str) -> Option<Operation> {
    fn singles(row: impl Row<f32>) -> Operation {
        Operation::dense::<f32>(
            [F32; 3],
            #[inline(always)]
            move |a, b, c| {
                let float = |bits: u64| f32::from_bits(bits as u32);
                row(float(a), float(b), float(c)).to_bits().into()
            },
        )
    }
    #[inline(always)]
    fn flush(value: f32) -> f32 {
        f32::from_bits(F32.flush(value.to_bits().into()) as u32)
    }
    #[inline(always)]
    fn unfused(a: f32, b: f32, c: f32) -> f32 {
        flush(flush(flush(a) * flush(b)) + flush(c))
    }
    Some(match name {
        "fma" | "fmac" | "fmaak" | "fmamk" => singles(|a, b, c| a.mul_add(b, c)),
        "mad" | "mac" | "madak" | "madmk" => singles(
            #[inline(always)]
            |a, b, c| unfused(a, b, c),
        ),
        "mul_legacy" | "mul_dx9_zero" => {
            singles(|a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
        "mad_legacy" | "mac_legacy" => singles(|a, b, c| {
            if flush(a) == 0.0 || flush(b) == 0.0 {
                flush(c) + 0.0
            } else {
                unfused(a, b, c)
            }
        }),
        "fma_legacy" | "fmac_legacy" | "fma_dx9_zero" | "fmac_dx9_zero" => singles(|a, b, c| {
            if a == 0.0 || b == 0.0 {
                c
            } else {
                a.mul_add(b, c)
            }
        }),
        _ => return None,
    })
}

fn double(name: &str) -> Option<Operation> {
    Some(match name {
        "fma" | "fmac" => real::<f64>(|a, b, c| a.mul_add(b, c)),
        "rcp" => real::<f64>(|a, _, _| a.recip()),
        "rsq" => real::<f64>(|a, _, _| a.sqrt().recip()),
        "sqrt" => real::<f64>(|a, _, _| a.sqrt()),
        "ldexp" => Operation::new([F64, I32, I32], F64, |a, b, _| {
            ldexp(F64.decode(a), b as i32).to_bits()
        }),
        "frexp_mant" => Operation::new([F64; 3], F64, |a, _, _| {
            ldexp(F64.decode(a), -binary_exponent(F64.decode(a))).to_bits()
        }),
        _ => return None,
    })
}

/// Where hardware approximates, the model is nearly exact. These know no `f32` denormals.
fn approximate<T: Typed>(name: &str) -> Option<Operation> {
    fn flushing<T: Typed>(row: impl Fn(f64) -> f64 + Send + Sync + Copy + 'static) -> Operation {
        Operation::dense::<T>(
            [T::FORMAT; 3],
            #[inline(always)]
            move |a, _, _| match T::FORMAT {
                F32 => F32.flush(F32.encode(row(F32.decode(F32.flush(a))))),
                format => format.encode(row(format.decode(a))),
            },
        )
    }
    Some(match name {
        "rcp" | "rcp_iflag" => flushing::<T>(|a| a.recip()),
        "rsq" => flushing::<T>(|a| a.sqrt().recip()),
        "sqrt" => flushing::<T>(|a| a.sqrt()),
        "exp" => flushing::<T>(
            #[inline(always)]
            |a| exp2(a),
        ),
        "log" => flushing::<T>(
            #[inline(always)]
            |a| log2(a),
        ),
        "sin" => real::<T>(
            #[inline(always)]
            |a, _, _| sine(a),
        ),
        "cos" => real::<T>(
            #[inline(always)]
            |a, _, _| cosine(a),
        ),
        _ => return None,
    })
}

fn typed<T: Typed>(name: &str) -> Option<Operation> {
    let (sources, exponent) = ([T::FORMAT; 3], if T::FORMAT == F16 { I16 } else { I32 });
    Some(match name {
        "add" => real::<T>(|a, b, _| a + b),
        "sub" => real::<T>(|a, b, _| a - b),
        "subrev" => real::<T>(|a, b, _| b - a),
        "mul" => real::<T>(|a, b, _| a * b),
        "floor" => real::<T>(|a, _, _| a.floor()),
        "ceil" => real::<T>(|a, _, _| a.ceil()),
        "trunc" => real::<T>(|a, _, _| a.trunc()),
        "rndne" => real::<T>(|a, _, _| a.round_ties_even()),
        // The result stays below one, even where it would round to it.
        "fract" => Operation::dense::<T>(
            sources,
            #[inline(always)]
            |a, _, _| {
                let (value, one) = (T::FORMAT.decode(a), T::FORMAT.encode(1.0));
                let fraction = T::FORMAT.encode(value - value.floor());
                fraction - u64::from(fraction == one)
            },
        ),
        // `double` has these two for `f64`, whose powers of two do not all fit.
        "ldexp" => Operation::dense::<T>(
            [T::FORMAT, exponent, exponent],
            #[inline(always)]
            |a, b, _| {
                let by = if T::FORMAT == F16 {
                    (b as i16).into()
                } else {
                    b as i32
                };
                T::FORMAT.encode(T::FORMAT.decode(a) * power_of_two(by.clamp(-400, 400).into()))
            },
        ),
        "frexp_mant" => real::<T>(
            #[inline(always)]
            |a, _, _| a * power_of_two((-binary_exponent(a)).into()),
        ),
        "frexp_exp_i32" => Operation::dense::<i32>(
            sources,
            #[inline(always)]
            |a, _, _| binary_exponent(T::FORMAT.decode(a)) as u64,
        ),
        "min" => extreme::<T, false>(Nans::SignallingWins),
        "max" => extreme::<T, true>(Nans::SignallingWins),
        "min_num" => extreme::<T, false>(Nans::Lose),
        "max_num" => extreme::<T, true>(Nans::Lose),
        "minimum" => extreme::<T, false>(Nans::Win),
        "maximum" => extreme::<T, true>(Nans::Win),
        _ => return None,
    })
}

fn rare(name: &str, format: Format) -> Option<Operation> {
    if name == "frexp_exp_i16" {
        let lane = move |a, _, _| binary_exponent(format.decode(a)) as u64;
        return Some(Operation::new([format; 3], I16, lane));
    }
    let (name, nans) = match name.strip_suffix("_num") {
        Some(name) => (name, Nans::Lose),
        None if name.contains("imum") => (name, Nans::Win),
        None => (name, Nans::SignallingWins),
    };
    let min = move |a, b| choose(format, nans, false, a, b);
    let max = move |a, b| choose(format, nans, true, a, b);
    let sources = [format; 3];
    Some(match name {
        "min3" | "minimum3" => Operation::new(sources, format, move |a, b, c| min(min(a, b), c)),
        "max3" | "maximum3" => Operation::new(sources, format, move |a, b, c| max(max(a, b), c)),
        "minmax" | "minimummaximum" => {
            Operation::new(sources, format, move |a, b, c| max(min(a, b), c))
        }
        "maxmin" | "maximumminimum" => {
            Operation::new(sources, format, move |a, b, c| min(max(a, b), c))
        }
        "med3" => Operation::new(sources, format, move |a, b, c| {
            if [a, b, c].iter().any(|&bits| format.is_nan(bits)) {
                return min(min(a, b), c);
            }
            max(min(a, b), min(max(a, b), c))
        }),
        _ => return None,
    })
}

/// How a NaN fares against a number, in a minimum or maximum.
#[derive(Clone, Copy, PartialEq)]
enum Nans {
    Lose,
    /// The rule of IEEE mode, up to GFX11.
    SignallingWins,
    Win,
}

fn extreme<T: Typed, const IS_MAX: bool>(nans: Nans) -> Operation {
    Operation::dense::<T>(
        [T::FORMAT; 3],
        #[inline(always)]
        move |a, b, _| choose(T::FORMAT, nans, IS_MAX, a, b),
    )
}

/// -0 is below +0.
#[inline(always)]
fn choose(format: Format, nans: Nans, is_max: bool, a: u64, b: u64) -> u64 {
    let (left, right) = (format.decode(a), format.decode(b));
    let wins = |bits| {
        (format.is_nan(bits) & (nans == Nans::Win))
            | (format.is_signalling_nan(bits) & (nans == Nans::SignallingWins))
    };
    if wins(a) | (left.is_nan() & right.is_nan()) {
        a | format.quiet_bit()
    } else if wins(b) {
        b | format.quiet_bit()
    } else if left == right {
        if is_max {
            a & b
        } else {
            a | b
        }
    } else if right.is_nan() | if is_max { left > right } else { left < right } {
        a
    } else {
        b
    }
}

/// The exponent that C's `frexp` gives, or zero if the value is zero or not finite.
#[inline(always)]
fn binary_exponent(value: f64) -> i32 {
    if (value == 0.0) | !value.is_finite() {
        0
    } else if value.abs() < f64::MIN_POSITIVE {
        F64.exponent((value * power_of_two(64)).to_bits()) - 1022 - 64
    } else {
        F64.exponent(value.to_bits()) - 1022
    }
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
            ("gfx1201: v_max_num_f32 v2, 0x7f800001, 1.0", 0x3f80_0000),
            ("gfx1201: v_maximum_f32 v2, 1.0, 0x7fc00000", 0x7fc0_0000),
            ("v_mad_f32 v2, 1, 1.0, 0", 0),
            ("v_fma_f32 v2, 1, 1.0, 0", 1),
            ("v_rcp_f32 v2, 0x400000", 0x7f80_0000),
            ("v_frexp_exp_i32_f64 v2, 1", -1073i32 as u32 as u64),
            ("v_add_f64 v[2:3], 0x40080000, -1.0", 2f64.to_bits()),
        ]);
    }
}
