//! An interpreter for the machine code of gfx908 and the GFX9 devices before it.
//!
//! AMD's disassembler turns an instruction into text, `syntax` parses the text, and the module for
//! its family turns it into a closure. So there are no opcode tables, and whatever is missing can
//! be reported by name.

mod control;
mod decoder;
mod disassembler;
mod memory;
mod mode;
mod operand;
mod scalar;
mod syntax;
#[cfg(test)]
mod testing;
mod vector;
mod wave;

pub use decoder::Decoder;
pub use memory::{Memory, LOCAL_APERTURE, PRIVATE_APERTURE, SCRATCH_DESCRIPTOR};
pub use mode::Mode;
pub use wave::{Wave, LANES};

use syntax::Statement;

/// Why a wave stopped running, from the most active state to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    /// It can go on at once, but it is another wave's turn.
    Ready,
    /// It has executed `s_sleep`, so it probably waits for another wave.
    Asleep,
    Barrier,
    End,
}

/// What an instruction does.
enum Action {
    Compute(Box<dyn Fn(&mut Wave)>),
    Access(Box<Access>),
    Yield(Flow),
}

type Access = dyn Fn(&mut Wave, &mut Memory);

impl Action {
    fn compute(action: impl Fn(&mut Wave) + 'static) -> Option<Self> {
        Some(Self::Compute(Box::new(action)))
    }

    fn access(action: impl Fn(&mut Wave, &mut Memory) + 'static) -> Option<Self> {
        Some(Self::Access(Box::new(action)))
    }

    /// Gives `None` if the instruction, or one of its operands or modifiers, is not modelled.
    fn of(statement: &Statement) -> Option<Self> {
        let families = [
            control::action,
            mode::action,
            memory::action,
            scalar::action,
            vector::action,
        ];
        let action = families.iter().find_map(|family| family(statement))?;
        statement.is_understood().then_some(action)
    }

    fn perform(&self, wave: &mut Wave, memory: &mut Memory) -> Option<Flow> {
        match self {
            Self::Compute(action) => action(wave),
            Self::Access(action) => action(wave, memory),
            Self::Yield(flow) => return Some(*flow),
        }
        None
    }
}
