//! The number formats that the ends of mnemonics name, and how their bits are read.

use super::small_floats::{nearest_bf16, nearest_f16, round_to_odd, widen_bf16, widen_f16};
use crate::isa::operand::{Operand, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    U16,
    I16,
    F16,
    BF16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

use Format::{BF16, F16, F32, F64, I16, I32, I64, U16, U32, U64};

impl Format {
    pub fn parse(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "u16" | "b16" => U16,
            "i16" => I16,
            "f16" => F16,
            "bf16" => BF16,
            "u32" | "b32" => U32,
            "i32" => I32,
            "f32" => F32,
            "u64" | "b64" => U64,
            "i64" => I64,
            "f64" => F64,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn width(self) -> u32 {
        match self {
            U16 | I16 | F16 | BF16 => 16,
            U32 | I32 | F32 => 32,
            U64 | I64 | F64 => 64,
        }
    }

    #[inline(always)]
    pub fn is_signed(self) -> bool {
        matches!(self, I16 | I32 | I64)
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    #[inline(always)]
    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The operand with a constant in the form that this format gives it.
    pub fn constant(self, operand: Operand) -> Operand {
        let bits = match (operand.value, self) {
            (Value::Float(value), F16 | BF16) => self.encode(value),
            (Value::Float(value), U64 | I64 | F64) => value.to_bits(),
            (Value::Float(value), _) => F32.encode(value),
            (Value::Literal(bits), F64) => u64::from(bits) << 32,
            (Value::Literal(bits), I64) => bits as i32 as u64,
            (Value::Literal(bits), _) => bits.into(),
            _ => return operand,
        };
        Operand {
            value: Value::Integer(bits as i64),
            ..operand
        }
    }

    /// The low bits as an integer of this width and sign.
    #[inline(always)]
    pub fn integer(self, bits: u64) -> i64 {
        let unused = 64 - self.width();
        if self.is_signed() {
            ((bits << unused) as i64) >> unused
        } else {
            ((bits << unused) >> unused) as i64
        }
    }

    /// A key whose unsigned order is that of this format's integers.
    #[inline(always)]
    pub fn sort_key(self, bits: u64) -> u64 {
        (bits << (64 - self.width())) ^ (u64::from(self.is_signed()) << 63)
    }

    /// The nearest value that an integer of 16 or 32 bits can hold.
    #[inline(always)]
    pub fn saturate(self, value: i64) -> i64 {
        let half = self.sign_bit() as i64;
        let least = if self.is_signed() { -half } else { 0 };
        value.clamp(least, least + 2 * half - 1)
    }

    /// The number in the low bits. It is exact, except for the 64-bit integers.
    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            F16 => widen_f16(bits as u32).into(),
            BF16 => widen_bf16(bits as u32).into(),
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits),
            I16 | I32 | U16 => (self.integer(bits) as i32).into(),
            U32 | U64 | I64 => self.integer(bits) as f64,
        }
    }

    /// Rounds to the nearest float, or truncates to an integer and saturates.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            F16 => nearest_f16(round_to_odd(value)).into(),
            BF16 => nearest_bf16(round_to_odd(value)).into(),
            F32 => (value as f32).to_bits().into(),
            F64 => value.to_bits(),
            I32 => {
                let within = value.clamp(i32::MIN.into(), i32::MAX.into());
                // SAFETY: the value is in range and no NaN. Unlike `as`, this vectorises.
                unsafe {
                    if value.is_nan() { 0.0 } else { within }.to_int_unchecked::<i32>() as u64
                }
            }
            _ => self.saturate(value as i64) as u64,
        }
    }

    /// The width of a float's fraction field.
    #[inline(always)]
    fn fraction_width(self) -> u32 {
        match self {
            BF16 => 7,
            F16 => 10,
            F32 => 23,
            _ => 52,
        }
    }

    #[inline(always)]
    pub fn exponent_mask(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_width())
    }

    /// A float's exponent field, with its bias.
    #[inline(always)]
    pub fn exponent(self, bits: u64) -> i32 {
        ((bits & self.exponent_mask()) >> self.fraction_width()) as i32
    }

    #[inline(always)]
    pub fn smallest_normal(self) -> f64 {
        self.decode(1 << self.fraction_width())
    }

    #[inline(always)]
    pub fn quiet_bit(self) -> u64 {
        1 << (self.fraction_width() - 1)
    }

    #[inline(always)]
    pub fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign_bit() - 1) > self.exponent_mask()
    }

    #[inline(always)]
    pub fn is_signalling_nan(self, bits: u64) -> bool {
        self.is_nan(bits) & (bits & self.quiet_bit() == 0)
    }

    /// Replaces a denormal with a zero of its sign.
    #[inline(always)]
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.exponent_mask() == 0 {
            bits & self.sign_bit()
        } else {
            bits
        }
    }
}

/// A format as a type, so that a row's loop is compiled for that format alone.
pub trait Typed: 'static {
    const FORMAT: Format;
}

/// Stands for `f16`.
pub struct Half;

macro_rules! typed {
    ($($type:ty: $format:ident),*) => {
        $(impl Typed for $type {
            const FORMAT: Format = $format;
        })*
    };
}
typed!(u16: U16, i16: I16, Half: F16, u32: U32, i32: I32, f32: F32, u64: U64, i64: I64, f64: F64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f16_is_rounded_once() {
        let halfway = 1.0 + 1.0 / 2048.0;
        let encoded = [halfway, halfway + 1e-12, halfway - 1e-12].map(|value| F16.encode(value));
        assert_eq!(encoded, [0x3c00, 0x3c01, 0x3c00]);
    }

    #[test]
    fn a_literal_is_widened_according_to_the_format() {
        let literal = Operand::new(Value::Literal(0x8000_0000));
        assert_eq!(F64.constant(literal).value, Value::Integer(i64::MIN));
        assert_eq!(I64.constant(literal).value, Value::Integer(i32::MIN.into()));
        assert_eq!(U64.constant(literal).value, Value::Integer(1 << 31));
    }
}
