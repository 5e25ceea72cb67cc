//! libc's `mmap` and `munmap`. They keep allocations far apart, and a freed one's addresses unused.

use crate::checks::allocations::{self, allocations, GAP_BYTES};
use crate::driver;
use crate::gpu::pages::{self, PAGE_BYTES};
use libc::{
    c_int, c_void, off_t, MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE,
    PROT_NONE,
};
use std::cell::Cell;

const RESERVING: c_int = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

thread_local!(static WANTS_GAPS: Cell<bool> = const { Cell::new(false) });

/// Leaves unmapped addresses on both sides of what `allocate` maps, where an overrun faults.
pub fn with_gaps<T>(allocate: impl FnOnce() -> T) -> T {
    WANTS_GAPS.set(true);
    let result = allocate();
    WANTS_GAPS.set(false);
    result
}

/// # Safety
/// As for libc's `mmap`.
unsafe fn map(
    start: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    file: (c_int, off_t),
) -> *mut c_void {
    let [access, flags, descriptor] = [access, flags, file.0].map(libc::c_long::from);
    // SAFETY: the caller's promise.
    unsafe {
        libc::syscall(
            libc::SYS_mmap,
            start,
            bytes,
            access,
            flags,
            descriptor,
            file.1,
        ) as *mut c_void
    }
}

/// The middle of a stretch of unused addresses.
fn between_gaps(bytes: usize) -> Option<*mut c_void> {
    let gap = GAP_BYTES as usize;
    let all = bytes
        .checked_next_multiple_of(PAGE_BYTES as usize)?
        .checked_add(2 * gap)?;
    // SAFETY: the kernel chooses the address, and nothing knows of the mapping.
    unsafe {
        let start = Some(map(
            std::ptr::null_mut(),
            all,
            PROT_NONE,
            RESERVING,
            (-1, 0),
        ));
        let start = start.filter(|&start| start != MAP_FAILED)?;
        pages::unmap(start, all);
        Some(start.byte_add(gap))
    }
}

/// # Safety
/// As for libc's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn mmap(
    mut start: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    descriptor: c_int,
    offset: off_t,
) -> *mut c_void {
    if start.is_null() && flags & (MAP_ANONYMOUS | MAP_FIXED) == MAP_ANONYMOUS && WANTS_GAPS.get() {
        // It is only a hint, so nothing is replaced if another thread has taken the place.
        start = between_gaps(bytes).unwrap_or(start);
    }
    // SAFETY: the caller's promise.
    unsafe { map(start, bytes, access, flags, (descriptor, offset)) }
}

/// # Safety
/// As for libc's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn mmap64(
    start: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    descriptor: c_int,
    offset: off_t,
) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { mmap(start, bytes, access, flags, descriptor, offset) }
}

/// The real driver, too, hears when managed memory goes.
///
/// # Safety
/// As for libc's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn munmap(start: *mut c_void, bytes: usize) -> c_int {
    let addresses = start as u64..(start as u64).saturating_add(bytes as u64);
    driver::managed::forget(addresses.clone());
    let stays_reserved = allocations::can_be_asked() && allocations().unmaps(addresses);
    // SAFETY: either way, what was mapped at the caller's addresses goes.
    unsafe {
        if stays_reserved {
            return -c_int::from(
                map(start, bytes, PROT_NONE, RESERVING | MAP_FIXED, (-1, 0)) == MAP_FAILED,
            );
        }
        pages::unmap(start, bytes)
    }
}
