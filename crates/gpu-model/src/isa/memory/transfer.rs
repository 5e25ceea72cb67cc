//! Moves data between vector registers and memory.

use super::address::Address;
use super::places::{Places, Window};
use crate::isa::action::{Action, Memory};
use crate::isa::lanes::{flag, lanes_of, Lanes, Width};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::Wave;
use std::sync::atomic::{fence, Ordering::SeqCst};

const WORD: u32 = 4;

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

    pub fn load(self) -> Option<Action> {
        Action::dense(
            #[inline(always)]
            move |wave, memory, spare| {
                if self.is_coherent {
                    // The host could let it pass an earlier store, and hardware has waited for that.
                    fence(SeqCst);
                }
                let (addresses, work, staged) = divide(spare);
                let (width, exec, size) = (wave.width, wave.exec(), self.size);
                let places = self.address.places(wave, addresses);
                for part in &self.parts {
                    // The loaded words go straight into their registers.
                    let mut vectors = std::mem::take(&mut wave.vectors);
                    let registers =
                        &mut vectors[part.first..][..size.bytes.div_ceil(WORD) as usize];
                    let into = if size.bytes < WORD {
                        std::slice::from_mut(staged)
                    } else {
                        &mut *registers
                    };
                    read(
                        places.moved(part.distance),
                        size.bytes,
                        wave,
                        memory,
                        work,
                        into,
                    );
                    if size.bytes < WORD {
                        let (shift, field) = size
                            .half
                            .map_or((0, u32::MAX), |shift| (shift, 0xffff << shift));
                        let kept = !field & flag(self.keeps_other_half);
                        staged.update(width, |lane, loaded| {
                            ((size.extend(loaded) << shift) & field) | (registers[0][lane] & kept)
                        });
                        registers[0].assign(width, exec, staged);
                    }
                    wave.vectors = vectors;
                }
            },
        )
    }

    pub fn store(self) -> Option<Action> {
        Action::dense(
            #[inline(always)]
            move |wave, memory, spare| {
                let (addresses, work, staged) = divide(spare);
                let (size, places) = (self.size, self.address.places(wave, addresses));
                for part in &self.parts {
                    let vectors = std::mem::take(&mut wave.vectors);
                    let mut from = &vectors[part.first..][..size.bytes.div_ceil(WORD) as usize];
                    if size.half == Some(16) {
                        staged.set(wave.width, |lane| from[0][lane] >> 16);
                        from = std::slice::from_ref(staged);
                    }
                    write(
                        places.moved(part.distance),
                        size.bytes,
                        wave,
                        memory,
                        work,
                        from,
                    );
                    wave.vectors = vectors;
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
            read(
                from.places(wave, addresses),
                size.bytes,
                wave,
                memory,
                work,
                std::slice::from_mut(staged),
            );
            staged.update(wave.width, |_, loaded| size.extend(loaded));
            write(
                to.places(wave, addresses),
                WORD,
                wave,
                memory,
                work,
                std::slice::from_ref(staged),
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

/// Each word is checked against the end of a buffer by itself. So if the end cuts through a lane's
/// value, the access goes word by word. Gives the size of the pieces, and the first one's lanes.
#[inline(always)]
fn pieces(places: &Places, bytes: u32, wave: &Wave, flags: &mut Lanes) -> (u32, u64) {
    let whole = places.with_room(bytes, wave, flags);
    if whole != places.lanes && bytes > WORD {
        let begun = places.with_room(WORD, wave, flags);
        if begun != whole {
            return (WORD, begun);
        }
    }
    (bytes, whole)
}

/// Active lanes that are out of range get zero.
#[inline(always)]
fn read(
    mut places: Places,
    bytes: u32,
    wave: &mut Wave,
    memory: &mut Memory,
    work: &mut [Lanes; 2],
    into: &mut [Lanes],
) {
    let (width, (bytes, mut rest)) = (wave.width, pieces(&places, bytes, wave, &mut work[0]));
    let mut chunks = into.chunks_mut(bytes.div_ceil(WORD) as usize).peekable();
    while let Some(into) = chunks.next() {
        let mut missed = wave.exec();
        while let Some(window) = places.next_window(&mut rest, bytes, wave, memory, work) {
            missed &= !window.lanes;
            // SAFETY: the window's lanes have that many bytes.
            unsafe {
                match bytes {
                    1 => gather::<u8, 1>(window, width, into),
                    2 => gather::<u16, 1>(window, width, into),
                    4 => gather::<u32, 1>(window, width, into),
                    8 => gather::<u32, 2>(window, width, into),
                    12 => gather::<u32, 3>(window, width, into),
                    _ => gather::<u32, 4>(window, width, into),
                }
            }
        }
        if missed != 0 {
            for register in into {
                register.assign(width, missed, &Lanes::ZERO);
            }
        }
        if chunks.peek().is_some() {
            places = places.moved(WORD);
            rest = places.with_room(WORD, wave, &mut work[0]);
        }
    }
}

#[inline(always)]
fn write(
    mut places: Places,
    bytes: u32,
    wave: &mut Wave,
    memory: &mut Memory,
    work: &mut [Lanes; 2],
    from: &[Lanes],
) {
    let (width, (bytes, mut rest)) = (wave.width, pieces(&places, bytes, wave, &mut work[0]));
    let mut chunks = from.chunks(bytes.div_ceil(WORD) as usize).peekable();
    while let Some(from) = chunks.next() {
        while let Some(window) = places.next_window(&mut rest, bytes, wave, memory, work) {
            // SAFETY: the window's lanes have that many bytes.
            unsafe {
                match bytes {
                    1 => scatter::<u8, 1>(window, width, from, |word| word as u8),
                    2 => scatter::<u16, 1>(window, width, from, |word| word as u16),
                    4 => scatter::<u32, 1>(window, width, from, |word| word),
                    8 => scatter::<u32, 2>(window, width, from, |word| word),
                    12 => scatter::<u32, 3>(window, width, from, |word| word),
                    _ => scatter::<u32, 4>(window, width, from, |word| word),
                }
            }
        }
        if chunks.peek().is_some() {
            places = places.moved(WORD);
            rest = places.with_room(WORD, wave, &mut work[0]);
        }
    }
}

/// A lane's value as a single access, which no other thread of the host sees in part.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

/// # Safety
/// The window's lanes have `WORDS` values of `T` each.
#[inline(always)]
unsafe fn gather<T: Copy + Into<u32>, const WORDS: usize>(
    window: Window,
    width: Width,
    into: &mut [Lanes],
) {
    const RUN: usize = 8;
    let into = &mut into[..WORDS];
    // SAFETY: the caller's promise.
    let value = |lane: usize| unsafe { window.pointer::<Unaligned<[T; WORDS]>>(lane).read() }.0;
    let load = |into: &mut [Lanes], lane: usize| {
        let words = value(lane);
        for index in 0..WORDS {
            into[index][lane] = words[index].into();
        }
    };
    if window.lanes != width.all() {
        return lanes_of(window.lanes).for_each(|lane| load(into, lane));
    }
    // Neighbouring lanes mostly read the same value or neighbouring ones.
    let runs = window.offsets.as_chunks::<RUN>().0.iter().enumerate();
    for (run, offsets) in runs.take(width.lanes() / RUN) {
        let (first, start) = (offsets[0], run * RUN);
        let spaced = |step: usize| {
            *offsets == std::array::from_fn(|index| first.wrapping_add((index * step) as u32))
        };
        if spaced(0) {
            let words = value(start);
            for index in 0..WORDS {
                into[index][start..][..RUN].fill(words[index].into());
            }
        } else if WORDS == 1 && spaced(size_of::<T>()) {
            // SAFETY: these are the values of the run's lanes.
            let values = unsafe { window.pointer::<Unaligned<[T; RUN]>>(start).read() }.0;
            for index in 0..RUN {
                into[0][start + index] = values[index].into();
            }
        } else {
            (start..start + RUN).for_each(|lane| load(into, lane));
        }
    }
}

/// # Safety
/// As for [`gather`].
#[inline(always)]
unsafe fn scatter<T: Copy, const WORDS: usize>(
    window: Window,
    width: Width,
    from: &[Lanes],
    narrow: impl Fn(u32) -> T,
) {
    let from = &from[..WORDS];
    let store = |lane: usize| {
        let words: [T; WORDS] = std::array::from_fn(|index| narrow(from[index][lane]));
        // SAFETY: the caller's promise.
        unsafe { window.pointer::<Unaligned<_>>(lane).write(Unaligned(words)) }
    };
    if window.lanes == width.all() {
        (0..width.lanes()).for_each(store);
    } else {
        lanes_of(window.lanes).for_each(store);
    }
}
