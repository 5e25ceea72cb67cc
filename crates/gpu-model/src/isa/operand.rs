//! An instruction's operands: registers and constants, in the syntax of LLVM's assembler.

use super::registers::{
    EXEC, LOCAL_APERTURE, M0, PRIVATE_APERTURE, SCALAR_REGISTERS, TTMP, VCC, VECTOR_REGISTERS,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Scalar {
        first: usize,
        count: usize,
    },
    /// The accumulation registers follow the ordinary ones: `a0` is number 256.
    Vector {
        first: usize,
        count: usize,
    },
    /// A constant that is the same at any width.
    Integer(i64),
    /// A constant in the float format of its instruction.
    Float(f64),
    /// 32 bits that follow the instruction. Its type decides how they become 64.
    Literal(u32),
    /// One if the scalar condition code is set.
    Scc,
    /// One if the mask that starts at this register is zero.
    IsZero(usize),
    /// It reads as zero, and drops what is written to it.
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    pub value: Value,
    pub absolute: bool,
    pub negated: bool,
    /// Whether the part that SDWA selects is signed.
    pub sign_extended: bool,
    /// Whether it is the high half of its register, like `v1.h`.
    pub is_high: bool,
}

impl Operand {
    pub const ZERO: Self = Self::new(Value::Integer(0));

