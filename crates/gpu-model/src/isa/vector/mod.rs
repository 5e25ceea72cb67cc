//! Vector arithmetic: a result for each active lane.
//!
//! A family's table gives an [`Operation`] on one lane's values. `elementwise` joins it with the
//! operands and modifiers, so SDWA, DPP, `op_sel` and `clamp` are written once for all of them.

mod bits;
mod compare;
mod convert;
mod cross_lane;
mod destination;
mod division;
mod dpp;
mod elementwise;
mod float;
mod format;
mod integer;
mod matrix;
mod operation;
mod packed;
mod source;

pub use compare::relation;
pub use format::Format;

use super::operand::Value;
use super::syntax::Statement;
use super::wave::{Wave, M0, VECTOR_REGISTERS};
use super::Action;
use operation::Operation;

/// The 16-bit operations that have `op_sel`, and those that accumulate.
const KEEPING_OTHER_HALF: [&str; 9] = [
    "mad",
    "mac",
    "madak",
    "madmk",
    "fma",
    "div_fixup",
    "min3",
    "max3",
    "med3",
];

pub fn action(statement: &Statement) -> Option<Action> {
    let families = [
        cross_lane::action,
        matrix::action,
        packed::action,
        elementwise::action,
    ];
    families.iter().find_map(|family| family(statement))
}

/// The operation that a mnemonic names, without its `v_`.
fn operation(mnemonic: &str) -> Option<Operation> {
    let by_mnemonic = [
        bits::operation,
        integer::irregular,
        convert::operation,
        packed::integer_dot,
    ];
    if let Some(operation) = by_mnemonic.iter().find_map(|table| table(mnemonic)) {
        return Some(operation);
    }
    let (name, suffix) = mnemonic.rsplit_once('_')?;
    let format = Format::parse(suffix)?;
    // These are the encodings of GFX8, which clear the other half.
    let legacy = name
        .strip_suffix("_legacy")
        .filter(|_| format.width() == 16);
    let by_name = [
        compare::operation,
        integer::operation,
        float::operation,
        division::operation,
    ];
    let operation = by_name
        .iter()
        .find_map(|table| table(legacy.unwrap_or(name), format))?;
    Some(Operation {
        keeps_other_half: KEEPING_OTHER_HALF.contains(&name)
            || matches!(mnemonic, "add_i16" | "sub_i16"),
        ..operation
    })
}

/// The statement with the index in `m0` added to the registers that `s_set_gpr_idx_on` chose.
pub fn indexed<'a>(mut statement: Statement<'a>, wave: &Wave) -> Option<Statement<'a>> {
    // The slots below fit only one destination followed by the sources.
    operation(statement.mnemonic.strip_prefix("v_")?).filter(|operation| !operation.writes_mask)?;
    let (index, slots) = (wave.scalars[M0] as u8, wave.scalars[M0] >> 12);
    for (operand, slot) in statement.operands.iter_mut().zip([3, 0, 1, 2]) {
        if let (Value::Vector { first, count }, 1) = (&mut operand.value, (slots >> slot) & 1) {
            *first += usize::from(index);
            if *first + *count > VECTOR_REGISTERS {
                return None;
            }
        }
    }
    Some(statement)
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::assert_results;

    #[test]
    fn an_index_moves_the_chosen_registers() {
        assert_results(&[
            ("v_mov_b32 v7, 9; s_set_gpr_idx_on 3, gpr_idx(SRC0); v_mov_b32 v2, v4", 9),
            ("s_set_gpr_idx_on 1, gpr_idx(DST); v_mov_b32 v2, 9; s_set_gpr_idx_off; v_mov_b32 v2, 1", (9 << 32) | 1),
        ]);
    }
}
