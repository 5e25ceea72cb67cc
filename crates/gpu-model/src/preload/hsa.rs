//! The function of the HSA runtime in which HIP waits for the GPU.
//!
//! AMD's spins, which takes a core away from the interpreter. This one sleeps.

use crate::gpu::{clock, signal, wakeup};
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

/// Waits until a signal's value meets the condition, or for about `timeout` ticks of the system's
/// clock, and gives the value that it saw last.
///
/// # Safety
/// `signal` is the handle of a signal that lives until this returns.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_signal_wait_scacquire(
    signal: *mut u8,
    condition: u32,
    other: i64,
    timeout: u64,
    _hint: u32,
) -> i64 {
    // SAFETY: a handle is the address of an `amd_signal_t`, whose value is only accessed atomically.
    let value = unsafe { AtomicI64::from_ptr(signal.add(signal::VALUE_OFFSET).cast()) };
    let (deadline, mut has_woken_queues) = (clock::system().saturating_add(timeout), false);
    wakeup::HOST.wait_for(|| {
        let value = value.load(SeqCst);
        if signal::meets(value, condition, other) || clock::system() >= deadline {
            return Some(value);
        }
        // They may not have seen the work that this thread waits for.
        if !std::mem::replace(&mut has_woken_queues, true) {
            wakeup::QUEUES.wake();
        }
        None
    })
}
