//! The 64-byte AQL packets that the runtime puts into a queue.

use super::memory::{Plain, View};
use super::signal::{self, Signal};

pub const BYTES: u64 = 64;
/// Every kind of packet ends with the signal that reports its completion.
pub const COMPLETION_SIGNAL_OFFSET: u64 = 56;

// The low byte of a packet's header.
const VENDOR: u8 = 0;
pub const INVALID: u8 = 1;
const KERNEL_DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;

/// The third byte of a vendor packet that points to commands in the older PM4 format.
const VENDOR_PM4: u8 = 1;
const VENDOR_BARRIER_ON_VALUE: u8 = 2;
/// The PM4 command that flushes and invalidates caches.
const PM4_ACQUIRE_MEM: u8 = 0x58;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct KernelDispatch {
    header: u32,
    pub group_size: [u16; 3],
    reserved: u16,
    /// In work-items, not in groups.
    pub grid_size: [u32; 3],
    pub scratch_bytes: u32,
    pub local_bytes: u32,
    pub descriptor_address: u64,
    pub arguments_address: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Barrier {
    header: u64,
    dependencies: [Signal; 5],
}

/// Waits until some bits of a signal's value meet a condition.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BarrierOnValue {
    header: u64,
    signal: Signal,
    value: i64,
    mask: i64,
    condition: u32,
    reserved: u32,
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Pm4Jump {
    header: u32,
    jump_command: u32,
    commands_address: u64,
}

// SAFETY: integers, with no padding between them.
unsafe impl Plain for KernelDispatch {}
// SAFETY: as above.
unsafe impl Plain for Barrier {}
// SAFETY: as above.
unsafe impl Plain for BarrierOnValue {}
// SAFETY: as above.
unsafe impl Plain for Pm4Jump {}

impl Barrier {
    pub fn is_open(&self, memory: &mut View) -> bool {
        self.dependencies
            .iter()
            .all(|signal| signal.value(memory).is_none_or(|value| value == 0))
    }
}

impl BarrierOnValue {
    pub fn is_open(&self, memory: &mut View) -> bool {
        let meets = |value| signal::meets(value & self.mask, self.condition, self.value);
        self.signal.value(memory).is_none_or(meets)
    }
}

pub enum Packet {
    KernelDispatch(KernelDispatch),
    Barrier(Barrier),
    BarrierOnValue(BarrierOnValue),
    CacheFlush,
}

impl Packet {
    /// Reads the packet at `address`, whose first four bytes are `header`.
    pub fn read(memory: &mut View, address: u64, header: u32) -> Self {
        match header.to_le_bytes() {
            [KERNEL_DISPATCH, ..] => Self::KernelDispatch(memory.read(address)),
            [BARRIER_AND, ..] => Self::Barrier(memory.read(address)),
            [VENDOR, _, VENDOR_PM4, _] => {
                let jump: Pm4Jump = memory.read(address);
                match memory.read::<u32>(jump.commands_address).to_le_bytes() {
                    [_, PM4_ACQUIRE_MEM, ..] => Self::CacheFlush,
                    [_, command, ..] => stop!("the PM4 command {command:#04x} is not modelled"),
                }
            }
            [VENDOR, _, VENDOR_BARRIER_ON_VALUE, _] => Self::BarrierOnValue(memory.read(address)),
            [VENDOR, _, format, _] => stop!("vendor packets of format {format} are not modelled"),
            [kind, ..] => stop!("AQL packets of type {kind} are not modelled"),
        }
    }
}
