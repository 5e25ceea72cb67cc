//! Joins the lanes that access neighbouring bytes, so that the checks look at them once.

use crate::isa::lanes::{flag, lanes_of, Lanes, Width, MAX_LANES};
use crate::isa::window::Window;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Span {
    pub address: u64,
    pub first_lane: usize,
    pub lanes: u32,
    /// The bytes of each lane.
    pub stride: u32,
}

impl Span {
    #[inline(always)]
    pub fn addresses(&self) -> Range<u64> {
        self.address..self.address + u64::from(self.lanes * self.stride)
    }

    /// The lane that accesses `address`, and the word and the shift of that byte in its value.
    pub fn locate(&self, address: u64) -> (usize, usize, u32) {
        let offset = (address - self.address) as u32;
        let (lane, byte) = (offset / self.stride, offset % self.stride);
        (
            self.first_lane + lane as usize,
            byte as usize / 4,
            8 * (byte % 4),
        )
    }

    /// What its lanes store, in the order of memory.
    pub fn gather<'a>(&self, words: &[Lanes], buffer: &'a mut Vec<u8>) -> &'a [u8] {
        let lanes = self.first_lane..self.first_lane + self.lanes as usize;
        buffer.clear();
        match (self.stride, words) {
            (1, [word, ..]) => buffer.extend(word[lanes].iter().map(|&value| value as u8)),
            (2, [word, ..]) => buffer.extend(
                word[lanes]
                    .iter()
                    .flat_map(|&value| (value as u16).to_le_bytes()),
            ),
            (_, [word]) => buffer.extend(word[lanes].iter().flat_map(|value| value.to_le_bytes())),
            _ => {
                for lane in lanes {
                    buffer.extend(words.iter().flat_map(|word| word[lane].to_le_bytes()));
                }
            }
        }
        buffer
    }
}

#[derive(Clone, Copy)]
pub struct Spans<'a> {
    window: &'a Window<'a>,
    starts: u64,
    /// The lanes that go on where the one before ends.
    continuing: u64,
    /// The lanes with the address of the one before.
    pub repeating: u64,
}

impl<'a> Spans<'a> {
    /// Of lanes in a row with one address, a load keeps the first. A store keeps the last, which wins.
    #[inline(always)]
    pub fn new(window: &'a Window<'a>, width: Width, is_store: bool) -> Self {
        let (offsets, mut before, mut flags) = (window.offsets, Lanes::ZERO, Lanes::ZERO);
        before[1..].copy_from_slice(&offsets[..MAX_LANES - 1]);
        flags.set(width, |lane| flag(offsets[lane] == before[lane]));
        let repeating = flags.mask(width) & window.lanes & (window.lanes << 1);
        let kept = window.lanes & !(repeating >> u32::from(is_store));
        flags.set(width, |lane| {
            flag(offsets[lane] == before[lane].wrapping_add(window.bytes))
        });
        let continuing = flags.mask(width) & kept & (kept << 1);
        Self {
            window,
            starts: kept & !continuing,
            continuing,
            repeating,
        }
    }

    /// Each lane by itself.
    pub fn apart(window: &'a Window<'a>, lanes: u64) -> Self {
        Self {
            window,
            starts: lanes,
            continuing: 0,
            repeating: 0,
        }
    }

    /// From the lowest address to past the highest.
    pub fn hull(self) -> Range<u64> {
        let hull = |a: Range<u64>, b: Range<u64>| a.start.min(b.start)..a.end.max(b.end);
        self.map(|span| span.addresses())
            .reduce(hull)
            .unwrap_or_default()
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<Span> {
        let first_lane = lanes_of(self.starts).next()?;
        Some(Span {
            address: self.window.address_of(first_lane),
            first_lane,
            lanes: 1 + (self.continuing >> first_lane >> 1).trailing_ones(),
            stride: self.window.bytes,
        })
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        let span = self.peek()?;
        self.starts &= self.starts - 1;
        Some(span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::window::Space;
    use std::collections::BTreeMap;

    #[test]
    fn spans_store_what_the_lanes_would() {
        let mut random = fastrand::Rng::with_seed(26);
        for _ in 0..2000 {
            let (bytes, mut offset) = ([1, 2, 4, 8, 16][random.usize(..5)], 0);
            let offsets = Lanes(std::array::from_fn(|_| {
                offset += [0, bytes, bytes, 3][random.usize(..4)];
                offset
            }));
            let words = [(); 4].map(|()| Lanes(std::array::from_fn(|_| random.u32(..))));
            let words = &words[..bytes.div_ceil(4) as usize];
            let window = Window {
                space: Space::Global,
                start: std::ptr::null_mut(),
                address: 0,
                length: u32::MAX,
                offsets: &offsets,
                lanes: random.u64(..) | random.u64(..),
                beyond: 0,
                bytes,
            };
            let stored = |spans: Spans| {
                let mut memory = BTreeMap::new();
                for span in spans {
                    memory.extend(
                        span.addresses()
                            .zip(span.gather(words, &mut Vec::new()).to_vec()),
                    );
                }
                memory
            };
            let joined = stored(Spans::new(&window, Width::Wave64, true));
            assert_eq!(joined, stored(Spans::apart(&window, window.lanes)));
        }
    }
}
