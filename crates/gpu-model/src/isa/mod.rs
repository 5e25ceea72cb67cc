//! An interpreter for the machine code of GFX9 to GFX12.
//!
//! `disassembler` turns an instruction into text, `syntax` parses the text, and the module for its
//! family turns it into a closure, once. Whatever is missing can be reported by name.

mod action;
mod checked;
mod control;
mod disassembler;
mod hardware_registers;
mod instruction;
mod interpreter;
mod lanes;
mod memory;
mod mode;
mod operand;
mod registers;
mod scalar;
mod syntax;
#[cfg(test)]
mod testing;
mod vector;
mod wave;
mod window;

pub use action::{Flow, Memory};
pub use checked::watch::Watch;
pub use disassembler::runs_on;
pub use interpreter::Interpreter;
pub use lanes::Width;
pub use memory::scratch_descriptor;
pub use mode::Mode;
pub use registers::{EXEC, LOCAL_APERTURE, PRIVATE_APERTURE, TTMP};
pub use wave::{Position, Wave};