    pub const fn new(value: Value) -> Self {
        Self {
            value,
            absolute: false,
            negated: false,
            sign_extended: false,
            is_high: false,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let minus = text
            .strip_prefix('-')
            .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        if let Some(inner) = minus.or(enclosed(text, "neg(", ")")) {
            return Some(Self {
                negated: true,
                ..Self::parse(inner)?
            });
        }
        if let Some(inner) = enclosed(text, "|", "|") {
            return Some(Self {
                absolute: true,
                ..Self::parse(inner)?
            });
        }
        if let Some(inner) = enclosed(text, "sext(", ")") {
            return Some(Self {
                sign_extended: true,
                ..Self::parse(inner)?
            });
        }
        if let Some(register) = text.strip_suffix(".h") {
            return Some(Self {
                is_high: true,
                ..Self::parse(register)?
            });
        }
        let value = parse_name(text).or_else(|| parse_registers(text));
        value.or_else(|| parse_constant(text)).map(Self::new)
    }

    /// The bits of an integer that is part of the instruction.
    pub fn immediate(&self) -> Option<u32> {
        match self.value {
            Value::Integer(value) => Some(value as u32),
            Value::Literal(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a signed 16-bit constant, which the disassembler prints as unsigned.
    pub fn sign_extended_from_16_bits(self) -> Option<Self> {
        Some(Self::new(Value::Integer((self.immediate()? as i16).into())))
    }

    pub fn is_float_constant(&self) -> bool {
        matches!(self.value, Value::Float(_))
    }

    /// How many registers the operand spans.
    pub fn words(&self) -> usize {
        match self.value {
            Value::Scalar { count, .. } | Value::Vector { count, .. } => count,
            _ => 1,
        }
    }

    /// The number of the first register, if these are vector registers.
    pub fn vector(&self) -> Option<usize> {
        match self.value {
            Value::Vector { first, .. } => Some(first),
            _ => None,
        }
    }

    /// One of the 32-bit words of a 64-bit operand. A float constant fills only the first.
    pub fn word(self, index: usize) -> Self {
        let value = match self.value {
            Value::Scalar { first, .. } => Value::Scalar {
                first: first + index,
                count: 1,
            },
            Value::Vector { first, .. } => Value::Vector {
                first: first + index,
                count: 1,
            },
            value if index == 0 => value,
            Value::Integer(value) => Value::Integer(value >> 32),
            _ => Value::Integer(0),
        };
        Self { value, ..self }
    }

    /// The number of the first register, if these are scalar registers.
    pub fn scalar(&self) -> Option<usize> {
        match self.value {
            Value::Scalar { first, .. } => Some(first),
            _ => None,
        }
    }
}

pub fn enclosed<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn parse_name(text: &str) -> Option<Value> {
    let scalar = |first, count| Some(Value::Scalar { first, count });
    let pairs = [("vcc", VCC), ("exec", EXEC)];
    for (name, first) in pairs {
        match text.strip_prefix(name) {
            Some("") => return scalar(first, 2),
            Some("_lo") => return scalar(first, 1),
            Some("_hi") => return scalar(first + 1, 1),
            _ => {}
        }
    }
    Some(match text {
        "m0" => return scalar(M0, 1),
        // An absent part of an address.
        "off" => Value::Integer(0),
        "null" => Value::Null,
        "src_scc" => Value::Scc,
        "src_vccz" => Value::IsZero(VCC),
        "src_execz" => Value::IsZero(EXEC),
        "src_shared_base" => Value::Integer(LOCAL_APERTURE[0] as i64),
        "src_shared_limit" => Value::Integer(LOCAL_APERTURE[1] as i64),
        "src_private_base" => Value::Integer(PRIVATE_APERTURE[0] as i64),
        "src_private_limit" => Value::Integer(PRIVATE_APERTURE[1] as i64),
        _ => return None,
    })
}

/// Registers like `s7` or `v[4:7]`.
fn parse_registers(text: &str) -> Option<Value> {
    let (file, range) = text.split_at(text.find(|c: char| !c.is_ascii_lowercase())?);
    let (first, last) = match enclosed(range, "[", "]") {
        Some(range) => range.split_once(':')?,
        None => (range, range),
    };
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    let count = last.checked_sub(first)?.checked_add(1)?;
    match file {
        "s" if last < SCALAR_REGISTERS => Some(Value::Scalar { first, count }),
        "ttmp" if last < M0 - TTMP => Some(Value::Scalar {
            first: TTMP + first,
            count,
        }),
        "v" if last < VECTOR_REGISTERS => Some(Value::Vector { first, count }),
        "a" if last < VECTOR_REGISTERS => Some(Value::Vector {
            first: VECTOR_REGISTERS + first,
            count,
        }),
        _ => None,
    }
}

fn parse_constant(text: &str) -> Option<Value> {
    if text.contains('.') {
        return text.parse().ok().map(Value::Float);
    }
    let value = parse_integer(text)?;
    // Inline constants are printed in decimal.
    let literal = u32::try_from(value).ok().filter(|_| text.starts_with("0x"));
    Some(literal.map_or(Value::Integer(value), Value::Literal))
}

pub fn parse_integer(text: &str) -> Option<i64> {
    match text.split_once("0x") {
        Some(("", digits)) => Some(u64::from_str_radix(digits, 16).ok()? as i64),
        Some(("-", digits)) => i64::from_str_radix(digits, 16).ok()?.checked_neg(),
        _ => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_and_constants() {
        let scalar = |first, count| Value::Scalar { first, count };
        let vector = |first, count| Value::Vector { first, count };
        for (text, value) in [
            ("s7", scalar(7, 1)),
            ("s[4:11]", scalar(4, 8)),
            ("v[254:255]", vector(254, 2)),
            ("a[0:15]", vector(256, 16)),
            ("vcc", scalar(106, 2)),
            ("exec_hi", scalar(127, 1)),
            ("m0", scalar(124, 1)),
            ("-16", Value::Integer(-16)),
            ("-0x10", Value::Integer(-16)),
            ("0xffffffff", Value::Literal(u32::MAX)),
            ("ttmp[8:9]", scalar(116, 2)),
            ("null", Value::Null),
            ("-0.5", Value::Float(-0.5)),
        ] {
            assert_eq!(Operand::parse(text), Some(Operand::new(value)), "{text}");
        }
    }

    #[test]
    fn modifiers() {
        for (text, expected) in [
            ("-v1", [true, false, false]),
            ("neg(1.0)", [true, false, false]),
            ("|v1|", [false, true, false]),
            ("-|s1|", [true, true, false]),
            ("sext(v1)", [false, false, true]),
        ] {
            let operand = Operand::parse(text).unwrap();
            let found = [operand.negated, operand.absolute, operand.sign_extended];
            assert_eq!(found, expected, "{text}");
        }
    }
}
