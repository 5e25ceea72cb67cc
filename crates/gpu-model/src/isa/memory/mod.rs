//! Loads, stores and atomics.
//!
//! Each family of instructions says where its lanes' data is, as [`Places`]. `transfer` and `atomic`
//! then do the same for all of them.

mod atomic;
mod buffer;
mod flat;
mod local;
mod scalar;
mod transfer;

pub use buffer::SCRATCH_DESCRIPTOR;

use super::syntax::Statement;
use super::wave::{Lanes, Wave, LANES};
use super::Action;
use crate::gpu::memory::View;

const WORD: usize = 4;

// The first and last flat addresses of the local and the private memory, as the real driver
// chooses them for a GFX9 device.
pub const LOCAL_APERTURE: [u64; 2] = [1 << 48, (1 << 48) + u32::MAX as u64];
pub const PRIVATE_APERTURE: [u64; 2] = [2 << 48, (2 << 48) + u32::MAX as u64];

/// The memory that a wave shares with others.
pub struct Memory<'a, 'space> {
    pub global: &'a mut View<'space>,
    /// The group's local data share, which HIP calls shared memory.
    pub local: &'a mut [u8],
}

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Global,
    Local,
    Private,
    /// Any of the others, according to the address.
    Flat,
}

/// Where each lane of an access goes.
struct Places {
    space: Space,
    addresses: Lanes,
    /// The address at which a buffer ends. Beyond it, loads give zero and stores do nothing.
    end: Option<u64>,
}

impl Places {
    fn new(space: Space, addresses: Lanes) -> Self {
        Self {
            space,
            addresses,
            end: None,
        }
    }

    /// `scratch` is the wave's, and `local` its group's.
    #[inline]
    fn target<'a>(
        &self,
        lane: usize,
        bytes: usize,
        scratch: &'a mut [u8],
        local: &'a mut [u8],
    ) -> Target<'a> {
        let address = self.addresses[lane];
        let space = match self.space {
            Space::Flat if address >> 32 == LOCAL_APERTURE[0] >> 32 => Space::Local,
            Space::Flat if address >> 32 == PRIVATE_APERTURE[0] >> 32 => Space::Private,
            other => other,
        };
        // These addresses wrap at 32 bits, which compilers use for negative offsets.
        let start = address as u32 as usize;
        match space {
            Space::Global | Space::Flat => self.global_target(address, bytes),
            // The ISA defines this case, and Tensile's kernels prefetch past the end.
            Space::Local => local
                .get_mut(start..start + bytes)
                .map_or(Target::OutOfRange, Target::Exclusive),
            Space::Private => {
                let size = scratch.len() / LANES;
                if start + bytes > size {
                    stop!("{bytes} bytes at {start:#x} are outside a work-item's {size} bytes of scratch memory");
                }
                Target::Exclusive(&mut scratch[lane * size + start..][..bytes])
            }
        }
    }

    /// Each word is checked against the end of a buffer by itself.
    #[inline]
    fn global_target(&self, address: u64, bytes: usize) -> Target<'static> {
        match self.end.map(|end| end.saturating_sub(address) as usize) {
            Some(room) if room < bytes && room < WORD => Target::OutOfRange,
            Some(room) if room < bytes => Target::Partial(address, room / WORD * WORD),
            _ => Target::Global(address),
        }
    }
}

/// Works out the places from a wave's registers.
type Addressing = Box<dyn Fn(&Wave) -> Places>;

/// The memory behind one lane's access.
enum Target<'a> {
    Global(u64),
    /// An access that crosses the end of its buffer, and how many of its bytes lie before that.
    Partial(u64, usize),
    /// Memory that no other thread of the host reaches.
    Exclusive(&'a mut [u8]),
    OutOfRange,
}

pub fn action(statement: &Statement) -> Option<Action> {
    let (unit, name) = statement.mnemonic.split_once('_')?;
    let action = match unit {
        "global" => flat::action(Space::Global, name, statement),
        "flat" => flat::action(Space::Flat, name, statement),
        "scratch" => flat::action(Space::Private, name, statement),
        "buffer" => buffer::action(name, statement),
        "ds" => local::action(name, statement),
        "s" => scalar::action(name, statement),
        _ => None,
    }?;
    // Reading a modifier accepts it. These are hints for caches, which the model lacks.
    for hint in ["glc", "slc"] {
        statement.flag(hint);
    }
    Some(action)
}
