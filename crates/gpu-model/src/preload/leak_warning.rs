//! Keeps the HSA runtime's warning of leaked signals off stderr.
//!
//! HIP leaves the signals of every live stream behind at exit, and the HSA runtime of ROCm 7.2 one
//! of its own. Only a build with assertions, such as Debian's, says so, and no setting stops it.

use super::loaded::{Symbol, HSA};
use libc::{c_char, c_void, FILE};

const WARNING: &[u8] = b"Warning: Resource leak detected by SharedSignalPool";

/// glibc's `cookie_io_functions_t`.
#[repr(C)]
struct StreamFunctions {
    read: usize,
    write: unsafe extern "C" fn(*mut c_void, *const c_char, usize) -> isize,
    seek: usize,
    close: usize,
}

const FILTER: StreamFunctions = StreamFunctions {
    read: 0,
    write,
    seek: 0,
    close: 0,
};

extern "C" {
    static mut stderr: *mut FILE;
    fn fopencookie(cookie: *mut c_void, mode: *const c_char, with: StreamFunctions) -> *mut FILE;
}

/// The HSA runtime's function, with a filter in the place of `stderr`. The filter must go
/// afterwards, or HIP would take the real `stderr` for a log file and close it.
///
/// # Safety
/// As for the runtime's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_shut_down() -> u32 {
    // SAFETY: this is the function's type. glibc lets a program assign to `stderr`, and neither
    // stream is closed, so another thread may go on with the one that it has.
    unsafe {
        let real: Option<unsafe extern "C" fn() -> u32> =
            std::mem::transmute(Symbol::new(HSA, "hsa_shut_down\0").address());
        let original = stderr;
        let filter = fopencookie(original.cast(), c"w".as_ptr(), FILTER);
        if !filter.is_null() {
            // Each `fprintf` then arrives at once, and in one piece.
            libc::setvbuf(filter, std::ptr::null_mut(), libc::_IONBF, 0);
            stderr = filter;
        }
        let status = real.map_or(0, |real| real());
        stderr = original;
        status
    }
}

unsafe extern "C" fn write(original: *mut c_void, text: *const c_char, length: usize) -> isize {
    // SAFETY: glibc passes `length` bytes, and the cookie, which is the stream that `stderr` was.
    unsafe {
        if std::slice::from_raw_parts(text.cast(), length).starts_with(WARNING) {
            return length as isize;
        }
        libc::fwrite(text.cast(), 1, length, original.cast()) as isize
    }
}
