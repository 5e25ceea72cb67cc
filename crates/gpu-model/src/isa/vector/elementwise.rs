//! Joins an operation with the operands and modifiers of a statement.

use super::destination::{Destination, Unused};
use super::dpp::Dpp;
use super::field::Field;
use super::format::Format;
use super::operation::{MaskInput, Operation};
use super::source::Source;
use super::step::Step;
use super::tables;
use crate::isa::action::Action;
use crate::isa::operand::{Operand, Value};
use crate::isa::registers::VCC;
use crate::isa::syntax::Statement;

pub fn action(statement: &Statement) -> Option<Action> {
    Step::action([step(statement.mnemonic.strip_prefix("v_")?, statement)?])
}

/// Two instructions in one encoding, which RDNA 3 added.
pub fn dual_issue(statements: [&Statement; 2]) -> Option<Action> {
    let [first, second] =
        statements.map(|statement| step(statement.mnemonic.strip_prefix("v_dual_")?, statement));
    Step::action([first?, second?])
}

fn step(name: &str, statement: &Statement) -> Option<Step> {
    let operation = tables::operation(name, statement)?;
    let mut operands = statement.operands.iter().copied();
    let result = operation.result.and_then(|_| operands.next());
    // From GFX10 on, `v_cmpx` writes `exec` alone.
    let only_exec = operation.writes_exec && statement.architecture.major >= 10;
    let mask_output = if operation.writes_mask && !only_exec {
        mask(operands.next()?)?
    } else {
        None
    };
    let mut operands: Vec<_> = operands.collect();
    let mask_input = match operation.mask_input {
        MaskInput::None => None,
        MaskInput::LastOperand if operands.len() == 3 => mask(operands.pop()?)?,
        MaskInput::LastOperand | MaskInput::Vcc => Some(VCC),
    };
    if operation.accumulates {
        operands.push(result?);
    }
    if operands.len() > 3 {
        return None;
    }

    // `op_sel` has an entry for each of three sources, and then one for the destination.
    let halves: [u8; 4] = statement.list("op_sel", 0)?;
    let mut sources = Vec::new();
    for (index, (&operand, format)) in operands.iter().zip(operation.sources).enumerate() {
        let is_destination = operation.accumulates && index == 2;
        let is_high = operand.is_high || halves[if is_destination { 3 } else { index }] == 1;
        let field = match statement.modifier(&format!("src{index}_sel")) {
            Some(name) => Field::parse(name)?,
            // These have the number of a byte in the entries of the first two sources.
            None if matches!(name, "cvt_f32_fp8" | "cvt_f32_bf8") => {
                Field::byte(2 * halves[0] + halves[1])
            }
            None if is_high && format.width() == 16 => Field::half(1),
            None if is_high && !name.starts_with("dot") => return None,
            None => Field::ALL,
        };
        sources.push(Source::new(operand, format, field, operation.follows_mode));
    }
    let destination = match result {
        // These have the number of a byte in the last two entries.
        Some(operand) if name.starts_with("cvt_sr_") => {
            let mut destination = Destination::new(operand, &operation, statement)?;
            (destination.field, destination.unused) =
                (Field::byte(halves[2] + 2 * halves[3]), Unused::Preserved);
            Some(destination)
        }
        Some(operand) => Some(destination(operand, &operation, statement, halves[3])?),
        None => None,
    };
    Some(Step {
        operation,
        sources,
        destination,
        mask_input,
        mask_output,
        dpp: Dpp::parse(statement),
    })
}

/// The register at which a mask starts, which `null` lacks.
fn mask(operand: Operand) -> Option<Option<usize>> {
    match operand.value {
        Value::Null | Value::Integer(0) => Some(None),
        _ => operand.scalar().map(Some),
    }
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
        operation
            .result
            .map(Format::width)
            .filter(|&width| width == 16)?;
        (destination.field, destination.unused) = (Field::half(1), Unused::Preserved);
    }
    Some(destination)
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
        let add = |modifiers| format!("v_mov_b32 v2, 0x1122f344; v_add_u32 v2, {modifiers}");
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
