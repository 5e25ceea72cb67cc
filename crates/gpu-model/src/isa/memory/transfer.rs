//! Loads and stores: which registers take part, and how a small value lies in one.

use super::address::Address;
use super::copy::{copy, Data, LOAD, STORE, WORD};
use crate::isa::action::Action;
use crate::isa::lanes::{flag, Lanes};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use std::sync::atomic::{fence, Ordering::SeqCst};

/// The size of a lane's value, and how one of less than a word lies in its register.
#[derive(Clone, Copy)]
pub struct Size {
    pub bytes: u32,
    is_signed: bool,
    /// The shift of the half that takes part, if it is only one.
    half: Option<u32>,
}

impl Size {
    /// From the end of a mnemonic, like `dwordx2`, `i8_d16_hi` or `d16_hi_b16`.
    pub fn parse(name: &str) -> Option<Self> {
        let half = name
            .contains("d16")
            .then_some(16 * u32::from(name.contains("_hi")));
        let mut words = name
            .split('_')
            .filter(|word| !matches!(*word, "d16" | "hi"));
        let (size, None) = (words.next()?, words.next()) else {
            return None;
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
            bytes,
            is_signed,
            half,
        })
    }

    #[inline(always)]
    fn words(self) -> usize {
        self.bytes.div_ceil(WORD) as usize
    }

    /// A loaded byte or short as a word.
    #[inline(always)]
    pub fn extend(self, loaded: u32) -> u32 {
        let unused = 32 - 8 * self.bytes;
        ((loaded << unused) as i32 >> unused) as u32 & (flag(self.is_signed) | (u32::MAX >> unused))
    }
}

/// Registers that are loaded or stored, and how far their place is from the instruction's address.
#[derive(Clone, Copy)]
pub struct Part {
    pub first: usize,
    pub distance: u32,
}

pub struct Transfer {
    size: Size,
    address: Address,
    parts: Vec<Part>,
    is_coherent: bool,
    /// Registers with error correction are written in full, and Tensile counts on the zeroes.
    keeps_other_half: bool,
}

impl Transfer {
    pub fn new(size: &str, data: Operand, address: Address, statement: &Statement) -> Option<Self> {
        let part = Part {
            first: data.vector()?,
            distance: 0,
        };
        Some(Self::in_parts(
            Size::parse(size)?,
            vec![part],
            address,
            statement,
        ))
    }

    pub fn in_parts(size: Size, parts: Vec<Part>, address: Address, statement: &Statement) -> Self {
        Self {
            size,
            address,
            parts,
            is_coherent: statement.is_coherent(),
            keeps_other_half: !statement.architecture.has_sram_ecc(),
        }
    }

    /// What a register holds after a load.
    #[inline(always)]
    fn merge(&self, loaded: u32, old: u32) -> u32 {
        let size = Size {
            bytes: self.size.bytes.min(WORD),
            ..self.size
        };
        let (shift, field) = size
            .half
            .map_or((0, u32::MAX), |shift| (shift, 0xffff << shift));
        ((size.extend(loaded) << shift) & field) | (old & !field & flag(self.keeps_other_half))
    }

    pub fn load(self) -> Option<Action> {
        Action::dense(
            #[inline(always)]
            move |wave, memory, spare| {
                if self.is_coherent {
                    // The host could let it pass an earlier store, and hardware has waited for that.
                    fence(SeqCst);
                }
                let (addresses, work, staged) = divide(spare);
                let (size, places) = (self.size, self.address.places(wave, memory, addresses));
                for &Part { first, distance } in &self.parts {
                    let data = if size.bytes < WORD {
                        Data::Staged(staged)
                    } else {
                        Data::Registers(first)
                    };
                    let access = (size.bytes, self.is_coherent);
                    copy::<LOAD>(places.moved(distance), access, wave, memory, work, data);
                    if size.bytes < WORD {
                        let old = &wave.vectors[first];
                        staged.update(wave.width, |lane, loaded| self.merge(loaded, old[lane]));
                        wave.write_active(first, staged);
                    }
                    if let Some(watch) = &mut memory.watch {
                        let merge = |loaded, old| self.merge(loaded, old);
                        watch
                            .values
                            .deliver(wave, first..first + size.words(), &merge);
                    }
                }
            },
        )
    }

    pub fn store(self) -> Option<Action> {
        Action::dense(
            #[inline(always)]
            move |wave, memory, spare| {
                let (addresses, work, staged) = divide(spare);
                let (size, places) = (self.size, self.address.places(wave, memory, addresses));
                for &Part { first, distance } in &self.parts {
                    let mut data = Data::Registers(first);
                    if size.half == Some(16) {
                        let register = &wave.vectors[first];
                        staged.set(wave.width, |lane| register[lane] >> 16);
                        data = Data::Staged(staged);
                    }
                    if let Some(watch) = &mut memory.watch {
                        watch.values.pick_up(
                            wave,
                            first..first + size.words(),
                            size.half.unwrap_or(0),
                        );
                    }
                    let access = (size.bytes, self.is_coherent);
                    copy::<STORE>(places.moved(distance), access, wave, memory, work, data);
                }
            },
        )
    }
}

/// A load that puts each lane's word into local memory, and changes no register.
pub fn load_into_local_memory(size: &str, from: Address, to: Address) -> Option<Action> {
    let size = Size::parse(size).filter(|size| size.bytes <= WORD)?;
    Action::dense(
        #[inline(always)]
        move |wave, memory, spare| {
            let (addresses, work, staged) = divide(spare);
            copy::<LOAD>(
                from.places(wave, memory, addresses),
                (size.bytes, false),
                wave,
                memory,
                work,
                Data::Staged(staged),
            );
            staged.update(wave.width, |_, loaded| size.extend(loaded));
            copy::<STORE>(
                to.places(wave, memory, addresses),
                (WORD, false),
                wave,
                memory,
                work,
                Data::Staged(staged),
            );
        },
    )
}

/// Room for the addresses, for resolving them, and for one word of data.
#[inline(always)]
pub fn divide(spare: &mut [Lanes]) -> (&mut [Lanes; 2], &mut [Lanes; 2], &mut Lanes) {
    let ([addresses, work, [data, _], ..], _) = spare.as_chunks_mut() else {
        unreachable!("there are enough spare registers");
    };
    (addresses, work, data)
}
