//! Fetches and runs instructions. Each thread of the host that runs waves has an interpreter.

use super::action::{self, Flow, Memory, Spare};
use super::checked::trials;
use super::instruction::{Encoding, Instruction};
use super::lanes::Width;
use super::mode::Mode;
use super::registers::M0;
use super::wave::Wave;
use crate::device::Architecture;
use crate::gpu::memory::View;
use crate::settings::{Trace, SETTINGS};

/// How many instructions a wave runs at most before another gets its turn.
const TIME_SLICE: usize = 1000;
const CACHE_LINES: usize = 1 << 14;
/// No instruction lies at an odd address.
const NOWHERE: u64 = u64::MAX;

#[derive(Clone, Copy)]
struct CacheLine {
    address: u64,
    instruction: Option<&'static Instruction>,
}

pub struct Interpreter {
    architecture: Architecture,
    traces: bool,
    cache: Box<[CacheLine; CACHE_LINES]>,
    /// The lines whose addresses are valid.
    filled: Vec<usize>,
    spare: Box<Spare>,
    /// On which an instruction with undefined inputs is tried.
    trial: Wave,
}

impl Interpreter {
    pub fn new(architecture: Architecture) -> Self {
        let empty = CacheLine {
            address: NOWHERE,
            instruction: None,
        };
        Self {
            architecture,
            traces: SETTINGS.trace >= Trace::Instructions,
            cache: Box::new([empty; CACHE_LINES]),
            filled: Vec::new(),
            spare: action::spare(),
            trial: Wave::new(0, Width::Wave64, Mode::of_kernel(0, architecture), 0),
        }
    }

    /// Forgets which instruction is where. Other code may have been loaded since the last dispatch.
    pub fn invalidate(&mut self) {
        for slot in self.filled.drain(..) {
            self.cache[slot].address = NOWHERE;
        }
    }

    /// Runs a wave until it ends, has to wait or has used up its time slice.
    pub fn run(&mut self, wave: &mut Wave, memory: &mut Memory) -> Flow {
        for _ in 0..TIME_SLICE {
            let slot = (wave.pc / 4) as usize % CACHE_LINES;
            let mut instruction = match self.cache[slot] {
                CacheLine {
                    address,
                    instruction: Some(instruction),
                } if address == wave.pc => instruction,
                _ => self.fetch(&mut memory.global, wave.pc, slot),
            };
            if self.traces || wave.mode.indexes_registers() {
                instruction = self.trace_and_index(instruction, wave);
            }
            wave.pc += instruction.encoding.bytes();
            wave.reserve_vectors(instruction.vector_registers);
            let Instruction { action, uses, .. } = instruction;
            let flow = if wave.undefined.any() {
                trials::perform(
                    (action, uses),
                    wave,
                    memory,
                    (&mut self.spare, &mut self.trial),
                )
            } else {
                action.perform(wave, memory, &mut self.spare)
            };
            if flow != Flow::Next {
                return flow;
            }
        }
        Flow::Ready
    }

    #[cold]
    fn fetch(&mut self, memory: &mut View, address: u64, slot: usize) -> &'static Instruction {
        let code = Encoding::read(memory, address);
        let line = &mut self.cache[slot];
        if line.address == NOWHERE {
            self.filled.push(slot);
        }
        // A kernel that is launched again finds its instructions without the shared table's lock.
        let instruction = (line.instruction)
            .filter(|old| code.starts_with(old.encoding))
            .unwrap_or_else(|| Instruction::get(self.architecture, code, None));
        (line.address, line.instruction) = (address, Some(instruction));
        instruction
    }

    #[cold]
    fn trace_and_index(&self, plain: &'static Instruction, wave: &Wave) -> &'static Instruction {
        if self.traces {
            crate::log(format_args!("{:#x}: {}", wave.pc, plain.text));
        }
        if wave.mode.indexes_registers() && plain.text.starts_with("v_") {
            let index = Some(wave.scalars[M0] as u16);
            return Instruction::get(self.architecture, plain.encoding, index);
        }
        plain
    }
}
