//! Pinning the same address of the host twice, with different sizes.
//!
//! HIP does that for two copies from one page. On a driver that pins as the model's does, the HSA
//! runtime then cannot tell which of them to unpin, and Debian's build aborts. So each size gets an
//! address of its own within the page, and stays pinned until the last user of the address is done.

use super::loaded::hsa;
use crate::lock;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::Mutex;

const SUCCESS: u32 = 0;

type Lock = unsafe extern "C" fn(usize, usize, *const c_void, c_int, u64, u32, *mut usize) -> u32;
type Unlock = unsafe extern "C" fn(usize) -> u32;

static PINS: Mutex<BTreeMap<usize, Pins>> = Mutex::new(BTreeMap::new());

/// What is pinned for one address.
#[derive(Default)]
struct Pins {
    users: usize,
    /// The size at position `n` is pinned at the address XOR `n`.
    sizes: Vec<usize>,
    /// The address of each call that has to be undone.
    calls: Vec<usize>,
}

/// # Safety
/// As for the runtime's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_amd_memory_lock_to_pool(
    address: usize,
    bytes: usize,
    agents: *const c_void,
    count: c_int,
    pool: u64,
    flags: u32,
    on_device: *mut usize,
) -> u32 {
    // SAFETY: that is the function's type.
    let original = unsafe { hsa!(hsa_amd_memory_lock_to_pool: Lock) };
    let mut all = lock(&PINS);
    let mut pins = all.remove(&address).unwrap_or_default();
    let known = pins.sizes.iter().position(|&size| size == bytes);
    let own = address ^ known.unwrap_or(pins.sizes.len());
    let size = if own == address {
        bytes
    } else {
        address.saturating_add(bytes).saturating_sub(own).max(1)
    };
    // SAFETY: the arguments are the caller's, and reach the same pages.
    let status = unsafe { original(own, size, agents, count, pool, flags, on_device) };
    if status == SUCCESS {
        // SAFETY: the runtime has just written it.
        unsafe { *on_device = (*on_device).wrapping_add(address).wrapping_sub(own) };
        pins.sizes.extend(known.is_none().then_some(bytes));
        pins.calls.push(own);
        pins.users += 1;
    }
    if pins.users > 0 {
        all.insert(address, pins);
    }
    status
}

/// # Safety
/// As for the runtime's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_amd_memory_unlock(address: usize) -> u32 {
    // SAFETY: that is the function's type.
    let original = unsafe { hsa!(hsa_amd_memory_unlock: Unlock) };
    let mut all = lock(&PINS);
    if let Some(pins) = all.get_mut(&address).filter(|pins| pins.users > 1) {
        pins.users -= 1;
        return SUCCESS;
    }
    let calls = all
        .remove(&address)
        .map_or(vec![address], |pins| pins.calls);
    // SAFETY: the runtime has pinned each of them, or else judges the caller's address itself.
    let statuses = calls.into_iter().map(|own| unsafe { original(own) });
    statuses.max().unwrap_or(SUCCESS)
}
