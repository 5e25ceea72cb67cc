//! Moves data between vector registers and memory.

use super::{Addressing, Memory, Places, Target, WORD};
use crate::isa::operand::Operand;
use crate::isa::wave::Wave;
use crate::isa::Action;

/// The registers of a load or a store, and how a value of less than a word lies in them.
#[derive(Clone, Copy)]
pub struct Data {
    pub first: usize,
    pub bytes: usize,
    is_signed: bool,
    /// The shift of the half that takes part, if it is only one.
    half: Option<u32>,
}

impl Data {
    /// `size` is the end of a mnemonic, like `dwordx2` or `i8_d16_hi`.
    pub fn new(size: &str, registers: Operand) -> Option<Self> {
        let (size, half) = match size.split_once('_') {
            Some((size, "d16")) => (size, Some(0)),
            Some((size, "d16_hi")) => (size, Some(16)),
            _ => (size, None),
        };
        let bytes = match size {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => 1,
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => 2,
            "dword" | "b32" => WORD,
            "dwordx2" | "b64" => 2 * WORD,
            "dwordx3" | "b96" => 3 * WORD,
            "dwordx4" | "b128" => 4 * WORD,
            _ => return None,
        };
        let is_signed = matches!(size, "sbyte" | "sshort" | "i8" | "i16");
        Some(Self {
            first: registers.vector()?,
            bytes,
            is_signed,
            half,
        })
    }

    // With a constant size, each lane's copy is a single move, which no other queue sees in part.
    pub fn load(&self, wave: &mut Wave, memory: &mut Memory, places: &Places) {
        match self.bytes {
            1 => self.load_sized::<1>(wave, memory, places),
            2 => self.load_sized::<2>(wave, memory, places),
            4 => self.load_sized::<4>(wave, memory, places),
            8 => self.load_sized::<8>(wave, memory, places),
            12 => self.load_sized::<12>(wave, memory, places),
            _ => self.load_sized::<16>(wave, memory, places),
        }
    }

    pub fn store(&self, wave: &mut Wave, memory: &mut Memory, places: &Places) {
        match self.bytes {
            1 => self.store_sized::<1>(wave, memory, places),
            2 => self.store_sized::<2>(wave, memory, places),
            4 => self.store_sized::<4>(wave, memory, places),
            8 => self.store_sized::<8>(wave, memory, places),
            12 => self.store_sized::<12>(wave, memory, places),
            _ => self.store_sized::<16>(wave, memory, places),
        }
    }

    fn load_sized<const BYTES: usize>(
        &self,
        wave: &mut Wave,
        memory: &mut Memory,
        places: &Places,
    ) {
        // Registers with error correction are written in full, and Tensile counts on the zeroes.
        let keeps_other_half = !memory.global.device().architecture.has_sram_ecc();
        for lane in wave.active_lanes() {
            let mut words = [[0; WORD]; 4];
            let bytes = &mut words.as_flattened_mut()[..BYTES];
            match places.target(lane, BYTES, &mut wave.scratch, memory.local) {
                Target::Global(address) => memory.global.read_bytes(address, bytes),
                Target::Partial(address, length) => {
                    memory.global.read_bytes(address, &mut bytes[..length])
                }
                Target::Exclusive(source) => bytes.copy_from_slice(&source[..BYTES]),
                Target::OutOfRange => {}
            }
            for (index, word) in words[..BYTES.div_ceil(WORD)].iter().enumerate() {
                let register = &mut wave.vectors[self.first + index][lane];
                let word = u32::from_le_bytes(*word);
                *register = if BYTES < WORD {
                    self.widen(word, *register * u32::from(keeps_other_half))
                } else {
                    word
                };
            }
        }
    }

    /// What a register that held `old` becomes when a byte or a short is loaded into it.
    fn widen(&self, loaded: u32, old: u32) -> u32 {
        let unused = 32 - 8 * self.bytes;
        let value = if self.is_signed {
            ((loaded << unused) as i32 >> unused) as u32
        } else {
            loaded
        };
        self.half.map_or(value, |shift| {
            (old & !(0xffff << shift)) | ((value & 0xffff) << shift)
        })
    }

    fn store_sized<const BYTES: usize>(
        &self,
        wave: &mut Wave,
        memory: &mut Memory,
        places: &Places,
    ) {
        for lane in wave.active_lanes() {
            let mut words = [[0; WORD]; 4];
            for (index, word) in words[..BYTES.div_ceil(WORD)].iter_mut().enumerate() {
                *word = (wave.vectors[self.first + index][lane] >> self.half.unwrap_or(0))
                    .to_le_bytes();
            }
            let bytes = &words.as_flattened()[..BYTES];
            match places.target(lane, BYTES, &mut wave.scratch, memory.local) {
                Target::Global(address) => memory.global.write_bytes(address, bytes),
                Target::Partial(address, length) => {
                    memory.global.write_bytes(address, &bytes[..length])
                }
                Target::Exclusive(target) => target[..BYTES].copy_from_slice(bytes),
                Target::OutOfRange => {}
            }
        }
    }
}

pub fn load(data: Data, addressing: Addressing) -> Option<Action> {
    Action::access(move |wave, memory| data.load(wave, memory, &addressing(wave)))
}

pub fn store(data: Data, addressing: Addressing) -> Option<Action> {
    Action::access(move |wave, memory| data.store(wave, memory, &addressing(wave)))
}
