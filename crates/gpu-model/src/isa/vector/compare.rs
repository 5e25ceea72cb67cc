//! Comparisons, whose mnemonics end in a relation and a format, like `v_cmp_lt_i32`.

use super::format::Format::{self, BF16, F16, F32, F64, I16, I32, I64, U16, U32, U64};
use super::format::{Half, Typed};
use super::operation::Operation;

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// The outcomes of a comparison for which it holds.
#[derive(Clone, Copy)]
pub struct Relation(u8);

impl Relation {
    #[inline(always)]
    pub fn between<T: PartialOrd>(self, a: T, b: T) -> bool {
        let has = |outcome: u8| self.0 & outcome != 0;
        let (less, equal, greater) = (a < b, a == b, a > b);
        let unordered = !(less | equal | greater);
        (less & has(LESS))
            | (equal & has(EQUAL))
            | (greater & has(GREATER))
            | (unordered & has(UNORDERED))
    }
}

pub fn relation(name: &str) -> Option<Relation> {
    Some(Relation(match name {
        "f" => 0,
        "lt" => LESS,
        "eq" => EQUAL,
        "le" => LESS | EQUAL,
        "gt" => GREATER,
        "ne" | "lg" => LESS | GREATER,
        "ge" => GREATER | EQUAL,
        "o" => !UNORDERED,
        "u" => UNORDERED,
        "t" | "tru" => u8::MAX,
        _ => !relation(name.strip_prefix('n')?)?.0,
    }))
}

pub fn operation(name: &str, format: Format) -> Option<Operation> {
    let (kind @ ("cmp" | "cmpx"), name) = name.split_once('_')? else {
        return None;
    };
    let typed = match format {
        U16 => integers::<u16>,
        I16 => integers::<i16>,
        U32 => integers::<u32>,
        I32 => integers::<i32>,
        U64 => integers::<u64>,
        I64 => integers::<i64>,
        F16 => floats::<Half>,
        F32 => floats::<f32>,
        F64 => floats::<f64>,
        BF16 => return None,
    };
    Some(Operation {
        writes_exec: kind == "cmpx",
        ..typed(name)?
    })
}

fn test(
    sources: [Format; 3],
    holds: impl Fn(u64, u64) -> bool + Send + Sync + Copy + 'static,
) -> Operation {
    Operation::dense_with_bits::<bool>(
        sources,
        #[inline(always)]
        move |a, b, _, _| (0, holds(a, b)),
    )
}

fn integers<T: Typed>(name: &str) -> Option<Operation> {
    let holds = relation(name)?;
    Some(test(
        [T::FORMAT; 3],
        #[inline(always)]
        move |a, b| match T::FORMAT {
            U64 => holds.between(a, b),
            I64 => holds.between(a as i64, b as i64),
            U32 => holds.between(a as u32, b as u32),
            format => holds.between(format.integer(a) as i32, format.integer(b) as i32),
        },
    ))
}

fn floats<T: Typed>(name: &str) -> Option<Operation> {
    if name == "class" {
        let classes = if T::FORMAT == F16 { U16 } else { U32 };
        return Some(Operation {
            follows_mode: false,
            ..test(
                [T::FORMAT, classes, classes],
                #[inline(always)]
                |a, classes| (classes as u32 >> class(T::FORMAT, a)) & 1 != 0,
            )
        });
    }
    let holds = relation(name)?;
    Some(test(
        [T::FORMAT; 3],
        #[inline(always)]
        move |a, b| holds.between(T::FORMAT.decode(a), T::FORMAT.decode(b)),
    ))
}

/// The two NaNs are classes 0 and 1. Then come the numbers in order, from -∞ at 2 to +∞ at 9.
#[inline(always)]
fn class(format: Format, bits: u64) -> u32 {
    let (size, infinity) = (bits & (format.sign_bit() - 1), format.exponent_mask());
    let steps =
        u32::from(size != 0) + u32::from(size & infinity != 0) + u32::from(size == infinity);
    if format.is_nan(bits) {
        u32::from(!format.is_signalling_nan(bits))
    } else if bits & format.sign_bit() != 0 {
        5 - steps
    } else {
        6 + steps
    }
}

#[cfg(test)]
mod tests {
    use crate::isa::registers::VCC;
    use crate::isa::testing::{lanes, run};

    #[test]
    fn a_vector_comparison_sets_a_bit_for_each_active_lane_that_passes() {
        for (comparison, mask) in [
            ("eq_u32 vcc, v0, 2", 0b0100),
            ("ne_u32 vcc, v0, 2", 0b1011),
            ("lt_u32 vcc, v0, 2", 0b0011),
            ("le_u32 vcc, v0, 2", 0b0111),
            ("gt_u32 vcc, v0, 2", 0b1000),
            ("ge_u32 vcc, v0, 2", 0b1100),
            ("gt_i32 vcc, v0, -1", 0b1111),
            ("gt_u32 vcc, v0, -1", 0),
            ("gt_i64 vcc, v[0:1], -1", 0b1111),
            ("gt_u64 vcc, v[0:1], -1", 0),
            ("eq_u16 vcc, v0, 0x10001", 0b0010),
            ("lt_f32 vcc, -2.0, -1.0", 0b1111),
        ] {
            let program = format!("s_mov_b64 vcc, -1; v_cmp_{comparison}");
            assert_eq!(lanes(&program, "vcc")[0], mask, "{comparison}");
        }
    }

    #[test]
    fn a_nan_passes_only_the_negated_relations() {
        for relation in [
            "eq", "lt", "gt", "le", "ge", "lg", "neq", "nlt", "ngt", "nle", "nge",
        ] {
            let mask = lanes(&format!("v_cmp_{relation}_f32 vcc, 0x7fc00000, 1.0"), "vcc")[0];
            assert_eq!(mask != 0, relation.starts_with('n'), "{relation}");
        }
    }

    #[test]
    fn cmpx_also_narrows_the_active_lanes() {
        let wave = run("v_cmpx_lt_u32 s[0:1], v0, 2");
        assert_eq!((wave.pair(0), wave.exec()), (0b11, 0b11));
        let wave = run("gfx1030: v_cmpx_lt_u32 v0, 2");
        assert_eq!((wave.pair(VCC), wave.exec()), (0, 0b11));
    }

    #[test]
    fn a_mask_of_32_lanes_leaves_the_next_register_alone() {
        let wave = run("gfx1100: s_mov_b32 s1, 7; v_cmp_lt_u32 s0, v0, 2");
        assert_eq!(wave.scalars[..2], [0b11, 7]);
    }
}
