//! An instruction's bits, and the line of assembly that is being written for them.

use super::formats::{Bits, Format};
use super::opcodes::Opcode;
use crate::device::Architecture;

// The codes of the operands that are no scalar registers.
pub const VCC: u32 = 106;
pub const LITERAL: u32 = 255;
pub const FIRST_VECTOR: u32 = 256;

pub struct Line {
    pub architecture: Architecture,
    pub format: &'static Format,
    pub opcode: Opcode,
    bits: u128,
    /// How many words have been used.
    pub words: usize,
    operands: Vec<String>,
    modifiers: Vec<String>,
}

/// A field's value, or zero if the format lacks it.
pub fn field(format: &Format, bits: u128, name: &str) -> u32 {
    let value = |field: Bits| (bits >> field.first) as u32 & ((1 << field.count) - 1);
    format.field(name).map_or(0, value)
}

impl Line {
    pub fn new(
        architecture: Architecture,
        format: &'static Format,
        opcode: Opcode,
        bits: u128,
    ) -> Self {
        Self {
            architecture,
            format,
            opcode,
            bits,
            words: format.words,
            operands: Vec::new(),
            modifiers: Vec::new(),
        }
    }

    pub fn get(&self, name: &str) -> u32 {
        field(self.format, self.bits, name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name) != 0
    }

    pub fn get_signed(&self, name: &str) -> i32 {
        let unused = 32 - self.format.field(name).map_or(1, |field| field.count);
        (self.get(name) << unused) as i32 >> unused
    }

    /// The word after the format's own: a literal, or the controls of SDWA or DPP.
    pub fn extension(&mut self) -> u32 {
        self.words = self.format.words + 1;
        (self.bits >> (32 * self.format.words)) as u32
    }

    /// The code of the operand that reads as zero. GFX9 has none.
    pub fn null(&self) -> Option<u32> {
        match self.architecture.major {
            9 => None,
            10 => Some(125),
            _ => Some(124),
        }
    }

    /// The text of the operand with that code.
    pub fn operand(&mut self, code: u32, words: u32) -> Option<String> {
        const FLOATS: [&str; 9] = [
            "0.5",
            "-0.5",
            "1.0",
            "-1.0",
            "2.0",
            "-2.0",
            "4.0",
            "-4.0",
            "0.15915494309189532",
        ];
        const APERTURES: [&str; 4] = [
            "shared_base",
            "shared_limit",
            "private_base",
            "private_limit",
        ];
        let name = match (code, words) {
            _ if Some(code) == self.null() => "null",
            (VCC, 1) => "vcc_lo",
            (VCC, 2) => "vcc",
            (107, 1) => "vcc_hi",
            (..=105, _) => return Some(registers("s", code, words)),
            (108..=123, _) => return Some(registers("ttmp", code - 108, words)),
            (124 | 125, 1) => "m0",
            (126, 1) => "exec_lo",
            (126, 2) => "exec",
            (127, 1) => "exec_hi",
            (128..=192, _) => return Some((code - 128).to_string()),
            (193..=208, _) => return Some(format!("-{}", code - 192)),
            (235..=238, _) => return Some(format!("src_{}", APERTURES[code as usize - 235])),
            (240..=248, _) => FLOATS[code as usize - 240],
            (251, _) => "src_vccz",
            (252, _) => "src_execz",
            (253, _) => "src_scc",
            (LITERAL, _) => return Some(format!("{:#x}", self.extension())),
            (FIRST_VECTOR.., _) => return Some(registers("v", code - FIRST_VECTOR, words)),
            _ => return None,
        };
        Some(name.to_owned())
    }

    pub fn push(&mut self, operand: String) {
        self.operands.push(operand);
    }

    pub fn push_code(&mut self, code: u32, words: u32) -> Option<()> {
        let operand = self.operand(code, words)?;
        self.push(operand);
        Some(())
    }

    pub fn modifier(&mut self, modifier: impl Into<String>) {
        self.modifiers.push(modifier.into());
    }

    /// Writes `name:value`, unless the value is zero.
    pub fn number(&mut self, name: &str, value: impl Into<i64>) {
        let value = value.into();
        if value != 0 {
            self.modifier(format!("{name}:{value}"));
        }
    }

    /// Writes the names of those one-bit fields that are set.
    pub fn flags(&mut self, names: &[&str]) {
        for &name in names {
            if self.has(name) {
                self.modifier(name);
            }
        }
    }

    /// Writes `name:[…]`, with `count` numbers of `width` bits each.
    pub fn list(&mut self, name: &str, bits: u32, count: u32, width: u32) {
        let item = |index: u32| ((bits >> (width * index)) & ((1 << width) - 1)).to_string();
        self.modifier(format!(
            "{name}:[{}]",
            Vec::from_iter((0..count).map(item)).join(",")
        ));
    }

    /// Gives the text, and starts again.
    pub fn finish(&mut self) -> String {
        let mut parts = vec![
            self.opcode.name.to_owned(),
            std::mem::take(&mut self.operands).join(", "),
        ];
        parts.append(&mut self.modifiers);
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }
}

/// The tables have the sizes of wave32, which may reach past the last register in wave64.
pub fn registers(file: &str, first: u32, words: u32) -> String {
    match words {
        1 => format!("{file}{first}"),
        _ => format!("{file}[{first}:{}]", (first + words - 1).min(255)),
    }
}
