//! The wave's `MODE` register, and the instructions that read and write hardware registers.

use super::memory::{LOCAL_APERTURE, PRIVATE_APERTURE};
use super::syntax::Statement;
use super::wave::{Wave, M0, UNIFORM};
use super::Action;

// The numbers of the hardware registers.
const MODE: u32 = 1;
const SH_MEM_BASES: u32 = 15;

/// The fields that must be zero: both rounding modes, the exception traps, saturation of `f16`, and
/// the skipping of vector instructions.
const NOT_MODELLED: u32 = 0xf | (0x7f << 12) | (1 << 23) | (1 << 28);
const DX10_CLAMP: u32 = 1 << 8;
const IEEE: u32 = 1 << 9;
const GPR_INDEXING: u32 = 1 << 27;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode(u32);

impl Mode {
    /// The mode in which a kernel starts, from `COMPUTE_PGM_RSRC1` in its descriptor.
    pub fn of_kernel(resources: u32) -> Self {
        let moved = |from: u32, to: u32| ((resources >> from) & 1) << to;
        Self::new(((resources >> 12) & 0xff) | moved(21, 8) | moved(23, 9) | moved(26, 23))
    }

    fn new(bits: u32) -> Self {
        if bits & NOT_MODELLED != 0 {
            stop!(
                "the float mode {bits:#x} is not modelled, only rounding to nearest with no traps"
            );
        }
        Self(bits)
    }

    /// `f16` and `f64` share a setting.
    fn denormals(self, is_f32: bool) -> u32 {
        self.0 >> if is_f32 { 4 } else { 6 }
    }

    pub fn keeps_denormal_inputs(self, is_f32: bool) -> bool {
        self.denormals(is_f32) & 1 != 0
    }

    pub fn keeps_denormal_results(self, is_f32: bool) -> bool {
        self.denormals(is_f32) & 2 != 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & DX10_CLAMP != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & IEEE != 0
    }

    pub fn indexes_registers(self) -> bool {
        self.0 & GPR_INDEXING != 0
    }
}

/// Some bits of a hardware register, as `hwreg(register, first, count)` names them.
struct Field {
    register: u32,
    shift: u32,
    mask: u32,
}

impl Field {
    fn new(bits: u32) -> Self {
        let shift = (bits >> 6) & 31;
        Self {
            register: bits & 63,
            shift,
            mask: (u32::MAX >> (31 - ((bits >> 11) & 31))) << shift,
        }
    }
}

pub fn action(statement: &Statement) -> Option<Action> {
    let [a, b] = statement.at_most()?;
    let set_index = move |wave: &mut Wave| {
        wave.scalars[M0] = (wave.scalars[M0] & !0xff) | (wave.read32(&a, UNIFORM) & 0xff);
    };
    let set_slots = |wave: &mut Wave, slots: u32| {
        wave.scalars[M0] = (wave.scalars[M0] & !0xf000) | ((slots & 0xf) << 12);
    };
    match statement.mnemonic {
        "s_getreg_b32" => {
            let Field {
                register,
                shift,
                mask,
            } = Field::new(b.immediate()?);
            let read: fn(&Wave) -> u32 = match register {
                MODE => |wave| wave.mode.0,
                SH_MEM_BASES => {
                    |_| ((LOCAL_APERTURE[0] >> 32) | (PRIVATE_APERTURE[0] >> 48)) as u32
                }
                _ => return None,
            };
            Action::compute(move |wave| {
                wave.write(&a, UNIFORM, ((read(wave) & mask) >> shift).into())
            })
        }
        "s_setreg_b32" | "s_setreg_imm32_b32" => {
            let Field {
                register: MODE,
                shift,
                mask,
            } = Field::new(a.immediate()?)
            else {
                return None;
            };
            Action::compute(move |wave| {
                let new = (wave.read32(&b, UNIFORM) << shift) & mask;
                wave.mode = Mode::new((wave.mode.0 & !mask) | new);
            })
        }
        "s_set_gpr_idx_on" => {
            let slots = b.immediate()?;
            Action::compute(move |wave| {
                set_index(wave);
                set_slots(wave, slots);
                wave.mode.0 |= GPR_INDEXING;
            })
        }
        "s_set_gpr_idx_off" => Action::compute(|wave| wave.mode.0 &= !GPR_INDEXING),
        "s_set_gpr_idx_idx" => Action::compute(set_index),
        "s_set_gpr_idx_mode" => {
            let slots = a.immediate()?;
            Action::compute(move |wave| set_slots(wave, slots))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{is_modelled, lanes};

    #[test]
    fn the_mode_decides_whether_denormals_survive() {
        // 0x901 is bits 4 and 5 of the mode. The source is a denormal, and twice it is normal.
        for (denormals, doubled, halved) in [
            (0, 0, 0),
            (1, 0x80_0000, 0),
            (2, 0, 0x40_0000),
            (3, 0x80_0000, 0x40_0000),
        ] {
            let program = format!(
                "s_setreg_imm32_b32 0x901, {denormals}; s_getreg_b32 s0, 0x901;
                v_mul_f32 v1, 0x400000, 2.0; v_mul_f32 v2, 0x800000, 0.5"
            );
            let found = ["s0", "v1", "v2"].map(|register| lanes(&program, register)[0]);
            assert_eq!(found, [denormals, doubled, halved]);
        }
    }

    #[test]
    fn other_hardware_registers_are_refused() {
        assert!(!is_modelled("s_getreg_b32 s0, 0xf804"));
        assert!(!is_modelled("s_setreg_b32 0xf803, s0"));
    }
}
