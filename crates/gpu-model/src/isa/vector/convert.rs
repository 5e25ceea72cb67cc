//! Conversions between formats, and those that pack several results into a register.

use super::format::Format::{self, F16, F32, F64, I16, I32, U16, U32, U64};
use super::format::{Half, Typed};
use super::operation::Operation;
use super::small_floats::{nearest_f16, Float8};
use crate::device::Architecture;

pub fn operation(mnemonic: &str, architecture: Architecture) -> Option<Operation> {
    if mnemonic == "pack_b32_f16" {
        return Some(Operation::dense::<u32>([F16; 3], |a, b, _| {
            (a & 0xffff) | (b << 16)
        }));
    }
    let name = mnemonic.strip_prefix("cvt_")?;
    let (source, result, row): (_, _, fn(u64) -> f64) = match name {
        "f32_ubyte0" | "f32_ubyte1" | "f32_ubyte2" | "f32_ubyte3" => {
            let shift = 8 * name.strip_prefix("f32_ubyte")?.parse::<u32>().ok()?;
            return Some(Operation::dense::<f32>([U32; 3], move |a, _, _| {
                f32::from((a as u32 >> shift) as u8).to_bits().into()
            }));
        }
        "off_f32_i4" => (U32, F32, |bits| f64::from((bits << 4) as i8) / 256.0),
        "flr_i32_f32" | "floor_i32_f32" => (F32, I32, |bits| F32.decode(bits).floor()),
        "rpi_i32_f32" | "nearest_i32_f32" => (F32, I32, |bits| (F32.decode(bits) + 0.5).floor()),
        "norm_i16_f16" => (F16, I16, |bits| normalised(F16.decode(bits), I16)),
        "norm_u16_f16" => (F16, U16, |bits| normalised(F16.decode(bits), U16)),
        _ => {
            return packing(name)
                .or_else(|| float8(name, architecture))
                .or_else(|| plain(name))
        }
    };
    Some(Operation::new([source; 3], result, move |a, _, _| {
        result.encode(row(a))
    }))
}

/// A name like `f32_i32`: the result's format, then the source's.
fn plain(name: &str) -> Option<Operation> {
    fn common<R: Typed, S: Typed>() -> Operation {
        Operation::dense::<R>(
            [S::FORMAT; 3],
            #[inline(always)]
            |a, _, _| R::FORMAT.encode(S::FORMAT.decode(a)),
        )
    }
    let (result, source) = name.split_once('_')?;
    Some(match (Format::parse(result)?, Format::parse(source)?) {
        (F16, F32) => Operation::dense::<Half>([F32; 3], |a, _, _| {
            nearest_f16(f32::from_bits(a as u32)).into()
        }),
        (F32, F16) => common::<f32, Half>(),
        (F32, F64) => common::<f32, f64>(),
        (F32, I32) => common::<f32, i32>(),
        (F32, U32) => common::<f32, u32>(),
        (F64, F32) => common::<f64, f32>(),
        (F64, I32) => common::<f64, i32>(),
        (F64, U32) => common::<f64, u32>(),
        (I32, F32) => common::<i32, f32>(),
        (I32, F64) => common::<i32, f64>(),
        (U32, F32) => common::<u32, f32>(),
        (result, source) => Operation::new([source; 3], result, move |a, _, _| {
            result.encode(source.decode(a))
        }),
    })
}

fn packing(name: &str) -> Option<Operation> {
    // GFX11 put an underscore after the `pk` of all these names.
    Some(match name.strip_prefix("pk")?.trim_start_matches('_') {
        "rtz_f16_f32" => pair(F32, |bits| {
            let value = F32.decode(bits);
            let nearest = F16.encode(value);
            nearest - u64::from(F16.decode(nearest).abs() > value.abs())
        }),
        "u16_u32" => pair(U32, |bits| U16.encode(U32.decode(bits))),
        "i16_i32" => pair(I32, |bits| I16.encode(I32.decode(bits))),
        "u16_f32" => pair(F32, |bits| U16.encode(F32.decode(bits))),
        "i16_f32" => pair(F32, |bits| I16.encode(F32.decode(bits))),
        "norm_u16_f32" => pair(F32, |bits| U16.encode(normalised(F32.decode(bits), U16))),
        "norm_i16_f32" => pair(F32, |bits| I16.encode(normalised(F32.decode(bits), I16))),
        "norm_u16_f16" => pair(F16, |bits| U16.encode(normalised(F16.decode(bits), U16))),
        "norm_i16_f16" => pair(F16, |bits| I16.encode(normalised(F16.decode(bits), I16))),
        _ => return None,
    })
}

