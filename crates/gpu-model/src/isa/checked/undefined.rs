//! The bits of a wave's registers that depend on memory that nobody has set.

use crate::isa::lanes::{flag, Lanes, Width, MAX_LANES};
use crate::isa::operand::{Operand, Value};
use crate::isa::registers::{SCALAR_REGISTERS, VECTOR_REGISTERS};
use std::ops::Range;

// One numbering for all registers. A scalar one has its value in lane 0.
pub const SCALARS: usize = 2 * VECTOR_REGISTERS;
pub const SCC: usize = SCALARS + SCALAR_REGISTERS;

pub fn registers_of(operand: &Operand) -> Range<usize> {
    let (first, count) = match operand.value {
        Value::Vector { first, count } => (first, count),
        Value::Scalar { first, count } => (SCALARS + first, count),
        Value::IsZero(first) => (SCALARS + first, 2),
        Value::Scc => (SCC, 1),
        _ => (0, 0),
    };
    first..first + count
}

/// Where undefined bits come from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub address: u64,
    /// The load that read them.
    pub code: u64,
    /// The first instruction that computed with them. Until then they were only copied.
    pub used_at: Option<u64>,
}

#[derive(Clone)]
pub struct Taint {
    pub bits: Lanes,
    pub origins: [Origin; MAX_LANES],
}

impl Taint {
    pub const NONE: Self = Self {
        bits: Lanes::ZERO,
        origins: [Origin {
            address: 0,
            code: 0,
            used_at: None,
        }; MAX_LANES],
    };

    /// The lanes that have undefined bits.
    pub fn lanes(&self) -> u64 {
        Lanes(self.bits.map(|bits| flag(bits != 0))).mask(Width::Wave64)
    }
}

#[derive(Default)]
pub struct Undefined {
    registers: Vec<Option<Box<Taint>>>,
    count: usize,
}

impl Undefined {
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.count > 0
    }

    #[inline]
    pub fn get(&self, register: usize) -> Option<&Taint> {
        self.registers.get(register)?.as_deref()
    }

    pub fn take(&mut self, register: usize) -> Option<Box<Taint>> {
        let taint = self.registers.get_mut(register)?.take()?;
        self.count -= 1;
        Some(taint)
    }

    pub fn set(&mut self, register: usize, taint: Box<Taint>) {
        self.take(register);
        if taint.lanes() != 0 {
            self.registers.resize_with(SCC + 1, || None);
            self.registers[register] = Some(taint);
            self.count += 1;
        }
    }

    pub fn clear(&mut self, registers: Range<usize>) {
        registers.for_each(|register| drop(self.take(register)));
    }
}
