//! Reads a source of a vector instruction, and applies its modifiers.

use super::operation::Denormals;
use super::Format;
use crate::isa::operand::Operand;
use crate::isa::wave::{Lanes, Wave};

/// A byte, a half or all of a register.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub shift: u32,
    pub width: u32,
}

impl Field {
    pub const ALL: Self = Self {
        shift: 0,
        width: 32,
    };

    pub fn half(index: u8) -> Self {
        Self {
            shift: 16 * u32::from(index),
            width: 16,
        }
    }

    /// One of SDWA's selectors.
    pub fn parse(name: &str) -> Option<Self> {
        match name.split_once('_').unwrap_or((name, "")) {
            ("DWORD", "") => Some(Self::ALL),
            ("WORD", index) => Some(Self::half(index.parse().ok()?)),
            ("BYTE", index) => Some(Self {
                shift: 8 * index.parse::<u32>().ok()?,
                width: 8,
            }),
            _ => None,
        }
    }

    pub fn extract(self, bits: u64, is_signed: bool) -> u32 {
        let top = (bits as u32) << (32 - self.width - self.shift);
        if is_signed {
            (top as i32 >> (32 - self.width)) as u32
        } else {
            top >> (32 - self.width)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    operand: Operand,
    format: Format,
    field: Field,
    denormals: Denormals,
}

impl Source {
    pub fn new(operand: Operand, format: Format, field: Field, denormals: Denormals) -> Self {
        Self {
            operand: format.constant(operand),
            format,
            field,
            denormals,
        }
    }

    pub fn read(&self, wave: &Wave, into: &mut Lanes) {
        let Self {
            operand,
            format,
            field,
            ..
        } = *self;
        wave.read_lanes(&operand, into);
        if field != Field::ALL {
            for value in into.iter_mut() {
                *value = field.extract(*value, operand.sign_extended).into();
            }
        }
        if operand.absolute || operand.negated {
            let [clear, flip] = [operand.absolute, operand.negated]
                .map(|is_set| u64::from(is_set) * format.sign_bit());
            for value in into.iter_mut() {
                *value = (*value & !clear) ^ flip;
            }
        }
        let is_kept = wave.mode.keeps_denormal_inputs(format == Format::F32);
        self.denormals.apply(format, is_kept, into);
    }
}
