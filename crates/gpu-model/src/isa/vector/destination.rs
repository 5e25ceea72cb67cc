//! Applies the output modifiers of a vector instruction, and writes its result.

use super::operation::{Denormals, Operation};
use super::source::Field;
use super::Format;
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::{Lanes, Wave};

/// What becomes of the bits outside the field that receives a result.
#[derive(Clone, Copy, PartialEq)]
pub enum Unused {
    Cleared,
    SignExtended,
    Preserved,
}

impl Unused {
    pub fn parse(name: &str) -> Option<Self> {
        match name {
            "UNUSED_PAD" => Some(Self::Cleared),
            "UNUSED_SEXT" => Some(Self::SignExtended),
            "UNUSED_PRESERVE" => Some(Self::Preserved),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Destination {
    first: usize,
    count: usize,
    format: Format,
    denormals: Denormals,
    factor: Option<f64>,
    clamps: bool,
    pub field: Field,
    pub unused: Unused,
}

impl Destination {
    pub fn new(operand: Operand, operation: &Operation, statement: &Statement) -> Option<Self> {
        let format = operation.result?;
        let factor = match (statement.modifier("mul"), statement.modifier("div")) {
            (None, None) => None,
            _ if !format.is_float() => return None,
            (Some("2"), None) => Some(2.0),
            (Some("4"), None) => Some(4.0),
            (None, Some("2")) => Some(0.5),
            _ => return None,
        };
        Some(Self {
            first: operand.vector()?,
            count: operand.words(),
            format,
            denormals: operation.denormals,
            factor,
            clamps: (format.is_float() || operation.is_exact) && statement.flag("clamp"),
            field: if format.width() == 16 {
                Field::half(0)
            } else {
                Field::ALL
            },
            unused: if operation.keeps_other_half {
                Unused::Preserved
            } else {
                Unused::Cleared
            },
        })
    }

    pub fn write(&self, wave: &mut Wave, mask: u64, results: &mut Lanes) {
        self.modify(wave, results);
        if self.field != Field::ALL {
            let Field { shift, width } = self.field;
            let low = Field { shift: 0, width };
            let outside = !((u32::MAX >> (32 - width)) << shift);
            let kept = if self.unused == Unused::Preserved {
                outside
            } else {
                0
            };
            for (result, old) in results.iter_mut().zip(&wave.vectors[self.first]) {
                let new = low.extract(*result, self.unused == Unused::SignExtended);
                *result = ((new << shift) | (old & kept)).into();
            }
        }
        wave.write_lanes(self.first, self.count, mask, results);
    }

    fn modify(&self, wave: &Wave, results: &mut Lanes) {
        let format = self.format;
        let keeps_denormals = wave.mode.keeps_denormal_results(format == Format::F32);
        // The hardware ignores the factor in these modes.
        if let Some(factor) = self
            .factor
            .filter(|_| !wave.mode.is_ieee() && !keeps_denormals)
        {
            for result in results.iter_mut() {
                *result = format.encode(format.decode(*result) * factor + 0.0);
            }
        }
        if self.clamps {
            for result in results.iter_mut() {
                *result = clamp(format, *result, wave.mode.clamps_nan_to_zero());
            }
        }
        self.denormals.apply(format, keeps_denormals, results);
    }
}

/// Limits a float to the range from zero to one, and an exact integer to its format's range.
fn clamp(format: Format, bits: u64, nan_becomes_zero: bool) -> u64 {
    if !format.is_float() {
        return format.saturate(bits as i64) as u64;
    }
    let value = format.decode(bits);
    if value.is_nan() && nan_becomes_zero {
        return 0;
    }
    format.encode(value.clamp(0.0, 1.0))
}
