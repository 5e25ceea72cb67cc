//! Reads a source of a vector instruction, and applies its modifiers.

use super::field::{flush, Field};
use super::format::Format::{self, F32};
use super::small_floats::widen_f16;
use crate::isa::lanes::Lanes;
use crate::isa::mode::Mode;
use crate::isa::operand::Operand;
use crate::isa::wave::{Wave, UNIFORM};

#[derive(Clone, Copy)]
pub struct Source {
    operand: Operand,
    format: Format,
    field: Field,
    /// The vector registers of the low and the high word, if it is in such.
    registers: Option<[usize; 2]>,
    is_wide: bool,
    /// The bits that `abs` clears and that `neg` flips.
    signs: [u64; 2],
    /// The bit of the mode without which its denormals count as zero, if there is one.
    denormals: u32,
    /// Whether it is an `f16` that the operation takes as an `f32`.
    widens: bool,
    is_modified: bool,
}

impl Source {
    pub fn new(operand: Operand, format: Format, field: Field, follows_mode: bool) -> Self {
        let is_wide = format.width() == 64;
        let signs = [operand.absolute, operand.negated].map(|is| u64::from(is) * format.sign_bit());
        // A 16-bit operation looks only at the low half anyway.
        let is_whole = field == Field::ALL || (field == Field::half(0) && format.width() == 16);
        Self {
            operand: format.constant(operand),
            format,
            field: if is_whole { Field::ALL } else { field },
            registers: (operand.vector()).map(|first| [first, first + usize::from(is_wide)]),
            is_wide,
            signs,
            denormals: u32::from(follows_mode && format.is_float())
                * Mode::denormal_inputs(format == F32),
            widens: false,
            is_modified: !is_whole || signs != [0; 2],
        }
    }

    pub fn widened(self) -> Self {
        Self {
            widens: true,
            is_modified: true,
            ..self
        }
    }

    /// The bits of the mode with which it has no modifiers, if there are such.
    pub fn plain_in(&self) -> Option<u32> {
        (!self.is_modified).then_some(self.denormals)
    }

    /// The low and the high words: the registers themselves where possible, or else `buffer`.
    #[inline(always)]
    pub fn read<'a, const IS_PLAIN: bool>(
        &self,
        wave: &'a Wave,
        buffer: &'a mut [Lanes; 2],
    ) -> [&'a Lanes; 2] {
        let (width, keeps_denormals) = (wave.width, wave.mode.has(self.denormals));
        let [low, high] = buffer;
        let Some([first, last]) = self.registers else {
            let value = if IS_PLAIN {
                wave.read64(&self.operand, UNIFORM)
            } else {
                self.read_uniform(wave)
            };
            low.broadcast(width, value as u32);
            if self.is_wide {
                high.broadcast(width, (value >> 32) as u32);
            }
            return [low, high];
        };
        let registers = [&wave.vectors[first], &wave.vectors[last]];
        if IS_PLAIN || (!self.is_modified && keeps_denormals) {
            return registers;
        }
        let (field, is_signed, [clear, flip]) =
            (self.field, self.operand.sign_extended, self.signs);
        low.set(width, |lane| {
            (field.extract(registers[0][lane], is_signed) & !(clear as u32)) ^ flip as u32
        });
        if self.is_wide {
            let [clear, flip] = self.signs.map(|bits| (bits >> 32) as u32);
            high.set(width, |lane| (registers[1][lane] & !clear) ^ flip);
        }
        if !keeps_denormals {
            flush(self.format, width, low, high);
        }
        if self.widens {
            low.update(width, |_, bits| widen_f16(bits).to_bits());
        }
        [low, high]
    }

    /// The value of a source that is not in vector registers.
    #[inline(always)]
    pub fn read_uniform(&self, wave: &Wave) -> u64 {
        let bits = wave.read64(&self.operand, UNIFORM);
        if self.is_modified || !wave.mode.has(self.denormals) {
            return self.modified(bits, wave.mode);
        }
        bits
    }

    fn modified(&self, mut bits: u64, mode: Mode) -> u64 {
        if self.field != Field::ALL {
            bits = self
                .field
                .extract(bits as u32, self.operand.sign_extended)
                .into();
        }
        bits = (bits & !self.signs[0]) ^ self.signs[1];
        if !mode.has(self.denormals) {
            bits = self.format.flush(bits);
        }
        if self.widens {
            bits = widen_f16(bits as u32).to_bits().into();
        }
        bits
    }
}
