//! HSA signals: counters in memory that reach zero when their packets are done.

use super::events::EVENTS;
use super::memory::{Plain, View};
use super::{clock, wakeup};
use std::mem::offset_of;
use std::sync::atomic::Ordering::SeqCst;

/// The leading fields of `amd_signal_t`.
#[repr(C)]
struct Layout {
    kind: u64,
    value: u64,
    /// Zero if the host polls the signal and needs no event.
    mailbox_address: u64,
    event_id: u32,
    reserved: u32,
    start_time: u64,
    end_time: u64,
}

pub const VALUE_OFFSET: usize = offset_of!(Layout, value);

/// `condition` is an `hsa_signal_condition_t`.
pub fn meets(value: i64, condition: u32, other: i64) -> bool {
    match condition {
        0 => value == other,
        1 => value != other,
        2 => value < other,
        3 => value >= other,
        _ => stop!("the signal condition {condition} is not modelled"),
    }
}

/// A signal's address, or zero for none.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Signal(u64);

// SAFETY: an integer.
unsafe impl Plain for Signal {}

impl Signal {
    fn field(self, offset: usize) -> u64 {
        self.0 + offset as u64
    }

    pub fn value(self, memory: &mut View) -> Option<i64> {
        let address = (self.0 != 0).then(|| self.field(VALUE_OFFSET))?;
        Some(memory.atomic_u64(address).load(SeqCst) as i64)
    }

    /// Reports the end of a packet that began at `start_time` on the GPU's clock.
    pub fn complete(self, memory: &mut View, start_time: u64) {
        if self.0 == 0 {
            return;
        }
        let mailbox: u64 = memory.read(self.field(offset_of!(Layout, mailbox_address)));
        let event_id: u32 = memory.read(self.field(offset_of!(Layout, event_id)));
        memory.write_bytes(
            self.field(offset_of!(Layout, start_time)),
            &start_time.to_le_bytes(),
        );
        memory.write_bytes(
            self.field(offset_of!(Layout, end_time)),
            &clock::gpu().to_le_bytes(),
        );
        // From here on the host may destroy the signal, and its event with it.
        memory
            .atomic_u64(self.field(VALUE_OFFSET))
            .fetch_sub(1, SeqCst);
        if mailbox != 0 {
            EVENTS.set(event_id);
        }
        wakeup::HOST.wake();
        wakeup::QUEUES.wake();
    }
}
