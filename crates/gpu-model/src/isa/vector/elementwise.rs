//! Joins an operation with the operands and modifiers of a statement.

use super::destination::{Destination, Unused};
use super::dpp::Dpp;
use super::operation::{MaskInput, Operation};
use super::source::{Field, Source};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::{Lanes, Wave, LANES, UNIFORM};
use crate::isa::Action;

pub fn action(statement: &Statement) -> Option<Action> {
    let operation = super::operation(statement.mnemonic.strip_prefix("v_")?)?;
    let mut operands = statement.operands.iter().copied();
    let result = operation.result.and_then(|_| operands.next());
    let mask_output = operation.writes_mask.then(|| operands.next()).flatten();
    let mut operands: Vec<_> = operands.collect();
    let mask_input = match operation.mask_input {
        MaskInput::None => Operand::ZERO,
        MaskInput::LastOperand => operands.pop()?,
        MaskInput::Vcc => Operand::VCC,
    };
    if operation.accumulates {
        operands.push(result?);
    }
    if operands.len() > 3 {
        return None;
    }

    // `op_sel` has an entry for each source, and then one for the destination.
    let halves = statement.list("op_sel", 0)?;
    let mut sources = Vec::new();
    for (index, (&operand, format)) in operands.iter().zip(operation.sources).enumerate() {
        let field = match statement.modifier(&format!("src{index}_sel")) {
            Some(name) => Field::parse(name)?,
            None if halves[index] == 1 => Field::half(1),
            None => Field::ALL,
        };
        sources.push(Source::new(operand, format, field, operation.denormals));
    }
    let destination = match result {
        Some(operand) => Some(destination(
            operand,
            &operation,
            statement,
            halves[sources.len()],
        )?),
        None => None,
    };
    let dpp = Dpp::parse(statement);

    Action::compute(move |wave| {
        let mut values = read(wave, &sources);
        let active = match &dpp {
            Some(dpp) => dpp.permute(&mut values[0], wave.exec()),
            None => wave.exec(),
        };
        let mask = (operation.apply)(&mut values, active, wave.read64(&mask_input, UNIFORM));
        if let Some(destination) = &destination {
            destination.write(wave, active, &mut values[0]);
        }
        if let Some(mask_output) = &mask_output {
            wave.write(mask_output, UNIFORM, mask);
        }
        if operation.writes_exec {
            wave.set_exec(mask);
        }
    })
}

fn destination(
    operand: Operand,
    operation: &Operation,
    statement: &Statement,
    half: u8,
) -> Option<Destination> {
    let mut destination = Destination::new(operand, operation, statement)?;
    if let Some(name) = statement.modifier("dst_sel") {
        let field = Field::parse(name)?;
        destination.unused = Unused::parse(statement.modifier("dst_unused")?)?;
        if field == Field::ALL {
            destination.unused = Unused::Cleared;
        } else {
            destination.field = field;
        }
    } else if half == 1 {
        (destination.field, destination.unused) = (Field::half(1), Unused::Preserved);
    }
    Some(destination)
}

/// The values of up to three sources. Those that are absent are zero.
pub fn read(wave: &Wave, sources: &[Source]) -> [Lanes; 3] {
    let mut values = [[0; LANES]; 3];
    for (source, into) in sources.iter().zip(&mut values) {
        source.read(wave, into);
    }
    values
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{assert_results, is_modelled, lanes};

    #[test]
    fn only_active_lanes_are_written() {
        assert_eq!(
            lanes("s_mov_b64 exec, 6; v_mov_b32 v0, 9", "v0"),
            [0, 9, 9, 3]
        );
    }

    #[test]
    fn sdwa_selects_parts_of_registers() {
        let add = |modifiers| format!("v_mov_b32 v2, 0x1122f344; v_add_u32_sdwa v2, {modifiers}");
        assert_results(&[
            (
                &add("v2, v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1 src1_sel:WORD_1"),
                0x1215,
            ),
            (
                &add("sext(v2), 0 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1"),
                0xffff_fff3,
            ),
            (
                &add("v2, 1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE"),
                0x1145_f344,
            ),
            (
                &add("v2, 1 dst_sel:WORD_1 dst_unused:UNUSED_PAD"),
                0xf345_0000,
            ),
            (
                &add("v2, 64 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT"),
                0xffff_8400,
            ),
        ]);
    }

    #[test]
    fn a_16_bit_result_clears_or_keeps_the_other_half() {
        let with_halves = |text| format!("v_mov_b32 v2, 0x50003; {text}");
        assert_results(&[
            (&with_halves("v_add_u16 v2, v2, -1"), 2),
            (&with_halves("v_mad_legacy_u16 v2, v2, 2, 1"), 7),
            (&with_halves("v_mad_u16 v2, v2, 2, 1"), 0x5_0007),
            (
                &with_halves("v_mad_u16 v2, v2, 2, 1 op_sel:[1,0,0,1]"),
                0xb_0003,
            ),
        ]);
    }

    #[test]
    fn output_modifiers() {
        assert_results(&[
            ("v_add_f32 v2, 1.0, 0.5 clamp", 0x3f80_0000),
            ("v_add_f32 v2, 0x7fc00000, 0.5 clamp", 0),
            ("v_sub_u32 v2, 1, 2 clamp", 0),
            ("v_add_i16 v2, 0x7fff, 2 clamp", 0x7fff),
            ("v_add_f32 v2, 0.5, 0.5 mul:4", 0x3f80_0000),
            // Outside IEEE mode and with no denormals, the factor counts.
            (
                "s_setreg_imm32_b32 0xf801, 0; v_add_f32 v2, 0.5, 0.5 mul:4",
                0x4080_0000,
            ),
        ]);
        assert!(!is_modelled("v_and_b32 v2, 1, 2 clamp"));
    }
}
