//! Instructions on several small values in a register: packed pairs, mixed precision, dot products.

use super::destination::{Destination, Unused};
use super::elementwise::read;
use super::integer::{exact, parts};
use super::operation::{Denormals, Operation};
use super::source::{Field, Source};
use super::Format::{self, F16, F32, I32, U32};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::Action;

pub fn action(statement: &Statement) -> Option<Action> {
    match statement.mnemonic.strip_prefix("v_")?.split_once('_')? {
        ("pk", name) => on_both_halves(name, statement),
        (kind @ ("fma" | "mad"), name) if name.starts_with("mix") => mixed(kind, name, statement),
        ("dot2", formats) => dot_of_pairs(formats, statement, statement.exactly()?),
        ("dot2c", formats) => {
            let [to, a, b] = statement.exactly()?;
            dot_of_pairs(formats, statement, [to, a, b, to])
        }
        _ => None,
    }
}

/// What the low and the high half of the result read from each operand.
fn halves(
    statement: &Statement,
    operands: &[Operand],
    operation: &Operation,
) -> Option<[Vec<Source>; 2]> {
    let half = |selectors: [u8; 4], negated: [u8; 4]| {
        let source = |(index, &operand): (usize, &Operand)| {
            let operand = Operand {
                negated: negated[index] == 1,
                ..operand
            };
            Source::new(
                operand,
                operation.sources[index],
                Field::half(selectors[index]),
                operation.denormals,
            )
        };
        operands.iter().take(3).enumerate().map(source).collect()
    };
    Some([
        half(statement.list("op_sel", 0)?, statement.list("neg_lo", 0)?),
        half(
            statement.list("op_sel_hi", 1)?,
            statement.list("neg_hi", 0)?,
        ),
    ])
}

fn on_both_halves(name: &str, statement: &Statement) -> Option<Action> {
    let operation =
        super::operation(name).filter(|operation| operation.sources[0].width() == 16)?;
    let (&to, operands) = statement.operands.split_first()?;
    let mut operands = operands.to_vec();
    operands.extend(operation.accumulates.then_some(to));
    let sources = halves(statement, &operands, &operation)?;
    let mut destinations = [Destination::new(to, &operation, statement)?; 2];
    (destinations[1].field, destinations[1].unused) = (Field::half(1), Unused::Preserved);
    Action::compute(move |wave| {
        // Both halves are read first, because the destination may be a source.
        let mut values = [read(wave, &sources[0]), read(wave, &sources[1])];
        for (values, destination) in values.iter_mut().zip(&destinations) {
            (operation.apply)(values, wave.exec(), 0);
            destination.write(wave, wave.exec(), &mut values[0]);
        }
    })
}

/// A multiply-add in `f32`, each of whose sources is an `f32` or either half of a register.
fn mixed(kind: &str, name: &str, statement: &Statement) -> Option<Action> {
    let (result, field) = match name {
        "mix_f32" => (F32, Field::ALL),
        "mixlo_f16" => (F16, Field::half(0)),
        "mixhi_f16" => (F16, Field::half(1)),
        _ => return None,
    };
    let [to, operands @ ..] = statement.exactly::<4>()?;
    let (selectors, is_half) = (
        statement.list("op_sel", 0)?,
        statement.list("op_sel_hi", 0)?,
    );
    let formats: [Format; 3] =
        std::array::from_fn(|index| if is_half[index] == 1 { F16 } else { F32 });
    let is_fused = kind == "fma";
    let mut operation = Operation::new(formats, result, move |a, b, c| {
        let [a, b, c] =
            [(0, a), (1, b), (2, c)].map(|(index, bits)| formats[index].decode(bits) as f32);
        result.encode(if is_fused { a.mul_add(b, c) } else { a * b + c }.into())
    });
    operation.keeps_other_half = true;
    let source = |index: usize| {
        let field = if formats[index] == F16 {
            Field::half(selectors[index])
        } else {
            Field::ALL
        };
        Source::new(operands[index], formats[index], field, operation.denormals)
    };
    let sources = [0, 1, 2].map(source);
    let mut destination = Destination::new(to, &operation, statement)?;
    destination.field = field;
    Action::compute(move |wave| {
        let mut values = read(wave, &sources);
        (operation.apply)(&mut values, wave.exec(), 0);
        destination.write(wave, wave.exec(), &mut values[0]);
    })
}

/// Adds the products of two pairs of 16-bit values to a 32-bit one, and rounds once.
fn dot_of_pairs(
    formats: &str,
    statement: &Statement,
    [to, a, b, addend]: [Operand; 4],
) -> Option<Action> {
    let (wide, narrow) = formats.split_once('_')?;
    let (wide, narrow) = (Format::parse(wide)?, Format::parse(narrow)?);
    // Each half adds its product to a sum in `f64`, which holds any of the integer sums exactly.
    let add_product =
        move |a, b, sum| (narrow.decode(a) * narrow.decode(b) + f64::from_bits(sum)).to_bits();
    let operation = Operation {
        is_exact: true,
        ..Operation::new([narrow; 3], wide, add_product)
    };
    let sources = halves(statement, &[a, b], &operation)?;
    let addend = Operand {
        negated: statement.list("neg_lo", 0)?[2] == 1,
        ..addend
    };
    let addend = [Source::new(addend, wide, Field::ALL, Denormals::ByMode)];
    let destination = Destination::new(to, &operation, statement)?;
    let finish = move |sum: f64| {
        if wide.is_float() {
            wide.encode(sum)
        } else {
            sum as i64 as u64
        }
    };
    Action::compute(move |wave| {
        let mut sums = read(wave, &addend)[0].map(|bits| wide.decode(bits).to_bits());
        for sources in &sources {
            let mut values = read(wave, sources);
            values[2] = sums;
            (operation.apply)(&mut values, wave.exec(), 0);
            sums = values[0];
        }
        destination.write(wave, wave.exec(), &mut sums.map(f64::from_bits).map(finish));
    })
}

/// The dot products of bytes and of nibbles. Those with a `c` in their names add to their destination.
pub fn integer_dot(mnemonic: &str) -> Option<Operation> {
    fn dot(a: i64, b: i64, width: u32, is_signed: bool) -> i64 {
        parts(a, width, is_signed)
            .zip(parts(b, width, is_signed))
            .map(|(a, b)| a * b)
            .sum()
    }
    let (name, formats) = mnemonic.strip_prefix("dot")?.split_once('_')?;
    let operation = match formats {
        "i32_i8" => exact([I32; 3], I32, |a, b, c| dot(a, b, 8, true) + c),
        "i32_i4" => exact([I32; 3], I32, |a, b, c| dot(a, b, 4, true) + c),
        "u32_u8" => exact([U32; 3], U32, |a, b, c| dot(a, b, 8, false) + c),
        "u32_u4" => exact([U32; 3], U32, |a, b, c| dot(a, b, 4, false) + c),
        _ => return None,
    };
    Some(Operation {
        accumulates: name.ends_with('c'),
        ..operation
    })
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
                &with_pair("v_fma_mix_f32 v2, v2, -v2, 4.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]"),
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
