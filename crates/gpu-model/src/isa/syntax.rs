//! Parses a line of assembly.

use super::operand::{enclosed, parse_integer, Operand};
use crate::device::Architecture;
use std::cell::Cell;

/// A word that is not an operand, like `clamp` or `offset:16`.
#[derive(Debug)]
struct Modifier<'a> {
    name: &'a str,
    value: &'a str,
    was_read: Cell<bool>,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub mnemonic: &'a str,
    pub operands: Vec<Operand>,
    modifiers: Vec<Modifier<'a>>,
    pub architecture: Architecture,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str, architecture: Architecture) -> Self {
        let mut words = words(text);
        let mut statement = Self {
            mnemonic: words.next().unwrap_or_default(),
            operands: Vec::new(),
            modifiers: Vec::new(),
            architecture,
        };
        for word in words {
            if let Some(operand) = Operand::parse(word) {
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
        parse_integer(self.modifier(name).unwrap_or("0"))
    }

    /// Accepts the modifiers that steer caches, and tells whether they make an access visible to
    /// other compute units at once, as atomic loads and stores need.
    pub fn is_coherent(&self) -> bool {
        for hint in ["slc", "dlc", "nt", "th"] {
            self.flag(hint);
        }
        let scopes = ["glc", "scc", "sc0", "sc1", "scope"];
        scopes.map(|scope| self.flag(scope)).contains(&true)
    }

    /// Whether an atomic gives back the value that it found.
    pub fn returns_old_value(&self) -> bool {
        self.flag("glc") || self.flag("sc0") || self.number("th").is_some_and(|th| th & 1 != 0)
    }

    /// A modifier like `op_sel:[0,1,0]`, filled up with `default`.
    pub fn list<const N: usize>(&self, name: &str, default: u8) -> Option<[u8; N]> {
        let mut list = [default; N];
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
    use crate::isa::operand::Value;
    use crate::isa::testing::is_modelled;

    fn parse(text: &str) -> Statement<'_> {
        Statement::parse(text, Architecture::parse("gfx908").unwrap())
    }

    #[test]
    fn a_statement_with_modifiers() {
        let statement = parse("\tv_pk_x v1, v[2:3], off offset:-8 op_sel:[1,0]");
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
            let statement = parse(&text);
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
            assert!(parse(&text).operands.len() <= 3, "{text}");
        }
    }

    #[test]
    fn what_is_not_modelled_is_refused_rather_than_ignored() {
        assert!(is_modelled("v_add_f32 v0, v1, v2"));
        for word in [
            "high",
            "mul:3",
            "row_rotate:1",
            "gds",
            "ttmp16",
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
