//! Vector registers whose numbers are worked out at run time, from `m0`.

use super::tables;
use crate::isa::action::Action;
use crate::isa::operand::{Operand, Value};
use crate::isa::registers::{M0, VECTOR_REGISTERS};
use crate::isa::syntax::Statement;
use crate::isa::wave::UNIFORM;

/// GFX9's way: adds the index in `m0` to the registers that `s_set_gpr_idx_on` chose.
pub fn add_index(statement: &mut Statement, m0: u16) -> Option<()> {
    // The slots below fit only one destination followed by the sources.
    tables::operation(statement.mnemonic.strip_prefix("v_")?, statement)
        .filter(|operation| !operation.writes_mask)?;
    let (index, slots) = (m0 as u8, m0 >> 12);
    for (operand, slot) in statement.operands.iter_mut().zip([3, 0, 1, 2]) {
        if let (Value::Vector { first, count }, 1) = (&mut operand.value, (slots >> slot) & 1) {
            *first += usize::from(index);
            if *first + *count > VECTOR_REGISTERS {
                return None;
            }
        }
    }
    Some(())
}

/// The later way: moves whose destination or source is relative.
pub fn action(statement: &Statement) -> Option<Action> {
    let [to_factor, from_factor] = match statement.mnemonic {
        "v_movreld_b32" => [1, 0],
        "v_movrels_b32" => [0, 1],
        "v_movrelsd_b32" => [1, 1],
        _ => return None,
    };
    let [to, from]: [Operand; 2] = statement.exactly()?;
    let to = to.vector()?;
    Action::compute(move |wave| {
        let index = wave.scalars[M0] as usize;
        let target = to + to_factor * index;
        let source = from.vector().map(|first| first + from_factor * index);
        // As on hardware, a source that is out of range is `v0`, and such a result is dropped.
        let source = source.map(|first| if first < VECTOR_REGISTERS { first } else { 0 });
        if target >= VECTOR_REGISTERS {
            return;
        }
        wave.reserve_vectors(target.max(source.unwrap_or(0)) + 1);
        let mut values = wave.vectors[source.unwrap_or(0)];
        if source.is_none() {
            values.broadcast(wave.width, wave.read32(&from, UNIFORM));
        }
        wave.write_active(target, &values);
    })
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::assert_results;

    #[test]
    fn an_index_moves_the_chosen_registers() {
        assert_results(&[
            (
                "v_mov_b32 v7, 9; s_set_gpr_idx_on 3, 1; v_mov_b32 v2, v4",
                9,
            ),
            (
                "s_set_gpr_idx_on 1, 8; v_mov_b32 v2, 9; s_set_gpr_idx_off; v_mov_b32 v2, 1",
                (9 << 32) | 1,
            ),
            (
                "gfx1100: v_mov_b32 v7, 9; s_mov_b32 m0, 3; v_movrels_b32 v2, v4",
                9,
            ),
            ("gfx1100: s_mov_b32 m0, 1; v_movreld_b32 v2, 9", 9 << 32),
        ]);
    }
}
