//! The `buffer_` instructions, which reach memory through a descriptor and check its bounds.

use super::atomic::Update;
use super::transfer::{self, Data};
use super::{local, Addressing, Places, Space};
use crate::isa::operand::{Operand, Value};
use crate::isa::syntax::Statement;
use crate::isa::wave::{join, Wave, LANES, UNIFORM};
use crate::isa::Action;

/// Where a wave's scratch memory seems to be: just past the addresses that the driver hands out.
const SCRATCH_BASE: u64 = 1 << 47;
const SWIZZLED: u32 = 1 << 31;
const ADDS_LANE_NUMBER: u32 = 1 << 23;
const INDEX_STRIDE_64: u32 = 3 << 21;

/// The descriptor through which a kernel reaches its scratch memory.
pub const SCRATCH_DESCRIPTOR: [u32; 4] = [
    0,
    (SCRATCH_BASE >> 32) as u32 | SWIZZLED,
    u32::MAX,
    ADDS_LANE_NUMBER | INDEX_STRIDE_64,
];

/// The four scalar registers that describe a buffer.
pub struct Descriptor {
    pub base: u64,
    stride: u64,
    /// The size, in elements of `stride` bytes, or in bytes if the stride is zero.
    records: u64,
    is_swizzled: bool,
    adds_lane_number: bool,
}

impl Descriptor {
    pub fn read(wave: &Wave, first: usize) -> Self {
        let [low, high, records, flags] = std::array::from_fn(|index| wave.scalars[first + index]);
        Self {
            base: join(high & 0xffff, low),
            stride: ((high >> 16) & 0x3fff).into(),
            records: records.into(),
            is_swizzled: high & SWIZZLED != 0,
            adds_lane_number: flags & ADDS_LANE_NUMBER != 0,
        }
    }

    /// The buffer's size, for an access that has no index.
    pub fn bytes(&self) -> u64 {
        self.records * self.stride.max(1)
    }
}

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let (verb, rest) = name.split_once('_')?;
    let (&data, _) = statement.operands.split_first()?;
    let addressing = addressing(*statement.operands.last_chunk()?, statement)?;
    match verb {
        "load" if statement.flag("lds") => load_into_local_memory(rest, addressing, statement),
        "load" => transfer::load(Data::new(rest, data)?, addressing),
        "store" => transfer::store(Data::new(rest, data)?, addressing),
        "atomic" => {
            let (update, values) = Update::of_global(rest, data)?;
            update.action(addressing, values, statement.flag("glc").then_some(data))
        }
        _ => None,
    }
}

fn addressing(
    [per_lane, descriptor, scalar_offset]: [Operand; 3],
    statement: &Statement,
) -> Option<Addressing> {
    let (has_index, has_offset) = (statement.flag("idxen"), statement.flag("offen"));
    let (descriptor, constant) = (descriptor.scalar()?, statement.number("offset")? as u32);
    Some(Box::new(move |wave| {
        let buffer = Descriptor::read(wave, descriptor);
        let start = buffer.base + u64::from(wave.read32(&scalar_offset, UNIFORM));
        let mut places = Places::new(Space::Global, [0; LANES]);
        wave.read_lanes(&per_lane, &mut places.addresses);
        let start = if buffer.is_swizzled || buffer.adds_lane_number {
            places.space = Space::Private;
            private_address(&buffer, start, has_index)
        } else {
            start
        };
        // The sum wraps, so a compiler may leave a negative offset in the register.
        let with_constant = |offset: u64| u64::from((offset as u32).wrapping_add(constant));
        if has_index {
            // An element past the last gets the one address that is out of range.
            places.end = Some(u64::MAX);
            for address in &mut places.addresses {
                let index = *address & 0xffff_ffff;
                let offset = with_constant(if has_offset { *address >> 32 } else { 0 });
                let record = if buffer.stride == 0 { offset } else { index };
                *address = if record < buffer.records {
                    start + index * buffer.stride + offset
                } else {
                    u64::MAX
                };
            }
        } else {
            places.end = Some(buffer.base + buffer.bytes());
            for address in &mut places.addresses {
                *address = start + with_constant(*address);
            }
        }
        places
    }))
}

/// Hardware interleaves the scratch words of the lanes, so a wave's offset is 64 times a lane's.
fn private_address(buffer: &Descriptor, start: u64, has_index: bool) -> u64 {
    let is_scratch = buffer.is_swizzled && buffer.adds_lane_number && !has_index;
    if !is_scratch || start < SCRATCH_BASE || !start.is_multiple_of(4 * LANES as u64) {
        stop!("swizzled buffers other than scratch memory are not modelled");
    }
    (start - SCRATCH_BASE) / LANES as u64
}

/// A load that puts each lane's word into local memory and changes no register.
fn load_into_local_memory(
    size: &str,
    addressing: Addressing,
    statement: &Statement,
) -> Option<Action> {
    let register = Operand::new(Value::Vector { first: 0, count: 1 });
    let loaded = Data::new(size, register).filter(|data| data.bytes <= 4)?;
    let (stored, target) = (
        Data::new("dword", register)?,
        local::by_lane_number(statement.number("offset")?),
    );
    Action::access(move |wave, memory| {
        let (borrowed, places) = (wave.vectors[0], addressing(wave));
        loaded.load(wave, memory, &places);
        stored.store(wave, memory, &target(wave));
        wave.vectors[0] = borrowed;
    })
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{is_modelled, lanes};

    /// Puts the words 10 to 13 at 0x1000, a buffer of the first three in s[0:3], and 4 * lane in v1.
    const FILL: &str = "s_mov_b64 s[0:1], 0x1000; s_mov_b32 s2, 12; v_lshlrev_b32 v1, 2, v0;
        v_add_u32 v2, 10, v0; global_store_dword v1, v2, s[0:1]";

    #[test]
    fn each_word_is_checked_against_the_end() {
        for (text, expected) in [
            ("buffer_load_dword v4, v1, s[0:3], 0 offen", [10, 11, 12, 0]),
            ("buffer_load_dword v4, off, s[0:3], 4 offset:4", [12; 4]),
            ("buffer_load_dwordx2 v[4:5], v1, s[0:3], 0 offen offset:4", [(12 << 32) | 11, 12, 0, 0]),
            ("v_sub_u32 v1, v1, 12; buffer_load_dword v4, v1, s[0:3], 0 offen offset:8", [0, 10, 11, 12]),
            ("s_mov_b32 s1, 0x80000; s_mov_b32 s2, 2; buffer_load_dword v4, v0, s[0:3], 0 idxen offset:4", [11, 13, 0, 0]),
            ("buffer_store_dword v0, v1, s[0:3], 0 offen; global_load_dword v4, v1, s[0:1]", [0, 1, 2, 13]),
            ("buffer_atomic_add v0, v1, s[0:3], 0 offen; global_load_dword v4, v1, s[0:1]", [10, 12, 14, 13]),
            ("s_mov_b32 m0, 16; buffer_load_dword v1, s[0:3], 0 offen lds; ds_read_b32 v4, v1 offset:16", [10, 11, 12, 0]),
            ("s_buffer_load_dwordx2 s[4:5], s[0:3], 0x8; v_lshlrev_b64 v[4:5], 0, s[4:5]", [12; 4]),
        ] {
            assert_eq!(lanes(&format!("{FILL}; {text}"), "v[4:5]"), expected, "{text}");
        }
    }

    #[test]
    fn accesses_that_convert_formats_are_refused() {
        assert!(!is_modelled("buffer_load_format_x v0, off, s[0:3], 0"));
    }
}
