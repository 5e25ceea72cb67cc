//! Comparisons, whose mnemonics end in a relation and a format, like `v_cmp_lt_i32`.

use super::operation::{Denormals, Operation};
use super::Format::{self, U32};
use std::cmp::Ordering::{Equal, Greater, Less};

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// The outcomes of a comparison for which it holds.
#[derive(Clone, Copy)]
pub struct Relation(u8);

impl Relation {
    pub fn between<T: PartialOrd>(self, a: T, b: T) -> bool {
        let outcome = match a.partial_cmp(&b) {
            Some(Less) => LESS,
            Some(Equal) => EQUAL,
            Some(Greater) => GREATER,
            None => UNORDERED,
        };
        self.0 & outcome != 0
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
    let operation = if name == "class" {
        let lane = move |a, classes: u64, _, _| (0, (classes >> class(format, a)) & 1 != 0);
        Operation {
            denormals: Denormals::Kept,
            ..Operation::with_bits([format, U32, U32], None, lane)
        }
    } else if format.is_float() {
        let holds = relation(name)?;
        Operation::with_bits([format; 3], None, move |a, b, _, _| {
            (0, holds.between(format.decode(a), format.decode(b)))
        })
    } else {
        let holds = relation(name)?;
        Operation::with_bits([format; 3], None, move |a, b, _, _| {
            (0, holds.between(format.sort_key(a), format.sort_key(b)))
        })
    };
    Some(Operation {
        writes_mask: true,
        writes_exec: kind == "cmpx",
        ..operation
    })
}

/// The two NaNs are classes 0 and 1. Then come the numbers in order, from -∞ at 2 to +∞ at 9.
fn class(format: Format, bits: u64) -> u32 {
    let value = format.decode(bits);
    if value.is_nan() {
        return u32::from(!format.is_signalling_nan(bits));
    }
    let size = value.abs();
    let steps = u32::from(size > 0.0)
        + u32::from(size >= format.smallest_normal())
        + u32::from(size.is_infinite());
    if value.is_sign_negative() {
        5 - steps
    } else {
        6 + steps
    }
}

#[cfg(test)]
mod tests {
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
    }
}
