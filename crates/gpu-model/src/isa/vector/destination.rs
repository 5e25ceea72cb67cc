//! Applies the output modifiers of a vector instruction, and writes its result.

use super::field::{flush, Field};
use super::format::Format::{self, F32};
use super::operation::{Operation, Outputs};
use crate::isa::lanes::{flag, join, lanes_of};
use crate::isa::mode::Mode;
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::Wave;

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

/// What happens to a float result before it is written.
#[derive(Clone, Copy)]
pub struct Finish {
    format: Format,
    factor: Option<f64>,
    clamps: bool,
    /// The bit of the mode without which a denormal becomes zero, if there is one.
    denormals: u32,
}

impl Finish {
    pub fn new(operation: &Operation, statement: &Statement) -> Option<Self> {
        let format = operation.result?;
        let factor = match (statement.modifier("mul"), statement.modifier("div")) {
            (None, None) => None,
            _ if !format.is_float() => return None,
            (Some("2"), None) => Some(2.0),
            (Some("4"), None) => Some(4.0),
            (None, Some("2")) => Some(0.5),
            _ => return None,
        };
        let follows_mode = operation.follows_mode && format.is_float();
        Some(Self {
            format,
            factor,
            clamps: format.is_float() && statement.flag("clamp"),
            denormals: u32::from(follows_mode) * Mode::denormal_results(format == F32),
        })
    }

    pub fn apply(&self, mut bits: u64, mode: Mode) -> u64 {
        let format = self.format;
        // The hardware ignores the factor in these modes.
        let has_factor = !mode.is_ieee() && !mode.has(Mode::denormal_results(format == F32));
        if let Some(factor) = self.factor.filter(|_| has_factor) {
            bits = format.encode(format.decode(bits) * factor + 0.0);
        }
        if self.clamps {
            bits = match format.decode(bits) {
                value if value.is_nan() && mode.clamps_nan_to_zero() => 0,
                value => format.encode(value.clamp(0.0, 1.0)),
            };
        }
        if !mode.has(self.denormals) {
            bits = format.flush(bits);
        }
        bits
    }

    #[inline(never)]
    fn apply_to_lanes(&self, mode: Mode, mask: u64, [low, high, _]: &mut Outputs) {
        for lane in lanes_of(mask) {
            let bits = self.apply(join(high[lane], low[lane]), mode);
            (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Destination {
    first: usize,
    is_wide: bool,
    finish: Finish,
    pub field: Field,
    pub unused: Unused,
}

impl Destination {
    pub fn new(operand: Operand, operation: &Operation, statement: &Statement) -> Option<Self> {
        let width = operation.result?.width();
        let keeps_other_half = operation.keeps_other_half || statement.architecture.major >= 10;
        Some(Self {
            first: operand.vector()?,
            is_wide: width == 64,
            finish: Finish::new(operation, statement)?,
            field: match width {
                16 => Field::half(operand.is_high.into()),
                _ => Field::ALL,
            },
            unused: if keeps_other_half {
                Unused::Preserved
            } else {
                Unused::Cleared
            },
        })
    }

    /// The bits of the mode with which it has no modifiers, if there are such.
    pub fn plain_in(&self) -> Option<u32> {
        let Finish {
            clamps,
            factor,
            denormals,
            ..
        } = self.finish;
        (!clamps && factor.is_none() && self.field == Field::ALL).then_some(denormals)
    }

    #[inline(always)]
    pub fn write<const IS_PLAIN: bool>(&self, wave: &mut Wave, mask: u64, results: &mut Outputs) {
        if !IS_PLAIN {
            self.modify(wave, mask, results);
        }
        let width = wave.width;
        wave.vectors[self.first].assign(width, mask, &results[0]);
        if self.is_wide {
            wave.vectors[self.first + 1].assign(width, mask, &results[1]);
        }
    }

    #[inline(always)]
    fn modify(&self, wave: &Wave, mask: u64, results: &mut Outputs) {
        let (width, finish) = (wave.width, &self.finish);
        if finish.clamps || finish.factor.is_some() {
            finish.apply_to_lanes(wave.mode, mask, results);
        }
        let [low, high, _] = results;
        if !wave.mode.has(finish.denormals) {
            flush(finish.format, width, low, high);
        }
        let register = &wave.vectors[self.first];
        if self.field != Field::ALL {
            let (field, is_signed) = (self.field, self.unused == Unused::SignExtended);
            let kept = !field.mask() & flag(self.unused == Unused::Preserved);
            low.update(width, |lane, result| {
                let new = Field { shift: 0, ..field }.extract(result, is_signed);
                (new << field.shift) | (register[lane] & kept)
            });
        }
    }
}
