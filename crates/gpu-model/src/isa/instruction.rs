//! Decoded instructions. Each encoding is decoded once, and kept for as long as the process lives.

use super::action::Action;
use super::checked::uses::{Effect, Uses};
use super::disassembler::{self, MAX_WORDS};
use super::syntax::Statement;
use super::{control, hardware_registers, memory, scalar, vector};
use crate::device::Architecture;
use crate::gpu::memory::View;
use crate::lock;
use crate::settings::{Trace, SETTINGS};
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

/// The words of an instruction, and how many there are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Encoding(u128, usize);

impl Encoding {
    /// As many words as the longest instruction has, or as are mapped.
    pub fn read(memory: &mut View, address: u64) -> Self {
        let first = u128::from(memory.read::<u32>(address));
        let rest = memory.read_words(address.wrapping_add(4), MAX_WORDS - 1);
        Self(first | (rest << 32), MAX_WORDS)
    }

    fn first(self, words: usize) -> Self {
        Self(self.0 & ((1 << (32 * words)) - 1), words)
    }

    pub fn starts_with(self, other: Self) -> bool {
        self.first(other.1) == other
    }

    #[inline(always)]
    pub fn bytes(self) -> u64 {
        4 * self.1 as u64
    }
}

/// The last part is the value of `m0` that indexes the instruction's registers, if one does.
type Key = (Architecture, Encoding, Option<u16>);

static KNOWN: LazyLock<Mutex<HashMap<Key, &'static Instruction>>> = LazyLock::new(Mutex::default);

pub struct Instruction {
    pub action: Action,
    pub encoding: Encoding,
    pub vector_registers: usize,
    pub uses: Uses,
    pub text: String,
}

impl Instruction {
    /// The instruction with which `code` starts.
    pub fn get(architecture: Architecture, code: Encoding, index: Option<u16>) -> &'static Self {
        let mut known = lock(&KNOWN);
        let find = |words| {
            known
                .get(&(architecture, code.first(words), index))
                .copied()
        };
        (1..=MAX_WORDS).find_map(find).unwrap_or_else(|| {
            let new = Box::leak(Box::new(Self::decode(architecture, code, index)));
            known.insert((architecture, new.encoding, index), new);
            new
        })
    }

    fn decode(architecture: Architecture, code: Encoding, index: Option<u16>) -> Self {
        let Some((text, words)) = disassembler::disassemble(architecture, code.0) else {
            let [first, second] = [code.0 as u32, (code.0 >> 32) as u32];
            stop!("the instruction {first:#010x} {second:#010x} of {architecture} is not modelled");
        };
        if SETTINGS.trace == Trace::NewInstructions {
            crate::log(format_args!("{text}"));
        }
        let Some((action, vector_registers, uses)) = translate(&text, architecture, index) else {
            let manner = index.map_or("", |_| " with a register index");
            stop!("the instruction `{text}` is not modelled{manner}");
        };
        Self {
            action,
            encoding: code.first(words),
            vector_registers,
            uses,
            text,
        }
    }
}

/// What a line of assembly does, how many vector registers a wave needs for it, and which it uses.
/// Gives `None` if the instruction, or one of its operands or modifiers, is not modelled.
pub fn translate(
    text: &str,
    architecture: Architecture,
    index: Option<u16>,
) -> Option<(Action, usize, Uses)> {
    let parse = |text| Statement::parse(text, architecture);
    let mut statements: Vec<_> = text.split("::").map(parse).collect();
    let (action, effect) = match statements.as_mut_slice() {
        [first, second] => (vector::dual_issue([first, second])?, Effect::Computes),
        [statement] => {
            if let Some(index) = index {
                vector::add_index(statement, index)?;
            }
            let of = |family: fn(&Statement) -> Option<Action>, effect| {
                Some((family(statement)?, effect))
            };
            of(control::action, Effect::Other)
                .or_else(|| of(control::branch, Effect::Computes))
                .or_else(|| of(hardware_registers::action, Effect::Other))
                .or_else(|| of(memory::action, Effect::Accesses))
                .or_else(|| of(scalar::action, Effect::Computes))
                .or_else(|| of(vector::action, Effect::Computes))?
        }
        _ => return None,
    };
    let registers = statements.iter().map(Statement::vector_registers).max()?;
    let is_understood = statements.iter().all(Statement::is_understood);
    is_understood.then(|| (action, registers, Uses::of(&statements, effect)))
}
