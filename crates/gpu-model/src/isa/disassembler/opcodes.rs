//! The name and the operands of each opcode, from the tables that `opcode-tables` generates.

use crate::device::Architecture;
use std::collections::HashMap;
use std::sync::OnceLock;

type Table = HashMap<(&'static str, u32), Opcode>;

/// One architecture for each set of instructions, and the file of its generation.
const SETS: [(&str, &str); 10] = [
    ("gfx900", GFX9),
    ("gfx906", GFX9),
    ("gfx908", GFX9),
    ("gfx90a", GFX9),
    ("gfx942", GFX9),
    ("gfx1012", GFX10),
    ("gfx1030", GFX10),
    ("gfx1100", GFX11),
    ("gfx1150", GFX11),
    ("gfx1200", GFX12),
];
static GFX9: &str = include_str!("opcodes/gfx9.txt");
static GFX10: &str = include_str!("opcodes/gfx10.txt");
static GFX11: &str = include_str!("opcodes/gfx11.txt");
static GFX12: &str = include_str!("opcodes/gfx12.txt");

#[derive(Clone, Copy)]
pub struct Opcode {
    pub name: &'static str,
    operands: &'static str,
}

/// An operand's letter, and how many registers it spans.
#[derive(Clone, Copy)]
pub struct Slot {
    /// As the fields of a format. Also `s` for a scalar result, `n` for a mask that is read, `k` for
    /// a literal, and a capital for accumulation registers.
    pub letter: char,
    pub words: u32,
    pub is_half: bool,
}

impl Opcode {
    pub fn slots(self) -> impl Iterator<Item = Slot> {
        self.operands.split_terminator(',').filter_map(|slot| {
            let (letter, size) = slot.split_at_checked(1)?;
            Some(Slot {
                letter: letter.chars().next()?,
                words: size.parse().unwrap_or(1),
                is_half: size == "h",
            })
        })
    }

    pub fn slot(self, letter: char) -> Option<Slot> {
        self.slots().find(|slot| slot.letter == letter)
    }
}

/// The position in [`SETS`] of the architecture that has all instructions of this one.
fn set_of(architecture: Architecture) -> Option<usize> {
    let name = match architecture.to_string().as_str() {
        "gfx900" | "gfx902" | "gfx909" | "gfx90c" => "gfx900",
        "gfx904" | "gfx906" => "gfx906",
        "gfx908" => "gfx908",
        "gfx90a" => "gfx90a",
        "gfx940" | "gfx941" | "gfx942" => "gfx942",
        name => match name.split_at(name.len() - 1).0 {
            "gfx101" => "gfx1012",
            "gfx103" => "gfx1030",
            "gfx110" => "gfx1100",
            "gfx115" => "gfx1150",
            "gfx120" => "gfx1200",
            _ => return None,
        },
    };
    SETS.iter().position(|&(set, _)| set == name)
}

pub fn runs_on(architecture: Architecture) -> bool {
    set_of(architecture).is_some()
}

pub fn find(architecture: Architecture, format: &'static str, number: u32) -> Option<Opcode> {
    static TABLES: [OnceLock<Table>; SETS.len()] = [const { OnceLock::new() }; SETS.len()];
    let set = set_of(architecture)?;
    let table = TABLES[set].get_or_init(|| parse(SETS[set]));
    table.get(&(format, number)).copied()
}

/// A line has the format, the number, the name and the operands. Then come the architectures that
/// have it, unless all do.
fn parse((set, text): (&str, &'static str)) -> Table {
    let row = |line: &'static str| {
        let mut words = line.split(' ');
        let key = (words.next()?, words.next()?.parse().ok()?);
        let (name, operands) = (words.next()?, words.next()?.trim_start_matches('-'));
        let has_it = words.clone().next().is_none() || words.any(|only| only == set);
        has_it.then_some((key, Opcode { name, operands }))
    };
    text.lines().filter_map(row).collect()
}
