//! Fetches, decodes and runs instructions, and remembers what it has decoded.

use super::syntax::Statement;
use super::{disassembler, vector, Action, Flow, Memory, Wave};
use crate::device::Architecture;
use crate::gpu::memory::View;
use crate::settings::{Trace, SETTINGS};
use std::collections::HashMap;

/// How many instructions a wave runs at most before another gets its turn.
const TIME_SLICE: usize = 1000;
const CACHE_LINES: usize = 1 << 14;

struct Instruction {
    text: String,
    encoding: u64,
    bytes: u64,
    vector_registers: usize,
    action: Action,
}

impl Instruction {
    fn decode(architecture: Architecture, encoding: u64) -> Self {
        let (text, bytes) = disassembler::disassemble(architecture, encoding);
        if SETTINGS.trace == Trace::NewInstructions {
            crate::log(format_args!("{text}"));
        }
        let statement = Statement::parse(&text, encoding);
        Self {
            encoding,
            bytes,
            vector_registers: statement.vector_registers(),
            action: Action::of(&statement)
                .unwrap_or_else(|| stop!("the instruction `{text}` is not modelled")),
            text,
        }
    }

    /// Runs a vector instruction while `s_set_gpr_idx_on` is in force.
    fn perform_indexed(&self, wave: &mut Wave, memory: &mut Memory) -> Option<Flow> {
        let refuse = || -> ! { stop!("`{}` is not modelled with a register index", self.text) };
        let statement = Statement::parse(&self.text, self.encoding);
        let statement = vector::indexed(statement, wave).unwrap_or_else(|| refuse());
        let action = Action::of(&statement).unwrap_or_else(|| refuse());
        wave.reserve_vectors(statement.vector_registers());
        action.perform(wave, memory)
    }
}

#[derive(Clone, Copy, Default)]
struct CacheLine {
    address: u64,
    generation: u64,
    instruction: usize,
}

pub struct Decoder {
    architecture: Architecture,
    instructions: Vec<Instruction>,
    /// Positions in `instructions` by length and encoding. They stay valid when new code is loaded.
    known: HashMap<(u64, u64), usize>,
    /// Positions by address. Only lines of the current generation are valid.
    cache: Vec<CacheLine>,
    generation: u64,
}

impl Decoder {
    pub fn new(architecture: Architecture) -> Self {
        Self {
            architecture,
            instructions: Vec::new(),
            known: HashMap::new(),
            cache: vec![CacheLine::default(); CACHE_LINES],
            generation: 1,
        }
    }

    /// Forgets which instruction is where. Other code may have been loaded since the last dispatch.
    pub fn invalidate(&mut self) {
        self.generation += 1;
    }

    /// Runs a wave until it ends, has to wait or has used up its time slice.
    pub fn run(&mut self, wave: &mut Wave, memory: &mut Memory) -> Flow {
        let trace = SETTINGS.trace >= Trace::Instructions;
        for _ in 0..TIME_SLICE {
            let instruction = self.fetch(memory.global, wave.pc);
            if trace {
                crate::log(format_args!("{:#x}: {}", wave.pc, instruction.text));
            }
            wave.pc += instruction.bytes;
            wave.reserve_vectors(instruction.vector_registers);
            let flow = if wave.mode.indexes_registers() && instruction.text.starts_with("v_") {
                instruction.perform_indexed(wave, memory)
            } else {
                instruction.action.perform(wave, memory)
            };
            if let Some(flow) = flow {
                return flow;
            }
        }
        Flow::Ready
    }

    fn fetch(&mut self, memory: &mut View, address: u64) -> &Instruction {
        let slot = (address / 4) as usize % CACHE_LINES;
        let line = self.cache[slot];
        if (line.address, line.generation) != (address, self.generation) {
            self.cache[slot] = CacheLine {
                address,
                generation: self.generation,
                instruction: self.find_or_decode(memory, address),
            };
        }
        &self.instructions[self.cache[slot].instruction]
    }

    fn find_or_decode(&mut self, memory: &mut View, address: u64) -> usize {
        // An instruction has four bytes or eight, and a short one may be the last of its page.
        let short = u64::from(memory.read::<u32>(address));
        let long = if memory.is_mapped(address.wrapping_add(4)) {
            memory.read(address)
        } else {
            short
        };
        let known = self.known.get(&(4, short));
        if let Some(&position) = known.or_else(|| self.known.get(&(8, long))) {
            return position;
        }
        let instruction = Instruction::decode(self.architecture, long);
        let encoding = if instruction.bytes == 4 { short } else { long };
        let position = self.instructions.len();
        self.known.insert((instruction.bytes, encoding), position);
        self.instructions.push(instruction);
        position
    }
}
