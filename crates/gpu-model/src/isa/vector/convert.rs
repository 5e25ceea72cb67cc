//! Conversions between formats, and those that pack two results into a register.

use super::operation::Operation;
use super::Format::{self, F16, F32, I16, I32, U16, U32};

pub fn operation(mnemonic: &str) -> Option<Operation> {
    if mnemonic == "pack_b32_f16" {
        return Some(pair(F16, |bits| bits));
    }
    let name = mnemonic.strip_prefix("cvt_")?;
    let (source, result, row): (_, _, fn(u64) -> f64) = match name {
        "f32_ubyte0" => (U32, F32, |bits| (bits as u8).into()),
        "f32_ubyte1" => (U32, F32, |bits| ((bits >> 8) as u8).into()),
        "f32_ubyte2" => (U32, F32, |bits| ((bits >> 16) as u8).into()),
        "f32_ubyte3" => (U32, F32, |bits| ((bits >> 24) as u8).into()),
        "off_f32_i4" => (U32, F32, |bits| f64::from((bits << 4) as i8) / 256.0),
        "flr_i32_f32" => (F32, I32, |bits| F32.decode(bits).floor()),
        "rpi_i32_f32" => (F32, I32, |bits| (F32.decode(bits) + 0.5).floor()),
        "norm_i16_f16" => (F16, I16, |bits| normalised(F16.decode(bits), I16)),
        "norm_u16_f16" => (F16, U16, |bits| normalised(F16.decode(bits), U16)),
        _ => return packing(name).or_else(|| plain(name)),
    };
    Some(Operation::new([source; 3], result, move |a, _, _| {
        result.encode(row(a))
    }))
}

/// A name like `f32_i32`: the result's format, then the source's.
fn plain(name: &str) -> Option<Operation> {
    let (result, source) = name.split_once('_')?;
    let (result, source) = (Format::parse(result)?, Format::parse(source)?);
    Some(Operation::new([source; 3], result, move |a, _, _| {
        result.encode(source.decode(a))
    }))
}

fn packing(name: &str) -> Option<Operation> {
    Some(match name {
        "pkrtz_f16_f32" => pair(F32, |bits| {
            let value = F32.decode(bits);
            let nearest = F16.encode(value);
            nearest - u64::from(F16.decode(nearest).abs() > value.abs())
        }),
        "pk_u16_u32" => pair(U32, |bits| U16.encode(U32.decode(bits))),
        "pk_i16_i32" => pair(I32, |bits| I16.encode(I32.decode(bits))),
        "pknorm_u16_f32" => pair(F32, |bits| U16.encode(normalised(F32.decode(bits), U16))),
        "pknorm_i16_f32" => pair(F32, |bits| I16.encode(normalised(F32.decode(bits), I16))),
        "pknorm_u16_f16" => pair(F16, |bits| U16.encode(normalised(F16.decode(bits), U16))),
        "pknorm_i16_f16" => pair(F16, |bits| I16.encode(normalised(F16.decode(bits), I16))),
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
