//! The two counters from which the runtime works out the times of events.

pub const SYSTEM_HZ: u64 = 1_000_000_000;
pub const GPU_HZ: u64 = 100_000_000;

/// The same clock that the runtime reads for itself.
pub fn system() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    time.tv_sec as u64 * SYSTEM_HZ + time.tv_nsec as u64
}

pub fn gpu() -> u64 {
    system() / (SYSTEM_HZ / GPU_HZ)
}
