//! Turns machine code into lines of assembly, in nearly the syntax of LLVM.
//!
//! The model has its own, because the disassembler that a runtime brings changes from release to
//! release, may be older than the GPU, and refuses encodings that hardware runs.

mod formats;
mod line;
mod memory;
mod opcodes;
mod vector;

pub use opcodes::runs_on;

use crate::device::Architecture;
use formats::{Format, OPCODES_IN_A_SEGMENT};
use line::{field, Line, LITERAL};

/// The longest instruction.
pub const MAX_WORDS: usize = 3;

/// The text of the instruction that starts in the low bits, and how many words it has.
pub fn disassemble(architecture: Architecture, bits: u128) -> Option<(String, usize)> {
    let format = Format::of(architecture.major, bits as u32)?;
    let number = field(format, bits, "op") + OPCODES_IN_A_SEGMENT * field(format, bits, "segment");
    let (table, number) = match format.name {
        "VOP3" => formats::origin_of_vop3(architecture.major, number),
        name => (name, number),
    };
    let mut line = Line::new(
        architecture,
        format,
        opcodes::find(architecture, table, number)?,
        bits,
    );
    match format.name {
        "VOPD" => return Some((vector::dual_issue(&mut line)?, line.words)),
        "VOP1" | "VOP2" | "VOPC" | "VOP3" => vector::plain(&mut line, table == "VOPC"),
        "VOP3P" => vector::packed(&mut line),
        "SMEM" => memory::scalar(&mut line),
        "DS" => memory::local(&mut line),
        "FLAT" => memory::flat(&mut line),
        "BUFFER" => memory::buffer(&mut line),
        _ => scalar(&mut line),
    }?;
    Some((line.finish(), line.words))
}

fn scalar(line: &mut Line) -> Option<()> {
    for slot in line.opcode.slots() {
        match slot.letter {
            's' => line.push_code(line.get("d"), slot.words)?,
            'a' => line.push_code(line.get("a"), slot.words)?,
            'b' => line.push_code(line.get("b"), slot.words)?,
            'k' => line.push_code(LITERAL, 1)?,
            // A format with no field for it has it in its last source.
            _ => {
                let name = ["i", "b", "a"]
                    .into_iter()
                    .find(|name| line.format.field(name).is_some())?;
                line.push(format!("{:#x}", line.get(name)));
            }
        }
    }
    Some(())
}
