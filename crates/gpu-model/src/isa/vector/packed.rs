//! Instructions on two values at once, and multiply-adds of mixed precision.

use super::destination::{Destination, Unused};
use super::dpp::Dpp;
use super::field::Field;
use super::format::Format::{F16, F32};
use super::format::Half;
use super::operation::Operation;
use super::small_floats::nearest_f16;
use super::source::Source;
use super::step::Step;
use super::tables;
use crate::isa::action::Action;
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;

pub fn action(statement: &Statement) -> Option<Action> {
    match statement.mnemonic.strip_prefix("v_")?.split_once('_')? {
        ("pk", name) => Step::action([half(0, name, statement)?, half(1, name, statement)?]),
        (kind @ ("fma" | "mad"), name) if name.starts_with("mix") => mixed(kind, name, statement),
        _ => None,
    }
}

/// The low or the high half of a packed instruction: 16 bits of a register, or one of a pair.
fn half(index: u8, name: &str, statement: &Statement) -> Option<Step> {
    let operation = tables::operation(name, statement)?;
    let is_short = operation.sources[0].width() == 16;
    let (&to, operands) = statement.operands.split_first()?;
    let mut operands = operands.to_vec();
    operands.extend(operation.accumulates.then_some(to));
    let low: [[u8; 4]; 2] = [statement.list("op_sel", 0)?, statement.list("neg_lo", 0)?];
    let high = [
        statement.list("op_sel_hi", 1)?,
        statement.list("neg_hi", 0)?,
    ];
    let [mut selectors, negated] = [low, high][usize::from(index)];
    if name == "mov_b32" {
        // Each half comes from a source of its own.
        selectors[0] = low[0][usize::from(index)];
        operands = vec![*operands.get(usize::from(index))?];
    }
    let source = |(position, (&operand, format)): (usize, (&Operand, _))| {
        let operand = Operand {
            negated: negated[position] == 1,
            ..operand
        };
        let (operand, field) = if is_short {
            (operand, Field::half(selectors[position]))
        } else {
            (operand.word(selectors[position].into()), Field::ALL)
        };
        Source::new(operand, format, field, operation.follows_mode)
    };
    let sources = operands
        .iter()
        .zip(operation.sources)
        .enumerate()
        .map(source)
        .collect();
    let to = if is_short { to } else { to.word(index.into()) };
    let mut destination = Destination::new(to, &operation, statement)?;
    if is_short {
        (destination.field, destination.unused) = (Field::half(index), Unused::Preserved);
    }
    Some(Step::plain(operation, sources, destination))
}

/// A multiply-add in `f32`, each of whose sources is an `f32` or either half of a register.
fn mixed(kind: &str, name: &str, statement: &Statement) -> Option<Action> {
    #[inline(always)]
    fn float(bits: u64) -> f32 {
        f32::from_bits(bits as u32)
    }
    let field = match name {
        "mix_f32" => Field::ALL,
        "mixlo_f16" => Field::half(0),
        "mixhi_f16" => Field::half(1),
        _ => return None,
    };
    let operation = match (kind, field == Field::ALL) {
        ("fma", true) => tables::operation("fma_f32", statement)?,
        ("fma", false) => Operation::dense::<Half>([F32; 3], |a, b, c| {
            nearest_f16(float(a).mul_add(float(b), float(c))).into()
        }),
        (_, is_f32) => {
            let result = if is_f32 { F32 } else { F16 };
            Operation::new([F32; 3], result, move |a, b, c| {
                result.encode((float(a) * float(b) + float(c)).into())
            })
        }
    };
    let [to, operands @ ..] = statement.exactly::<4>()?;
    let [selectors, is_half]: [[u8; 4]; 2] = [
        statement.list("op_sel", 0)?,
        statement.list("op_sel_hi", 0)?,
    ];
    // Here the second sign bit takes the absolute value.
    let [negated, absolute]: [[u8; 4]; 2] =
        [statement.list("neg_lo", 0)?, statement.list("neg_hi", 0)?];
    let source = |index: usize| {
        let operand = Operand {
            negated: negated[index] == 1,
            absolute: absolute[index] == 1,
            ..operands[index]
        };
        match is_half[index] {
            0 => Source::new(operand, F32, Field::ALL, true),
            _ => Source::new(operand, F16, Field::half(selectors[index]), true).widened(),
        }
    };
    let mut destination = Destination::new(to, &operation, statement)?;
    (destination.field, destination.unused) = (field, Unused::Preserved);
    let step = Step {
        dpp: Dpp::parse(statement),
        ..Step::plain(operation, (0..3).map(source).collect(), destination)
    };
    Step::action([step])
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::assert_results;

    #[test]
    fn selectors_and_signs_apply_to_each_half() {
        // The low half is 1.0 and the high half 2.0.
        let with_pair = |text| format!("v_mov_b32 v2, 0x40003c00; {text}");
        assert_results(&[
            (&with_pair("v_pk_add_f16 v2, v2, v2"), 0x4400_4000),
            (&with_pair("v_pk_add_f16 v2, v2, 1.0"), 0x4000_4000),
            (
                &with_pair("v_pk_add_f16 v2, v2, 1.0 op_sel_hi:[1,0]"),
                0x4200_4000,
            ),
            (
                &with_pair("v_pk_mul_f16 v2, v2, v2 op_sel:[1,1] op_sel_hi:[0,0] neg_hi:[1,0]"),
                0xbc00_4400,
            ),
            (&with_pair("v_pk_sub_u16 v2, v2, 0x50000001 clamp"), 0x3bff),
            (
                &with_pair(
                    "v_fma_mix_f32 v2, v2, v2, 4.0 neg_lo:[0,1,0] op_sel:[1,0,0] op_sel_hi:[1,1,0]",
                ),
                0x4000_0000,
            ),
            (
                &with_pair("v_fma_mixhi_f16 v2, v2, 4.0, 0 op_sel_hi:[1,0,0]"),
                0x4400_3c00,
            ),
            (
                &with_pair("v_dot2_f32_f16 v2, v2, v2, 1.0 neg_lo:[1,0,0]"),
                0x4080_0000,
            ),
        ]);
    }
}