fn float8(name: &str, architecture: Architecture) -> Option<Operation> {
    let format = |name| Float8::parse(name, architecture);
    let float = |bits: u64| f32::from_bits(bits as u32);
    Some(match *name.split('_').collect::<Vec<_>>() {
        ["f32", from] => {
            let from = format(from)?;
            Operation::new([U32; 3], F32, move |a, _, _| {
                from.widen(a as u32).to_bits().into()
            })
        }
        ["pk", "f32", from] => {
            let from = format(from)?;
            let widened = move |bits: u64| u64::from(from.widen(bits as u32).to_bits());
            Operation::new([U16; 3], U64, move |a, _, _| {
                widened(a) | (widened(a >> 8) << 32)
            })
        }
        ["pk", to, "f32"] => {
            let to = format(to)?;
            let lane = move |a, b, _| (to.nearest(float(a)) | (to.nearest(float(b)) << 8)).into();
            Operation {
                keeps_other_half: true,
                ..Operation::new([F32; 3], U16, lane)
            }
        }
        ["sr", to, "f32"] => {
            let to = format(to)?;
            Operation::new([F32, U32, U32], U32, move |a, b, _| {
                to.stochastic(float(a), b as u32).into()
            })
        }
        _ => return None,
    })
}

/// Converts two sources to 16 bits each. The first goes into the low half.
fn pair(source: Format, convert: fn(u64) -> u64) -> Operation {
    Operation::new([source; 3], U32, move |a, b, _| {
        (convert(a) & 0xffff) | (convert(b) << 16)
    })
}

/// The integer for a fraction of the format's largest value.
fn normalised(value: f64, format: Format) -> f64 {
    (value.clamp(-1.0, 1.0) * format.saturate(i64::MAX) as f64).round_ties_even()
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::assert_results;

    #[test]
    fn results() {
        assert_results(&[
            // 1.0625 lies halfway between two numbers of `fp8`.
            ("gfx1201: v_mov_b32 v2, -1; v_cvt_sr_fp8_f32 v2, 0x3f880000, 0x7fffffff op_sel:[0,0,1,0]", 0xffff_38ff),
            ("gfx1201: v_cvt_sr_fp8_f32 v2, 0x3f880000, 0x80000000 op_sel:[0,0,0,1]", 0x39_0000),
            ("v_cvt_i32_f32 v2, -2.5", 0xffff_fffe),
            ("v_cvt_u32_f32 v2, -2.5", 0),
            ("v_cvt_i32_f32 v2, 0x7f800000", 0x7fff_ffff),
            ("v_cvt_i32_f32 v2, 0x7fc00000", 0),
            ("v_cvt_f32_i32 v2, -1", 0xbf80_0000),
            ("v_cvt_f32_u32 v2, -1", 0x4f80_0000),
            ("v_cvt_f16_f32 v2, -2.0", 0xc000),
            ("v_cvt_flr_i32_f32 v2, -0.5", 0xffff_ffff),
            ("v_cvt_off_f32_i4 v2, 8", 0xbf00_0000),
            (
                "v_cvt_pkrtz_f16_f32 v2, 0x3f803fff, 0x7f000000",
                0x7bff_3c01,
            ),
            ("v_cvt_pknorm_i16_f32 v2, -2.0, 0.5", 0x4000_8001),
            ("v_pack_b32_f16 v2, 1.0, -2.0", 0xc000_3c00),
        ]);
    }
}
