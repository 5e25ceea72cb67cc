//! The ways in which an instruction's operands make up its lanes' addresses.

use super::descriptor::{Descriptor, RangeCheck};
use super::places::Places;
use crate::isa::action::Memory;
use crate::isa::lanes::{flag, Lanes};
use crate::isa::operand::Operand;
use crate::isa::wave::{Wave, UNIFORM};
use crate::isa::window::Space;

#[derive(Clone, Copy)]
pub enum Address {
    /// The sum of three parts, of which `per_lane` has one word or two.
    Sum {
        space: Space,
        per_lane: Operand,
        base: Operand,
        offset: i64,
    },
    /// A word for each lane, from the bits of `base` that are in `mask`.
    ByLane {
        space: Space,
        base: Operand,
        mask: u64,
        offset: i64,
    },
    Buffer(BufferAddress),
}

#[derive(Clone, Copy)]
pub struct BufferAddress {
    pub descriptor: usize,
    pub index: Option<Operand>,
    pub offset: Operand,
    pub scalar_offset: Operand,
    pub constant: u32,
    pub major: u32,
}

impl Address {
    fn operands(&self) -> [Operand; 2] {
        match *self {
            Self::Sum { per_lane, base, .. } => [per_lane, base],
            Self::ByLane { base, .. } => [base, Operand::ZERO],
            Self::Buffer(buffer) => [buffer.offset, buffer.index.unwrap_or(buffer.scalar_offset)],
        }
    }

    /// The places are a copy, since a load may overwrite the registers of its address.
    #[inline(always)]
    pub fn places<'a>(
        &self,
        wave: &Wave,
        memory: &Memory,
        [low, high]: &'a mut [Lanes; 2],
    ) -> Places<'a> {
        if let (true, Some(watch)) = (wave.undefined.any(), &memory.watch) {
            watch.require_defined(wave, &self.operands(), "makes an address from");
        }
        let mut is_wide = false;
        let (space, base, offset) = match *self {
            Self::Buffer(ref address) => return address.places(wave, low, high),
            Self::Sum {
                space,
                ref per_lane,
                ref base,
                offset,
            } => {
                match per_lane.vector() {
                    Some(first) => {
                        low.copy(wave.width, &wave.vectors[first]);
                        is_wide = per_lane.words() > 1;
                        if is_wide {
                            high.copy(wave.width, &wave.vectors[first + 1]);
                        }
                    }
                    None => low.broadcast(wave.width, 0),
                }
                (space, wave.read64(base, UNIFORM), offset)
            }
            Self::ByLane {
                space,
                ref base,
                mask,
                offset,
            } => {
                low.set(wave.width, |lane| 4 * lane as u32);
                (space, wave.read64(base, UNIFORM) & mask, offset)
            }
        };
        Places {
            space,
            base: base.wrapping_add_signed(offset),
            low,
            high: if is_wide { high } else { &Lanes::ZERO },
            lanes: wave.exec(),
            end: None,
        }
    }
}

impl BufferAddress {
    #[inline(always)]
    fn places<'a>(&self, wave: &Wave, low: &'a mut Lanes, spare: &mut Lanes) -> Places<'a> {
        let (width, has_index) = (wave.width, self.index.is_some());
        let buffer = Descriptor::read(wave, self.descriptor, self.major);
        let skipped = wave.read32(&self.scalar_offset, UNIFORM);
        let start = buffer.base + u64::from(skipped);
        // The sum wraps, so a compiler may leave a negative offset in the register.
        let offsets = wave.read_lanes(&self.offset, spare);
        low.set(width, |lane| offsets[lane].wrapping_add(self.constant));
        let (mut space, mut base, mut lanes, mut end) = (Space::Global, start, wave.exec(), None);
        let indices = self.index.and_then(|index| index.vector());
        let indices = indices.map_or(&Lanes::ZERO, |first| &wave.vectors[first]);
        if let Some(private) = buffer.private_address(start, width, has_index) {
            (space, base) = (Space::Private, private);
        } else {
            match buffer.range_check(self.major, has_index) {
                RangeCheck::Offset => end = Some(buffer.records.saturating_sub(skipped)),
                RangeCheck::Empty if buffer.records == 0 => lanes = 0,
                RangeCheck::Empty => {}
                check => {
                    let room = if check == RangeCheck::Index {
                        u32::MAX
                    } else {
                        buffer.stride
                    };
                    spare.set(width, |lane| {
                        flag((indices[lane] < buffer.records) & (low[lane] < room))
                    });
                    lanes &= spare.mask(width);
                }
            }
        }
        if has_index {
            low.update(width, |lane, offset| {
                indices[lane]
                    .wrapping_mul(buffer.stride)
                    .wrapping_add(offset)
            });
        }
        Places {
            space,
            base,
            low,
            high: &Lanes::ZERO,
            lanes,
            end,
        }
    }
}
