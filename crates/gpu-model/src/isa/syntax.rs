//! Parses a line of LLVM's AMDGPU assembly.

use super::operand::{enclosed, parse_integer, Operand, Value};
use std::cell::Cell;

/// Operands that spell out the low 16 bits of their instruction with names.
const SYMBOLIC: [&str; 3] = ["hwreg(", "sendmsg(", "swizzle("];
const ENCODING_SUFFIXES: [&str; 4] = ["_e32", "_e64", "_sdwa", "_dpp"];

/// A word that is not an operand, like `clamp` or `offset:16`.
#[derive(Debug)]
struct Modifier<'a> {
    name: &'a str,
    value: &'a str,
    was_read: Cell<bool>,
}

#[derive(Debug)]
pub struct Statement<'a> {
    /// Without the suffix that names the encoding.
    pub mnemonic: &'a str,
    pub operands: Vec<Operand>,
    modifiers: Vec<Modifier<'a>>,
    pub encoding: u64,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str, encoding: u64) -> Self {
        let mut words = words(text);
        let name = words.next().unwrap_or_default();
        let plain = ENCODING_SUFFIXES
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix));
        let mut statement = Self {
            mnemonic: plain.unwrap_or(name),
            operands: Vec::new(),
            modifiers: Vec::new(),
            encoding,
        };
        // Its operands have a syntax of their own, and every access has finished anyway.
        if name == "s_waitcnt" {
            return statement;
        }
        for word in words {
            let symbolic = statement
                .symbolic(word)
                .map(|bits| Operand::new(Value::Integer(bits)));
            if let Some(operand) = symbolic.or_else(|| Operand::parse(word)) {
                statement.operands.push(operand);
            } else {
                let (name, value) = word.split_once(':').unwrap_or((word, ""));
                statement.modifiers.push(Modifier {
                    name,
                    value,
                    was_read: Cell::new(false),
                });
            }
        }
        statement
    }

    fn symbolic(&self, word: &str) -> Option<i64> {
        if let Some(names) = enclosed(word, "gpr_idx(", ")") {
            let slots = ["SRC0", "SRC1", "SRC2", "DST"].iter().enumerate();
            return Some(
                slots
                    .map(|(bit, slot)| i64::from(names.contains(slot)) << bit)
                    .sum(),
            );
        }
        let is_symbolic = SYMBOLIC.iter().any(|start| word.starts_with(start));
        is_symbolic.then_some((self.encoding as u16).into())
    }

    /// Whether every modifier has been read. An unread one would be silently ignored.
    pub fn is_understood(&self) -> bool {
        self.modifiers
            .iter()
            .all(|modifier| modifier.was_read.get())
    }

    /// The text after a modifier's colon.
    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        let modifier = self
            .modifiers
            .iter()
            .find(|modifier| modifier.name == name)?;
        modifier.was_read.set(true);
        Some(modifier.value)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    /// A modifier's number, zero if it is absent, or `None` if it is something else.
    pub fn number(&self, name: &str) -> Option<i64> {
        let text = self.modifier(name).unwrap_or("0");
        self.symbolic(text).or_else(|| parse_integer(text))
    }

    /// A modifier like `op_sel:[0,1,0]`, filled up with `default`.
    pub fn list(&self, name: &str, default: u8) -> Option<[u8; 4]> {
        let mut list = [default; 4];
        if let Some(text) = self.modifier(name) {
            for (index, item) in enclosed(text, "[", "]")?.split(',').enumerate() {
                *list.get_mut(index)? = item.parse().ok()?;
            }
        }
        Some(list)
    }

    /// The operands, if there are exactly `N`.
    pub fn exactly<const N: usize>(&self) -> Option<[Operand; N]> {
        self.operands.as_slice().try_into().ok()
    }

    /// The operands, filled up with zeroes, if there are at most `N`.
    pub fn at_most<const N: usize>(&self) -> Option<[Operand; N]> {
        let mut operands = [Operand::ZERO; N];
        operands
            .get_mut(..self.operands.len())?
            .copy_from_slice(&self.operands);
        Some(operands)
    }

    /// How many vector registers a wave needs to run the statement.
    pub fn vector_registers(&self) -> usize {
        let end = |operand: &Operand| Some(operand.vector()? + operand.words());
        self.operands.iter().filter_map(end).max().unwrap_or(0)
    }
}

/// Splits at the commas and spaces that are outside brackets.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth == 0 && (c == ',' || c.is_whitespace())
    })
    .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::testing::is_modelled;

    #[test]
    fn a_statement_with_modifiers() {
        let statement = Statement::parse("\tv_pk_x_e64 v1, v[2:3], off offset:-8 op_sel:[1,0]", 0);
        assert_eq!(statement.mnemonic, "v_pk_x");
        assert_eq!(
            (statement.operands.len(), statement.vector_registers()),
            (3, 4)
        );
        assert_eq!(statement.number("offset"), Some(-8));
        assert!(!statement.is_understood());
        assert_eq!(statement.list("op_sel", 7), Some([1, 0, 7, 7]));
        assert!(statement.is_understood());
    }

    #[test]
    fn printed_operands_are_read_back_and_damaged_ones_cause_no_panic() {
        let mut rng = fastrand::Rng::with_seed(13);
        for _ in 0..2000 {
            let (first, count, bits) = (rng.usize(..100), rng.usize(2..17), rng.u32(..));
            let last = first + count - 1;
            let mut text = format!("v_x s[{first}:{last}], -|v{first}|, {bits:#x} offset:-{count}");
            let statement = Statement::parse(&text, 0);
            let values = statement.exactly().unwrap().map(|operand| operand.value);
            let expected = [
                Value::Scalar { first, count },
                Value::Vector { first, count: 1 },
                Value::Literal(bits),
            ];
            assert_eq!(
                (values, statement.number("offset")),
                (expected, Some(-(count as i64))),
                "{text}"
            );

            let at = rng.usize(..text.len());
            text.replace_range(
                at..=at,
                rng.choice(["", "[", ")", "|", "-", ":", "é", "0x"])
                    .unwrap(),
            );
            assert!(Statement::parse(&text, 0).operands.len() <= 3, "{text}");
        }
    }

    #[test]
    fn symbolic_operands_become_numbers() {
        for (text, number) in [
            ("hwreg(HW_REG_MODE, 4, 2)", 0x901),
            ("gpr_idx(SRC0,DST)", 9),
        ] {
            let [operand] = Statement::parse(&format!("s_x {text}"), 0xb880_0901)
                .exactly()
                .unwrap();
            assert_eq!(operand.immediate(), Some(number));
        }
    }

    #[test]
    fn what_is_not_modelled_is_refused_rather_than_ignored() {
        assert!(is_modelled("v_add_f32 v0, v1, v2"));
        for word in [
            "high",
            "mul:3",
            "row_share:1",
            "gds",
            "ttmp0",
            "v256",
            "s[3:2]",
            "v[1:",
            "-",
            "é",
        ] {
            assert!(
                !is_modelled(&format!("v_add_f32 v0, v1, v2 {word}")),
                "{word}"
            );
        }
    }
}
