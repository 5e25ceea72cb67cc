//! The host memory behind an allocation or a device's doorbells.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicU64;

pub const PAGE_BYTES: u64 = 4096;

/// What happens to the pages when they are dropped.
#[derive(PartialEq)]
enum End {
    Nothing,
    Unmapped,
    Discarded,
}

/// Memory that both the runtime and the model may access at any time.
pub struct Pages {
    start: *mut u8,
    bytes: u64,
    end: End,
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
            end: End::Discarded,
        })
    }

    /// # Safety
    /// The memory is valid whenever the result is used to access it.
    pub unsafe fn of_host(start: *mut u8, bytes: u64) -> Self {
        Self {
            start,
            bytes,
            end: End::Nothing,
        }
    }

    /// A second mapping of two pages of files, side by side.
    ///
    /// # Safety
    /// Both pointers are to the starts of pages that `of_file` has mapped.
    pub(super) unsafe fn side_by_side(pages: [*mut u8; 2]) -> Option<Self> {
        let (size, flags) = (PAGE_BYTES as usize, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the kernel chooses the address, and only that mapping is replaced. With an old
        // size of zero, `mremap` leaves a shared mapping where it is.
        unsafe {
            let start = libc::mmap(
                std::ptr::null_mut(),
                2 * size,
                libc::PROT_NONE,
                flags,
                -1,
                0,
            );
            let both = (start != libc::MAP_FAILED).then(|| Self {
                start: start.cast(),
                bytes: 2 * PAGE_BYTES,
                end: End::Unmapped,
            })?;
            let copy = |index: usize| {
                let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
                libc::mremap(
                    pages[index].cast(),
                    0,
                    size,
                    flags,
                    start.byte_add(index * size),
                ) != libc::MAP_FAILED
            };
            (copy(0) && copy(1)).then_some(both)
        }
    }

    pub(super) fn is_of_file(&self) -> bool {
        self.end == End::Discarded
    }

    #[inline]
    pub fn bytes(&self) -> u64 {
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
        // SAFETY: these ends are for mappings that were made here, and nothing borrows from them now.
        unsafe {
            if self.end == End::Discarded {
                libc::madvise(self.start.cast(), self.bytes as usize, libc::MADV_REMOVE);
            }
            if self.end != End::Nothing {
                unmap(self.start.cast(), self.bytes as usize);
            }
        }
    }
}

/// `munmap`, without the model's own definition of it.
///
/// # Safety
/// As for that function.
pub unsafe fn unmap(start: *mut libc::c_void, bytes: usize) -> libc::c_int {
    // SAFETY: the caller's promise.
    unsafe { libc::syscall(libc::SYS_munmap, start, bytes) as libc::c_int }
}

pub fn aligned<T>(pointer: *mut u8) -> *mut T {
    if !pointer.cast::<T>().is_aligned() {
        stop!("misaligned atomic access");
    }
    pointer.cast()
}
