//! Copies each lane's bytes between memory and registers.

use super::places::Places;
use crate::isa::action::Memory;
use crate::isa::lanes::{lanes_of, Lanes, Width};
use crate::isa::wave::Wave;
use crate::isa::window::Window;

pub const WORD: u32 = 4;
pub const LOAD: bool = true;
pub const STORE: bool = false;

/// The side of a copy that is not memory.
pub enum Data<'a> {
    /// The wave's, from this one on.
    Registers(usize),
    Staged(&'a mut Lanes),
}

impl Data<'_> {
    #[inline(always)]
    fn words<'a>(&'a mut self, wave: &'a mut Wave, skipped: u32, bytes: u32) -> &'a mut [Lanes] {
        match self {
            Self::Registers(first) => {
                &mut wave.vectors[*first + (skipped / WORD) as usize..]
                    [..bytes.div_ceil(WORD) as usize]
            }
            Self::Staged(word) => std::slice::from_mut(word),
        }
    }

    #[inline(always)]
    fn read<'a>(&'a self, wave: &'a Wave, skipped: u32, bytes: u32) -> &'a [Lanes] {
        match self {
            Self::Registers(first) => {
                &wave.vectors[*first + (skipped / WORD) as usize..][..bytes.div_ceil(WORD) as usize]
            }
            Self::Staged(word) => std::slice::from_ref(word),
        }
    }
}

/// In a load, active lanes that are out of range get zero.
#[inline(always)]
pub fn copy<const LOADS: bool>(
    places: Places,
    (bytes, is_coherent): (u32, bool),
    wave: &mut Wave,
    memory: &mut Memory,
    work: &mut [Lanes; 2],
    mut data: Data,
) {
    let (width, mut rest, mut piece) = (
        wave.width,
        places.with_room(bytes, wave, &mut work[0]),
        bytes,
    );
    // Each word is checked against the end of a buffer by itself. So if the end cuts through a
    // lane's value, the access goes word by word.
    if rest != places.lanes && bytes > WORD {
        let begun = places.with_room(WORD, wave, &mut work[0]);
        if begun != rest {
            (rest, piece) = (begun, WORD);
        }
    }
    if let (true, Some(watch)) = (LOADS, &mut memory.watch) {
        watch.values.drop_carried();
    }
    let mut done = 0;
    loop {
        let (here, mut missed) = (places.moved(done), wave.exec());
        while let Some(window) = here.next_window(&mut rest, piece, wave, memory, work) {
            missed &= !window.lanes;
            if let Some(watch) = &mut memory.watch {
                watch.values.first_word = (done / WORD) as usize;
                if !LOADS && watch.stores(wave, &window, data.read(wave, done, piece), is_coherent)
                {
                    continue;
                }
            }
            let words = data.words(wave, done, piece);
            // SAFETY: the window's lanes have that many bytes.
            unsafe {
                match piece {
                    1 => sized::<LOADS, u8, 1>(window, width, words, |word| word as u8),
                    2 => sized::<LOADS, u16, 1>(window, width, words, |word| word as u16),
                    4 => sized::<LOADS, u32, 1>(window, width, words, |word| word),
                    8 => sized::<LOADS, u32, 2>(window, width, words, |word| word),
                    12 => sized::<LOADS, u32, 3>(window, width, words, |word| word),
                    _ => sized::<LOADS, u32, 4>(window, width, words, |word| word),
                }
            }
            if let (true, Some(watch)) = (LOADS, &mut memory.watch) {
                watch.has_loaded(wave, &window, is_coherent);
            }
        }
        if LOADS && missed != 0 {
            for register in data.words(wave, done, piece) {
                register.assign(width, missed, &Lanes::ZERO);
            }
        }
        done += piece;
        if done == bytes {
            return;
        }
        rest = places.moved(done).with_room(piece, wave, &mut work[0]);
    }
}

/// A lane's value as a single access, which no other thread of the host sees in part.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

/// # Safety
/// The window's lanes have `WORDS` values of `T` each.
#[inline(always)]
unsafe fn sized<const LOADS: bool, T: Copy + Into<u32>, const WORDS: usize>(
    window: Window,
    width: Width,
    registers: &mut [Lanes],
    narrow: impl Fn(u32) -> T,
) {
    const RUN: usize = 8;
    let registers = &mut registers[..WORDS];
    let one = |registers: &mut [Lanes], lane: usize| {
        let place = window.pointer::<Unaligned<[T; WORDS]>>(lane);
        // SAFETY: the caller's promise.
        unsafe {
            if LOADS {
                for (register, value) in registers.iter_mut().zip(place.read().0) {
                    register[lane] = value.into();
                }
            } else {
                place.write(Unaligned(std::array::from_fn(|index| {
                    narrow(registers[index][lane])
                })));
            }
        }
    };
    if window.lanes != width.all() {
        return lanes_of(window.lanes).for_each(|lane| one(registers, lane));
    }
    // Neighbouring lanes mostly reach neighbouring values, or read the same one.
    let runs = window.offsets.as_chunks::<RUN>().0.iter().enumerate();
    for (run, offsets) in runs.take(width.lanes() / RUN) {
        let (start, mut differing, mut uneven) = (run * RUN, 0, 0);
        for (index, offset) in offsets.iter().enumerate() {
            let distance = offset.wrapping_sub(offsets[0]);
            differing |= distance;
            uneven |= distance ^ (index * size_of::<T>()) as u32;
        }
        if WORDS == 1 && uneven == 0 {
            let (place, words) = (
                window.pointer::<Unaligned<[T; RUN]>>(start),
                &mut registers[0][start..][..RUN],
            );
            // SAFETY: these are the values of the run's lanes.
            unsafe {
                if LOADS {
                    for (word, value) in words.iter_mut().zip(place.read().0) {
                        *word = value.into();
                    }
                } else {
                    place.write(Unaligned(std::array::from_fn(|index| narrow(words[index]))));
                }
            }
        } else if LOADS && differing == 0 {
            // SAFETY: the caller's promise.
            let values = unsafe { window.pointer::<Unaligned<[T; WORDS]>>(start).read() }.0;
            for (register, value) in registers.iter_mut().zip(values) {
                register[start..][..RUN].fill(value.into());
            }
        } else {
            (start..start + RUN).for_each(|lane| one(registers, lane));
        }
    }
}
