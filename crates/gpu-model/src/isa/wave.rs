//! The registers and the scratch memory of 32 or 64 work-items that run in lockstep.

use super::checked::undefined::Undefined;
use super::lanes::{join, lanes_of, Lanes, Width};
use super::mode::Mode;
use super::operand::{Operand, Value};
use super::registers::{EXEC, SCALAR_REGISTERS};
use crate::checks::report;
use std::fmt;

/// The lane to name where an operand is the same in all of them.
pub const UNIFORM: usize = 0;

/// Which work-items of a dispatch a wave runs.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub group: [u32; 3],
    pub group_size: [u32; 3],
    /// The number, within the group, of the work-item in lane 0.
    pub first_item: u32,
}

impl Position {
    /// The coordinates of a lane's work-item in its group.
    pub fn work_item(&self, lane: usize) -> [u32; 3] {
        let (item, [width, height, _]) = (self.first_item + lane as u32, self.group_size);
        [item % width, item / width % height, item / width / height]
    }
}

pub struct Wave {
    /// The address of the next instruction.
    pub pc: u64,
    pub width: Width,
    /// The scalar condition code.
    pub scc: bool,
    pub mode: Mode,
    /// Grows to what the code uses.
    pub vectors: Vec<Lanes>,
    pub scalars: [u32; SCALAR_REGISTERS],
    /// The private memory of all lanes, one lane after the other.
    pub scratch: Vec<u8>,
    /// How often it has arrived at its group's barrier.
    pub arrivals: u64,
    /// The round of a barrier between groups whose end it waits for.
    pub awaited_round: Option<u64>,
    pub position: Position,
    pub undefined: Undefined,
}

impl Wave {
    /// A wave with no active lane, and with `scratch_bytes` for each lane.
    pub fn new(pc: u64, width: Width, mode: Mode, scratch_bytes: usize) -> Self {
        Self {
            pc,
            width,
            scc: false,
            mode,
            vectors: Vec::new(),
            scalars: [0; SCALAR_REGISTERS],
            scratch: vec![0; scratch_bytes * width.lanes()],
            arrivals: 0,
            awaited_round: None,
            position: Position::default(),
            undefined: Undefined::default(),
        }
    }

    /// Becomes a copy of `template`, which has no vector registers yet, in the memory that it has.
    pub fn restart(&mut self, template: &Self) {
        let (mut vectors, mut scratch) = (
            std::mem::take(&mut self.vectors),
            std::mem::take(&mut self.scratch),
        );
        vectors.clear();
        scratch.clone_from(&template.scratch);
        *self = Self {
            vectors,
            scratch,
            undefined: Undefined::default(),
            ..*template
        };
    }

    #[inline(always)]
    pub fn reserve_vectors(&mut self, registers: usize) {
        if self.vectors.len() < registers {
            self.add_vectors(registers);
        }
    }

    #[cold]
    fn add_vectors(&mut self, registers: usize) {
        self.vectors.resize(registers, Lanes::ZERO);
    }

    /// Its number in its group.
    #[inline(always)]
    pub fn number(&self) -> usize {
        self.position.first_item as usize / self.width.lanes()
    }

    /// The address of the last word of the instruction that it is in.
    #[inline(always)]
    pub fn code(&self) -> u64 {
        self.pc.wrapping_sub(4)
    }

    fn in_thread(&self, lane: usize) -> String {
        let (thread, block) = (self.position.work_item(lane), self.position.group);
        format!("in thread {thread:?} of block {block:?}")
    }

    /// Ends the process because of what one lane did.
    #[cold]
    pub fn fault(&self, lane: usize, what: fmt::Arguments) -> ! {
        report::stop(
            format_args!("{what}, {}", self.in_thread(lane)),
            Some(self.code()),
        )
    }

    #[cold]
    pub fn page_fault(&self, lane: usize, address: u64, what: &str) -> ! {
        report::page_fault(
            format_args!("{what}, {}", self.in_thread(lane)),
            address,
            self.code(),
        )
    }

    /// The scalar registers `first` and `first + 1` as one value.
    #[inline(always)]
    pub fn pair(&self, first: usize) -> u64 {
        join(self.scalars[first + 1], self.scalars[first])
    }

    /// The mask that starts at a scalar register: that one in wave32, and a pair in wave64.
    #[inline(always)]
    pub fn mask(&self, first: usize) -> u64 {
        match self.width {
            Width::Wave32 => self.scalars[first].into(),
            Width::Wave64 => self.pair(first),
        }
    }

    #[inline(always)]
    pub fn set_mask(&mut self, first: usize, mask: u64) {
        self.scalars[first] = mask as u32;
        if self.width == Width::Wave64 {
            self.scalars[first + 1] = (mask >> 32) as u32;
        }
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    #[inline(always)]
    pub fn active_lanes(&self) -> impl Iterator<Item = usize> {
        lanes_of(self.exec())
    }

    /// The low 32 bits of an operand, without its modifiers.
    #[inline(always)]
    pub fn read32(&self, operand: &Operand, lane: usize) -> u32 {
        match operand.value {
            Value::Float(value) => (value as f32).to_bits(),
            _ => self.read64(operand, lane) as u32,
        }
    }

    /// A single register or a literal is extended with zeroes.
    #[inline(always)]
    pub fn read64(&self, operand: &Operand, lane: usize) -> u64 {
        match operand.value {
            Value::Scalar { first, count: 1 } => self.scalars[first].into(),
            Value::Scalar { first, .. } => self.pair(first),
            Value::Integer(value) => value as u64,
            _ => self.read_uncommon(operand, lane),
        }
    }

    fn read_uncommon(&self, operand: &Operand, lane: usize) -> u64 {
        match operand.value {
            Value::Vector { first, count: 1 } => self.vectors[first][lane].into(),
            Value::Vector { first, .. } => {
                join(self.vectors[first + 1][lane], self.vectors[first][lane])
            }
            Value::Float(value) => value.to_bits(),
            Value::Literal(bits) => bits.into(),
            Value::Scc => self.scc.into(),
            Value::IsZero(first) => (self.mask(first) == 0).into(),
            Value::Null => 0,
            Value::Scalar { .. } | Value::Integer(_) => self.read64(operand, lane),
        }
    }

    /// One word of an operand in every lane: its register, or else `buffer`.
    #[inline(always)]
    pub fn read_lanes<'a>(&'a self, operand: &Operand, buffer: &'a mut Lanes) -> &'a Lanes {
        match operand.value {
            Value::Vector { first, .. } => &self.vectors[first],
            _ => {
                buffer.broadcast(self.width, self.read32(operand, UNIFORM));
                buffer
            }
        }
    }

    /// A single register gets the low half.
    #[inline(always)]
    pub fn write(&mut self, operand: &Operand, lane: usize, value: u64) {
        let (low, high) = (value as u32, (value >> 32) as u32);
        match operand.value {
            Value::Scalar { first, count } => {
                self.scalars[first] = low;
                if count > 1 {
                    self.scalars[first + 1] = high;
                }
            }
            Value::Vector { first, count } => {
                self.vectors[first][lane] = low;
                if count > 1 {
                    self.vectors[first + 1][lane] = high;
                }
            }
            Value::Null => {}
            _ => self.fault(lane, format_args!("an instruction writes to a constant")),
        }
    }

    /// Writes the active lanes of a vector register.
    #[inline(always)]
    pub fn write_active(&mut self, register: usize, values: &Lanes) {
        let (width, exec) = (self.width, self.exec());
        self.vectors[register].assign(width, exec, values);
    }
}
