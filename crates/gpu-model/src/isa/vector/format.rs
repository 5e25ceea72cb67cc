//! The number formats that the ends of mnemonics name, and how their bits are read.

use crate::isa::operand::{Operand, Value};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    U16,
    I16,
    F16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

use Format::{F16, F32, F64, I16, I32, I64, U16, U32, U64};

impl Format {
    pub fn parse(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "u16" | "b16" => U16,
            "i16" => I16,
            "f16" => F16,
            "u32" | "b32" => U32,
            "i32" => I32,
            "f32" => F32,
            "u64" | "b64" => U64,
            "i64" => I64,
            "f64" => F64,
            _ => return None,
        })
    }

    pub fn width(self) -> u32 {
        match self {
            U16 | I16 | F16 => 16,
            U32 | I32 | F32 => 32,
            U64 | I64 | F64 => 64,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I16 | I32 | I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The operand with a constant in the form that this format gives it.
    pub fn constant(self, operand: Operand) -> Operand {
        let bits = match (operand.value, self) {
            (Value::Float(value), F16) => F16.encode(value),
            (Value::Float(value), U64 | I64 | F64) => value.to_bits(),
            (Value::Float(value), _) => F32.encode(value),
            (Value::Literal(bits), F64) => u64::from(bits) << 32,
            (Value::Literal(bits), I64) => bits as i32 as u64,
            _ => return operand,
        };
        Operand {
            value: Value::Integer(bits as i64),
            ..operand
        }
    }

    /// The low bits as an integer of this width and sign.
    pub fn integer(self, bits: u64) -> i64 {
        let unused = 64 - self.width();
        if self.is_signed() {
            ((bits << unused) as i64) >> unused
        } else {
            ((bits << unused) >> unused) as i64
        }
    }

    /// A key whose unsigned order is that of this format's integers.
    pub fn sort_key(self, bits: u64) -> u64 {
        (bits << (64 - self.width())) ^ (u64::from(self.is_signed()) << 63)
    }

    /// The nearest value that an integer of 16 or 32 bits can hold.
    pub fn saturate(self, value: i64) -> i64 {
        let half = self.sign_bit() as i64;
        let least = if self.is_signed() { -half } else { 0 };
        value.clamp(least, least + 2 * half - 1)
    }

    /// The number in the low bits. It is exact, except for the 64-bit integers.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            F16 => f16::from_bits(bits as u16).to_f64(),
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits),
            _ => self.integer(bits) as f64,
        }
    }

    /// Rounds to the nearest float, or truncates to an integer and saturates.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            F32 => (value as f32).to_bits().into(),
            F64 => value.to_bits(),
            _ => self.saturate(value as i64) as u64,
        }
    }

    /// The width of a float's fraction field.
    fn fraction_width(self) -> u32 {
        match self {
            F16 => 10,
            F32 => 23,
            _ => 52,
        }
    }

    fn exponent_mask(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_width())
    }

    /// A float's exponent field, with its bias.
    pub fn exponent(self, bits: u64) -> i32 {
        ((bits & self.exponent_mask()) >> self.fraction_width()) as i32
    }

    pub fn smallest_normal(self) -> f64 {
        self.decode(1 << self.fraction_width())
    }

    pub fn quiet_bit(self) -> u64 {
        1 << (self.fraction_width() - 1)
    }

    pub fn is_signalling_nan(self, bits: u64) -> bool {
        self.decode(bits).is_nan() && bits & self.quiet_bit() == 0
    }

    /// Replaces a denormal with a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.exponent_mask() == 0 {
            bits & self.sign_bit()
        } else {
            bits
        }
    }
}

/// Narrows so that a second rounding, to `f16`, gives what a single one would. `half` rounds twice.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(truncated | 1)
}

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
        assert_eq!(U64.constant(literal), literal);
    }
}
