//! The host memory behind an allocation or a device's doorbells.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicU64;

/// Memory that both the runtime and the model may access at any time.
pub struct Pages {
    start: *mut u8,
    bytes: u64,
    owned: bool,
}

// SAFETY: the pages belong to no thread, and are only ever accessed by copy or atomically.
unsafe impl Send for Pages {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pages {}

impl Pages {
    /// Maps a part of a file. Its content is discarded when the pages are dropped.
    pub fn of_file(file: &File, offset: u64, bytes: u64) -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel chooses the address, so no memory in use is replaced.
        let start = unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                bytes as usize,
                access,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                offset as i64,
            )
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self {
            start: start.cast(),
            bytes,
            owned: true,
        })
    }

    /// # Safety
    /// The memory is valid whenever the result is used to access it.
    pub unsafe fn of_host(start: *mut u8, bytes: u64) -> Self {
        Self {
            start,
            bytes,
            owned: false,
        }
    }

    #[inline]
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The host's pointer to `bytes` bytes at `offset`, if they lie within the pages.
    #[inline]
    pub(super) fn pointer(&self, offset: u64, bytes: usize) -> Option<*mut u8> {
        let fits = offset <= self.bytes && bytes as u64 <= self.bytes - offset;
        fits.then(|| self.start.wrapping_add(offset as usize))
    }

    pub fn atomic_u64(&self, offset: u64) -> &AtomicU64 {
        let Some(pointer) = self.pointer(offset, size_of::<u64>()) else {
            stop!("offset {offset:#x} is outside its pages");
        };
        // SAFETY: the pointer is aligned, and valid as long as `self` is.
        unsafe { AtomicU64::from_ptr(aligned(pointer)) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: this is the mapping that `of_file` made, and nothing borrows from it now.
            unsafe {
                libc::madvise(self.start.cast(), self.bytes as usize, libc::MADV_REMOVE);
                libc::munmap(self.start.cast(), self.bytes as usize);
            }
        }
    }
}

pub fn aligned<T>(pointer: *mut u8) -> *mut T {
    if !pointer.cast::<T>().is_aligned() {
        stop!("misaligned atomic access");
    }
    pointer.cast()
}
