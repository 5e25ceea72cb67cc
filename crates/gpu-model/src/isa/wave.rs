//! The registers and the scratch memory of 64 work-items that run in lockstep.

use super::mode::Mode;
use super::operand::{Operand, Value};

pub const LANES: usize = 64;
pub const SCALAR_REGISTERS: usize = 128;
/// There are as many accumulation registers again.
pub const VECTOR_REGISTERS: usize = 256;

// The scalar registers that have names.
pub const FLAT_SCRATCH: usize = 102;
pub const XNACK_MASK: usize = 104;
pub const VCC: usize = 106;
pub const M0: usize = 124;
pub const EXEC: usize = 126;

/// The lane to name where an operand is the same in all of them.
pub const UNIFORM: usize = 0;

/// A value of up to 64 bits for each lane.
pub type Lanes = [u64; LANES];

pub struct Wave {
    /// The address of the next instruction.
    pub pc: u64,
    /// The scalar condition code.
    pub scc: bool,
    pub mode: Mode,
    pub scalars: [u32; SCALAR_REGISTERS],
    /// Grows to what the code uses. The first three hold the work-item's coordinates at the start.
    pub vectors: Vec<[u32; LANES]>,
    /// The private memory of all lanes, one lane after the other.
    pub scratch: Vec<u8>,
}

/// The lanes whose bits are set in `mask`.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize % LANES;
        mask &= mask.checked_sub(1)?;
        Some(lane)
    })
}

pub fn has_lane(mask: u64, lane: usize) -> bool {
    (mask >> lane) & 1 != 0
}

pub fn join(high: u32, low: u32) -> u64 {
    (u64::from(high) << 32) | u64::from(low)
}

impl Wave {
    /// A wave whose first `lanes` lanes are active, with `scratch_bytes` for each.
    pub fn new(pc: u64, mode: Mode, lanes: usize, scratch_bytes: usize) -> Self {
        let mut wave = Self {
            pc,
            scc: false,
            mode,
            scalars: [0; SCALAR_REGISTERS],
            vectors: vec![[0; LANES]; 3],
            scratch: vec![0; scratch_bytes * LANES],
        };
        wave.set_exec(u64::MAX >> (LANES - lanes));
        wave
    }

    pub fn reserve_vectors(&mut self, registers: usize) {
        if self.vectors.len() < registers {
            self.vectors.resize(registers, [0; LANES]);
        }
    }

    /// The scalar registers `first` and `first + 1` as one value.
    pub fn pair(&self, first: usize) -> u64 {
        join(self.scalars[first + 1], self.scalars[first])
    }

    pub fn exec(&self) -> u64 {
        self.pair(EXEC)
    }

    pub fn set_exec(&mut self, mask: u64) {
        self.scalars[EXEC] = mask as u32;
        self.scalars[EXEC + 1] = (mask >> 32) as u32;
    }

    pub fn active_lanes(&self) -> impl Iterator<Item = usize> {
        lanes_of(self.exec())
    }

    /// The low 32 bits of an operand, without its modifiers.
    pub fn read32(&self, operand: &Operand, lane: usize) -> u32 {
        match operand.value {
            Value::Float(value) => (value as f32).to_bits(),
            _ => self.read64(operand, lane) as u32,
        }
    }

    /// A single register or a literal is extended with zeroes.
    pub fn read64(&self, operand: &Operand, lane: usize) -> u64 {
        match operand.value {
            Value::Scalar { first, count: 1 } => self.scalars[first].into(),
            Value::Scalar { first, .. } => self.pair(first),
            Value::Vector { first, count: 1 } => self.vectors[first][lane].into(),
            Value::Vector { first, .. } => {
                join(self.vectors[first + 1][lane], self.vectors[first][lane])
            }
            Value::Integer(value) => value as u64,
            Value::Float(value) => value.to_bits(),
            Value::Literal(bits) => bits.into(),
            Value::Scc => self.scc.into(),
            Value::IsZero(first) => (self.pair(first) == 0).into(),
        }
    }

    /// Like [`Wave::read64`], for every lane.
    pub fn read_lanes(&self, operand: &Operand, into: &mut Lanes) {
        match operand.value {
            Value::Vector { first, count: 1 } => {
                for (value, &word) in into.iter_mut().zip(&self.vectors[first]) {
                    *value = word.into();
                }
            }
            Value::Vector { first, .. } => {
                let halves = self.vectors[first + 1].iter().zip(&self.vectors[first]);
                for (value, (&high, &low)) in into.iter_mut().zip(halves) {
                    *value = join(high, low);
                }
            }
            _ => into.fill(self.read64(operand, UNIFORM)),
        }
    }

    /// A single register gets the low half.
    pub fn write(&mut self, operand: &Operand, lane: usize, value: u64) {
        let mut set = |index: usize, word| match operand.value {
            Value::Scalar { first, .. } => self.scalars[first + index] = word,
            Value::Vector { first, .. } => self.vectors[first + index][lane] = word,
            constant => stop!("an instruction writes to the constant {constant:?}"),
        };
        set(0, value as u32);
        if operand.words() > 1 {
            set(1, (value >> 32) as u32);
        }
    }

    /// Writes the lanes in `mask` of one vector register, or of two.
    pub fn write_lanes(&mut self, first: usize, count: usize, mask: u64, values: &Lanes) {
        for (register, shift) in self.vectors[first..first + count].iter_mut().zip([0, 32]) {
            if mask == u64::MAX {
                for (word, value) in register.iter_mut().zip(values) {
                    *word = (value >> shift) as u32;
                }
            } else {
                for lane in lanes_of(mask) {
                    register[lane] = (values[lane] >> shift) as u32;
                }
            }
        }
    }
}
