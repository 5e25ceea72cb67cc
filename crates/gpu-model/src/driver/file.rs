//! The sparse in-memory file behind `/dev/kfd` and the render nodes.
//!
//! The runtime maps device memory and doorbells from those descriptors at offsets that the driver
//! hands out. With a real file behind them, `mmap` needs no interposing.

use super::errno::Errno;
use crate::device::Device;
use crate::gpu::pages::{Pages, PAGE_BYTES};
use crate::lock;
use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

/// The file starts with the event page, then come doorbells, then allocations.
pub const EVENT_PAGE_OFFSET: u64 = 1 << 20;
const FIRST_ALLOCATION_OFFSET: u64 = 1 << 40;
const FILE_BYTES: u64 = 1 << 60;

static BACKING: OnceLock<Backing> = OnceLock::new();
/// What [`open`] last opened under each descriptor number.
static RENDER_NODES: Mutex<BTreeMap<RawFd, Option<Device>>> = Mutex::new(BTreeMap::new());

struct Backing {
    file: File,
    identity: (u64, u64),
    process: u32,
}

impl Backing {
    fn get() -> &'static Self {
        BACKING.get_or_init(|| {
            Self::new().unwrap_or_else(|error| stop!("cannot create the device memory: {error}"))
        })
    }

    fn new() -> io::Result<Self> {
        let file = in_memory()?;
        file.set_len(FILE_BYTES)?;
        let metadata = file.metadata()?;
        Ok(Self {
            file,
            identity: (metadata.dev(), metadata.ino()),
            process: std::process::id(),
        })
    }
}

pub fn in_memory() -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"gpu-model".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// Opens a device's render node, or `/dev/kfd` for `None`.
pub fn open(device: Option<Device>) -> Result<RawFd, Errno> {
    let descriptor = Backing::get().file.try_clone()?.into_raw_fd();
    lock(&RENDER_NODES).insert(descriptor, device);
    Ok(descriptor)
}

/// Whether `descriptor` came from [`open`]. Its number cannot tell: it may have been reused.
pub fn is_device_file(descriptor: RawFd) -> bool {
    BACKING.get().is_some_and(|backing| {
        // SAFETY: zeroes are a valid `stat`, and `fstat` accepts any descriptor.
        unsafe {
            let mut status: libc::stat = std::mem::zeroed();
            libc::fstat(descriptor, &mut status) == 0
                && (status.st_dev, status.st_ino) == backing.identity
        }
    })
}

pub fn render_node_device(descriptor: RawFd) -> Option<Device> {
    let device = *lock(&RENDER_NODES).get(&descriptor)?;
    device.filter(|_| is_device_file(descriptor))
}

/// A forked child has no queue threads, and shares its device memory with its parent.
pub fn is_forked() -> bool {
    Backing::get().process != std::process::id()
}

/// Where a device's doorbells are. ROCm 5.2 needs the low 32 bits to be zero.
pub fn doorbells_offset(device: Device) -> u64 {
    u64::from(device.node()) << 32
}

/// Sets aside a part of the file that was never used, and gives its offset.
pub fn reserve(bytes: u64) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(FIRST_ALLOCATION_OFFSET);
    NEXT.fetch_add(bytes.next_multiple_of(PAGE_BYTES), Relaxed)
}

pub fn map(offset: u64, bytes: u64) -> Result<Pages, Errno> {
    Ok(Pages::of_file(&Backing::get().file, offset, bytes)?)
}
