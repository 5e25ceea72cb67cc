//! Where the lanes of an access go. Every vector access to memory is resolved here.

use crate::gpu::memory::Region;
use crate::isa::action::Memory;
use crate::isa::lanes::{flag, join, Lanes};
use crate::isa::registers::{LOCAL_APERTURE, PRIVATE_APERTURE};
use crate::isa::wave::Wave;
use crate::isa::window::{Space, Window};

/// A lane's address is `base` plus its two words. Local and private addresses wrap at 32 bits,
/// which compilers use for negative offsets.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub space: Space,
    pub base: u64,
    pub low: &'a Lanes,
    pub high: &'a Lanes,
    /// The lanes that take part, and whose buffer has their element.
    pub lanes: u64,
    /// The value of `low` at which a buffer ends. Beyond it, loads give zero and stores do nothing.
    pub end: Option<u32>,
}

impl Places<'_> {
    /// The places that lie `bytes` further on.
    #[inline(always)]
    pub fn moved(self, bytes: u32) -> Self {
        Self {
            base: self.base.wrapping_add(bytes.into()),
            end: self.end.map(|end| end.saturating_sub(bytes)),
            ..self
        }
    }

    /// The lanes that have `bytes` bytes before the end of their buffer.
    #[inline(always)]
    pub fn with_room(&self, bytes: u32, wave: &Wave, flags: &mut Lanes) -> u64 {
        let Some(end) = self.end else {
            return self.lanes;
        };
        let limit = end.saturating_sub(bytes - 1);
        flags.set(wave.width, |lane| flag(self.low[lane] < limit));
        self.lanes & flags.mask(wave.width)
    }

    /// Takes the next window out of `rest`, for an access of `bytes` bytes. Lanes past the end of
    /// local memory are in no window: the ISA defines that case, and Tensile's kernels prefetch there.
    #[inline(always)]
    pub fn next_window<'w>(
        &self,
        rest: &mut u64,
        bytes: u32,
        wave: &mut Wave,
        memory: &mut Memory,
        [offsets, flags]: &'w mut [Lanes; 2],
    ) -> Option<Window<'w>> {
        if *rest == 0 {
            return None;
        }
        let (width, first) = (wave.width, rest.trailing_zeros() as usize % 64);
        let address = self
            .base
            .wrapping_add(join(self.high[first], self.low[first]));
        let (space, aperture) = match (self.space, address >> 32 << 32) {
            (Space::Flat, start) if start == LOCAL_APERTURE[0] => (Space::Local, start),
            (Space::Flat, start) if start == PRIVATE_APERTURE[0] => (Space::Private, start),
            (Space::Flat, _) => (Space::Global, 0),
            (space, _) => (space, 0),
        };
        let exclusive = |memory: &mut [u8], parts: usize| Region {
            address: aperture,
            bytes: (memory.len() / parts) as u32,
            start: memory.as_mut_ptr(),
        };
        let region = match space {
            Space::Local => exclusive(&mut memory.local, 1),
            Space::Private => exclusive(&mut wave.scratch, width.lanes()),
            Space::Global | Space::Flat => match memory.global.region(address, bytes) {
                Some(region) => region,
                None => wave.page_fault(first, address, &memory.global.page_fault(address, bytes)),
            },
        };

        let from_region = self.base.wrapping_sub(region.address);
        let (low, high) = (from_region as u32, (from_region >> 32) as u32);
        let limit = region.bytes.saturating_sub(bytes - 1);
        offsets.set(width, |lane| self.low[lane].wrapping_add(low));
        let wraps = matches!(self.space, Space::Local | Space::Private);
        if wraps {
            flags.set(width, |lane| flag(offsets[lane] < limit));
        } else {
            flags.set(width, |lane| {
                let carry = u32::from(offsets[lane] < low);
                let upper = self.high[lane].wrapping_add(high).wrapping_add(carry);
                flag((upper == 0) & (offsets[lane] < limit))
            });
        }
        let lanes = *rest & flags.mask(width);
        let outside = !lanes & if wraps { *rest } else { 1 << first };
        *rest &= !(lanes | outside);

        if space == Space::Private {
            if outside != 0 {
                let lane = outside.trailing_zeros() as usize;
                let (offset, size) = (offsets[lane], region.bytes);
                wave.fault(lane, format_args!("{bytes} bytes at {offset:#x} are outside a work-item's {size} bytes of scratch memory"));
            }
            offsets.update(width, |lane, offset| {
                offset.wrapping_add(lane as u32 * region.bytes)
            });
        }
        Some(Window {
            space,
            start: region.start,
            address: region.address - aperture,
            length: region.bytes,
            offsets,
            lanes,
            beyond: outside,
            bytes,
        })
    }
}
