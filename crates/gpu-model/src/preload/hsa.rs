//! Two functions of the HSA runtime, which lies between HIP and the driver.

use super::loaded::hsa;
use crate::gpu::{clock, signal, wakeup};
use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

const HAS_MANAGED_MEMORY: u32 = 0x201;
const SUCCESS: u32 = 0;

type GetInfo = unsafe extern "C" fn(u32, *mut c_void) -> u32;

/// Tells HIP that there is managed memory. If the topology said so, the runtime would also pin
/// memory that way, and never unpin it, so a kernel could use any pointer that was once copied from.
///
/// # Safety
/// As for the runtime's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_system_get_info(attribute: u32, value: *mut c_void) -> u32 {
    // SAFETY: that is the function's type.
    let original = unsafe { hsa!(hsa_system_get_info: GetInfo) };
    // SAFETY: the arguments are the caller's, and that attribute is a `bool`.
    unsafe {
        let status = original(attribute, value);
        if (attribute, status) == (HAS_MANAGED_MEMORY, SUCCESS) {
            value.cast::<bool>().write(true);
        }
        status
    }
}

/// Waits until a signal's value meets the condition, or for about `timeout` ticks of the system's
/// clock, and gives the value that it saw last. AMD's function spins, which would take a core from
/// the interpreter. This one sleeps.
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
