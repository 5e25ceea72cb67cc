//! Which registers an instruction involves, for following undefined bits through it.

use super::undefined::{registers_of, SCALARS, SCC};
use crate::isa::operand::{Operand, Value};
use crate::isa::registers::VCC;
use crate::isa::syntax::Statement;

/// The names of instructions that move bits or mask them, as copying a struct with padding takes.
const MOVES: &str = "mov movk cmov cmovk movrels movreld movrelsd accvgpr swap cndmask cselect \
    and andn2 orn2 bfi perm pack readlane readfirstlane writelane permlane16 permlanex16 \
    permlane64 swizzle permute bpermute";
/// These only move if they shift whole bytes, or put a field beside the undefined bits.
const PLACINGS: &str = "or or3 lshl lshr lshlrev lshrrev ashr ashrrev bfe alignbit alignbyte sext";
const READING_VCC: [&str; 6] = ["cndmask", "div_fmas", "_ci_", "addc", "subb", "cbranch_vcc"];

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// It changes nothing but its wave's registers and the program counter, and does so predictably.
    Computes,
    /// It sees to undefined bits itself.
    Accesses,
    /// What it writes to its first operand is defined.
    Other,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Manner {
    Moves,
    Places,
    Computes,
}

pub struct Uses {
    pub effect: Effect,
    pub manner: Manner,
    /// All that it may read or write. The `sources` come first.
    pub registers: Vec<usize>,
    pub sources: usize,
    /// Whether `m0` chooses its registers, so that it may involve any.
    pub is_relative: bool,
    pub compared: Option<[Operand; 2]>,
}

impl Uses {
    pub fn of(statements: &[Statement], effect: Effect) -> Self {
        let (mut sources, mut others) = (Vec::new(), Vec::new());
        let has = |part: &str| statements.iter().any(|each| each.mnemonic.contains(part));
        for Statement { operands, .. } in statements {
            others.extend(operands.iter().take(1).flat_map(registers_of));
            sources.extend(operands.iter().skip(1).flat_map(registers_of));
        }
        match effect {
            Effect::Computes => {
                let vcc = SCALARS + VCC..SCALARS + VCC + 2;
                sources.extend(vcc.filter(|_| READING_VCC.into_iter().any(has)));
                let is_scalar = statements
                    .iter()
                    .any(|each| each.mnemonic.starts_with("s_"));
                others.extend(is_scalar.then_some(SCC));
            }
            Effect::Accesses => (sources, others) = Default::default(),
            Effect::Other => sources.clear(),
        }
        sources.sort_unstable();
        sources.dedup();
        others.retain(|register| !sources.contains(register));
        let compared = statements
            .iter()
            .find(|each| each.mnemonic.contains("_cmp"));
        Self {
            effect,
            manner: statements.iter().map(manner).max().unwrap_or(Manner::Moves),
            sources: sources.len(),
            registers: [sources, others].concat(),
            is_relative: has("_movrel"),
            compared: compared.and_then(|each| each.operands.last_chunk().copied()),
        }
    }
}

fn manner(statement: &Statement) -> Manner {
    let mut words = statement.mnemonic.split('_').skip(1);
    let name = words
        .find(|word| !matches!(*word, "dual" | "pk"))
        .unwrap_or_default();
    let is_in = |names: &str| names.split_whitespace().any(|known| known == name);
    match words.next() {
        _ if is_in(MOVES) => Manner::Moves,
        // That is how a bit field is set to one.
        _ if name == "or" && takes_a_constant(statement) => Manner::Moves,
        Some("add") => Manner::Computes,
        _ if is_in(PLACINGS) => Manner::Places,
        _ => Manner::Computes,
    }
}

/// Unoptimised code has its variables in vector registers, and its constants in scalar ones, which
/// come last. Optimised code puts a scalar register first, since that has the shorter encoding.
fn takes_a_constant(statement: &Statement) -> bool {
    let operands = &statement.operands;
    operands.iter().any(|each| each.immediate().is_some())
        || matches!(operands[..], [_, first, last]
            if matches!((first.value, last.value), (Value::Vector { .. }, Value::Scalar { .. })))
}
