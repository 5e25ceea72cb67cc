//! Dot products of the small values in two registers, added to a third.

use super::format::Format::{self, BF16, F16, F32, I32, U32};
use super::integer::part;
use super::operation::Operation;
use super::small_floats::Float8;
use crate::isa::syntax::Statement;

/// Those with a `c` or `acc` in their names add to their destination.
pub fn operation(mnemonic: &str, statement: &Statement) -> Option<Operation> {
    let (name, formats) = mnemonic.strip_prefix("dot")?.split_once('_')?;
    let (wide, narrow) = formats.split_once('_')?;
    let wide = Format::parse(wide)?;
    let operation = match Format::parse(narrow) {
        Some(narrow) => of_pairs(wide, narrow, statement)?,
        None if wide.is_float() => of_float8(narrow, statement)?,
        None => of_integers(wide, narrow, statement)?,
    };
    Some(Operation {
        accumulates: name.ends_with('c'),
        ..operation
    })
}

/// For each of two products and each source, which half it takes and whether it is negated.
#[derive(Clone, Copy)]
struct Pairs {
    halves: [[u8; 4]; 2],
    negated: [[u8; 4]; 2],
}

impl Pairs {
    #[inline(always)]
    fn factor(&self, narrow: Format, bits: u64, product: usize, source: usize) -> f64 {
        let half = (bits as u32).wrapping_shr(16 * u32::from(self.halves[product][source]));
        narrow.decode((half ^ (u32::from(self.negated[product][source]) << 15)).into())
    }

    #[inline(always)]
    fn sum(&self, wide: Format, narrow: Format, [a, b, c]: [u64; 3]) -> f64 {
        let addend = wide.decode(c ^ (u64::from(self.negated[0][2]) * wide.sign_bit()));
        let first = self.factor(narrow, a, 0, 0) * self.factor(narrow, b, 0, 1);
        first + addend + self.factor(narrow, a, 1, 0) * self.factor(narrow, b, 1, 1)
    }
}

/// Two 16-bit values in each source. The sum is rounded once.
fn of_pairs(wide: Format, narrow: Format, statement: &Statement) -> Option<Operation> {
    // A 16-bit result takes `op_sel` for itself, and for its addend.
    let low = if wide.width() == 16 {
        [0; 4]
    } else {
        statement.list("op_sel", 0)?
    };
    let pairs = Pairs {
        halves: [low, statement.list("op_sel_hi", 1)?],
        negated: [statement.list("neg_lo", 0)?, statement.list("neg_hi", 0)?],
    };
    // A pair is a word, but a float constant is one of its halves.
    let is_constant = |index: usize| matches!(statement.operands.get(index), Some(operand) if operand.is_float_constant());
    let pair = |index| if is_constant(index) { narrow } else { U32 };
    let sources = [pair(1), pair(2), wide];
    let operation = match (wide, narrow) {
        (F32, F16) => Operation::dense::<f32>(
            sources,
            #[inline(always)]
            move |a, b, c| F32.encode(pairs.sum(F32, F16, [a, b, c])),
        ),
        (F32 | F16 | BF16, _) => Operation::new(sources, wide, move |a, b, c| {
            wide.encode(pairs.sum(wide, narrow, [a, b, c]))
        }),
        // An `f64` holds any of the integer sums exactly.
        _ => Operation {
            is_exact: true,
            ..Operation::new(sources, wide, move |a, b, c| {
                pairs.sum(wide, narrow, [a, b, c]) as i64 as u64
            })
        },
    };
    Some(operation)
}

/// Bytes or nibbles. With `iu`, `neg_lo` tells which sources are signed.
fn of_integers(wide: Format, narrow: &str, statement: &Statement) -> Option<Operation> {
    #[inline(always)]
    fn dot<const WIDTH: u32>(a: u64, b: u64, [a_is_signed, b_is_signed]: [bool; 2]) -> i64 {
        let mut sum = 0;
        for index in 0..32 / WIDTH {
            sum += part(a as u32, index, WIDTH, a_is_signed)
                * part(b as u32, index, WIDTH, b_is_signed);
        }
        sum.into()
    }
    let (kind, width) = narrow.split_at_checked(narrow.len().checked_sub(1)?)?;
    let signs = match kind {
        "i" => [true; 2],
        "u" => [false; 2],
        "iu" => {
            let [a, b, _] = statement.list("neg_lo", 0)?;
            [a == 1, b == 1]
        }
        _ => return None,
    };
    let sources = [U32, U32, wide];
    let operation = match (width, wide) {
        ("8", I32) => Operation::dense::<i32>(
            sources,
            #[inline(always)]
            move |a, b, c| (dot::<8>(a, b, signs) + I32.integer(c)) as u64,
        ),
        ("8", _) => Operation::new(sources, wide, move |a, b, c| {
            (dot::<8>(a, b, signs) + wide.integer(c)) as u64
        }),
        ("4", _) => Operation::new(sources, wide, move |a, b, c| {
            (dot::<4>(a, b, signs) + wide.integer(c)) as u64
        }),
        _ => return None,
    };
    Some(Operation {
        is_exact: true,
        ..operation
    })
}

fn of_float8(formats: &str, statement: &Statement) -> Option<Operation> {
    let (left, right) = formats.split_once('_')?;
    let left = Float8::parse(left, statement.architecture)?;
    let right = Float8::parse(right, statement.architecture)?;
    Some(Operation::new([U32, U32, F32], F32, move |a, b, c| {
        let product = |shift: u32| left.widen(a as u32 >> shift) * right.widen(b as u32 >> shift);
        F32.encode(
            [0, 8, 16, 24]
                .map(product)
                .map(f64::from)
                .iter()
                .sum::<f64>()
                + F32.decode(c),
        )
    }))
}
