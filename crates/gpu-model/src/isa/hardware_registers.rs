//! The instructions that read and write hardware registers, such as `MODE`.

use super::action::{Action, Flow};
use super::mode::{DENORMALS, GPR_INDEXING, ROUNDING};
use super::registers::{LOCAL_APERTURE, M0, PRIVATE_APERTURE};
use super::syntax::Statement;
use super::wave::{Wave, UNIFORM};
use crate::gpu::clock;

// The numbers of the hardware registers.
const MODE: u32 = 1;
const PLACE_ON_GFX9: u32 = 4;
const SH_MEM_BASES: u32 = 15;
const DIE: u32 = 20;
const FLAT_SCRATCH_LOW: u32 = 20;
const FLAT_SCRATCH_HIGH: u32 = 21;
const PLACE: u32 = 23;
const SCHEDULING_MODE: u32 = 26;
const SHADER_CYCLES: u32 = 29;
const SHADER_CYCLES_HIGH: u32 = 30;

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
    let major = statement.architecture.major;
    let set_index = move |wave: &mut Wave| {
        wave.scalars[M0] = (wave.scalars[M0] & !0xff) | (wave.read32(&a, UNIFORM) & 0xff);
    };
    let set_slots = |wave: &mut Wave, slots: u32| {
        wave.scalars[M0] = (wave.scalars[M0] & !0xf000) | ((slots & 0xf) << 12);
    };
    let set_mode =
        |field, bits| Action::compute(move |wave| wave.mode = wave.mode.with(field, bits));
    match statement.mnemonic {
        "s_getreg_b32" => {
            let field = Field::new(b.immediate()?);
            let read: fn(&Wave) -> u32 = match (field.register, major) {
                (MODE, _) => |wave| wave.mode.bits(),
                (SH_MEM_BASES, ..=11) => {
                    |_| ((LOCAL_APERTURE[0] >> 32) | (PRIVATE_APERTURE[0] >> 48)) as u32
                }
                // Every wave runs on the first compute unit. They have no slots there to report.
                (PLACE_ON_GFX9, 9) | (PLACE, 10..) if field.shift >= 8 => |_| 0,
                (DIE, 9) if statement.architecture.is_cdna3() => |_| 0,
                (SHADER_CYCLES, 10 | 11) => |_| clock::system() as u32 & 0xf_ffff,
                (SHADER_CYCLES, 12) => |_| clock::system() as u32,
                (SHADER_CYCLES_HIGH, 12) => |_| (clock::system() >> 32) as u32,
                _ => return None,
            };
            Action::compute(move |wave| {
                let bits = (read(wave) & field.mask) >> field.shift;
                wave.write(&a, UNIFORM, bits.into())
            })
        }
        "s_setreg_b32" | "s_setreg_imm32_b32" => {
            let field = Field::new(a.immediate()?);
            match (field.register, major) {
                (MODE, _) => Action::compute(move |wave| {
                    let bits = wave.read32(&b, UNIFORM) << field.shift;
                    wave.mode = wave.mode.with(field.mask, bits);
                }),
                // Each wave has scratch memory of its own, and there is no pipeline to schedule.
                (FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH, 10) | (SCHEDULING_MODE, 12) => {
                    Action::flow(Flow::Next)
                }
                _ => None,
            }
        }
        "s_round_mode" => set_mode(ROUNDING, a.immediate()?),
        "s_denorm_mode" => set_mode(DENORMALS, a.immediate()? << 4),
        "s_set_gpr_idx_on" => {
            let slots = b.immediate()?;
            Action::compute(move |wave| {
                set_index(wave);
                set_slots(wave, slots);
                wave.mode = wave.mode.with(GPR_INDEXING, GPR_INDEXING);
            })
        }
        "s_set_gpr_idx_off" => set_mode(GPR_INDEXING, 0),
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
        // The compute unit is known, but not the wave's slot in it.
        assert!(is_modelled("s_getreg_b32 s0, 0x1a04"));
        assert!(!is_modelled("s_getreg_b32 s0, 0xf804"));
        assert!(!is_modelled("s_setreg_b32 0xf803, s0"));
    }
}
