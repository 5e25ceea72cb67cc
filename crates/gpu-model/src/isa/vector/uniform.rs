//! Float arithmetic on scalar registers, which RDNA 3.5 added. The rows are those of the vector unit.

use super::destination::Finish;
use super::field::Field;
use super::format::Format;
use super::source::Source;
use super::tables;
use crate::isa::action::Action;
use crate::isa::syntax::Statement;
use crate::isa::wave::UNIFORM;

pub fn action(statement: &Statement) -> Option<Action> {
    let name = statement.mnemonic;
    let (name, field) = match name.strip_prefix("s_").or(name.strip_prefix("v_s_"))? {
        "cvt_hi_f32_f16" => ("cvt_f32_f16", Field::half(1)),
        name => (name, Field::ALL),
    };
    let operation = tables::operation(name, statement)?;
    let mut operands = statement.operands.clone();
    let destination = match operation.result {
        Some(_) if operands.is_empty() => return None,
        Some(format) => {
            let kept = u64::MAX >> (64 - format.width());
            Some((
                operands.remove(0),
                Finish::new(&operation, statement)?,
                kept,
            ))
        }
        None => None,
    };
    let has_float =
        operation.result.is_some_and(Format::is_float) || operation.sources[0].is_float();
    if !has_float || operands.iter().any(|operand| operand.vector().is_some()) {
        return None;
    }
    operands.extend(
        destination
            .filter(|_| operation.accumulates)
            .map(|(to, ..)| to),
    );
    let source = |(&operand, format)| Source::new(operand, format, field, operation.follows_mode);
    let sources: Vec<_> = operands.iter().zip(operation.sources).map(source).collect();
    Action::compute(move |wave| {
        let value = |index: usize| {
            sources
                .get(index)
                .map_or(0, |source| source.read_uniform(wave))
        };
        let (result, holds) = (operation.lane)(value(0), value(1), value(2), false);
        match &destination {
            Some((to, finish, kept)) => {
                wave.write(to, UNIFORM, finish.apply(result, wave.mode) & kept)
            }
            None => wave.scc = holds,
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::run;

    #[test]
    fn results_and_comparisons() {
        for (text, result) in [
            ("s_fmac_f32 s0, 2.0, 4.0", 9f32.to_bits()),
            ("s_cvt_hi_f32_f16 s0, 0xc0000000", (-2f32).to_bits()),
            ("s_add_f16 s0, 1.0, 1.0", 0x4000),
            ("v_s_rcp_f32 s0, -|s0|", (-1f32).to_bits()),
            ("s_cmp_lt_f32 -2.0, -1.0; s_cselect_b32 s0, 7, 0", 7),
        ] {
            let wave = run(&format!("gfx1201: s_mov_b32 s0, 1.0; {text}"));
            assert_eq!(wave.scalars[0], result, "{text}");
        }
    }
}
