//! The four scalar registers that describe a buffer.

use crate::isa::lanes::{join, Width};
use crate::isa::wave::Wave;

/// Where a wave's scratch memory seems to be: just past the addresses that the driver hands out.
const SCRATCH_BASE: u64 = 1 << 47;
/// GFX11 gives this field the bit before as well.
const SWIZZLED: u32 = 1 << 31;
const ADDS_LANE_NUMBER: u32 = 1 << 23;

/// The descriptor through which a kernel of GFX9 or GFX10 reaches its scratch memory.
pub fn scratch_descriptor(width: Width) -> [u32; 4] {
    let index_stride = (width.lanes() / 8).ilog2() << 21;
    let high = (SCRATCH_BASE >> 32) as u32 | SWIZZLED;
    [0, high, u32::MAX, ADDS_LANE_NUMBER | index_stride]
}

/// What is compared with a buffer's size.
#[derive(Clone, Copy, PartialEq)]
pub enum RangeCheck {
    Offset,
    Index,
    /// The index, and the offset with the stride.
    IndexAndOffset,
    /// Only a buffer of size zero has no room.
    Empty,
}

pub struct Descriptor {
    pub base: u64,
    pub stride: u32,
    /// The size, in elements or in bytes.
    pub records: u32,
    is_swizzled: bool,
    flags: u32,
}

impl Descriptor {
    #[inline(always)]
    pub fn read(wave: &Wave, first: usize, major: u32) -> Self {
        let word = |index: usize| wave.scalars[first + index];
        let swizzled = if major >= 11 {
            SWIZZLED | (SWIZZLED >> 1)
        } else {
            SWIZZLED
        };
        Self {
            base: join(word(1) & 0xffff, word(0)),
            stride: (word(1) >> 16) & 0x3fff,
            records: word(2),
            is_swizzled: word(1) & swizzled != 0,
            flags: word(3),
        }
    }

    /// GFX9 goes by the instruction. Later, the descriptor chooses.
    #[inline(always)]
    pub fn range_check(&self, major: u32, has_index: bool) -> RangeCheck {
        match (major, (self.flags >> 28) & 3) {
            (9, _) if has_index && self.stride != 0 => RangeCheck::Index,
            (9, _) | (_, 3) => RangeCheck::Offset,
            (_, 0) => RangeCheck::IndexAndOffset,
            (_, 1) => RangeCheck::Index,
            _ => RangeCheck::Empty,
        }
    }

    /// If the buffer is scratch memory, a lane's address for the wave's address `start`. Hardware
    /// interleaves the words of the lanes, so a wave's offset is a multiple of a lane's.
    #[inline(always)]
    pub fn private_address(&self, start: u64, width: Width, has_index: bool) -> Option<u64> {
        let (adds_lane_number, lanes) = (self.flags & ADDS_LANE_NUMBER != 0, width.lanes() as u64);
        if !self.is_swizzled && !adds_lane_number {
            return None;
        }
        let is_scratch = self.is_swizzled && adds_lane_number && !has_index;
        if !is_scratch || start < SCRATCH_BASE || !start.is_multiple_of(4 * lanes) {
            stop!("swizzled buffers other than scratch memory are not modelled");
        }
        Some((start - SCRATCH_BASE) / lanes)
    }
}
