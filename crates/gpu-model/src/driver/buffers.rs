//! The memory that the runtime has allocated, by handle.

use super::errno::{Errno, INVALID};
use super::file;
use crate::device::{Device, MEMORY_BYTES};
use crate::gpu::pages::Pages;
use crate::lock;
use crate::topology::HOST_MEMORY_BYTES;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

static BUFFERS: Mutex<BTreeMap<u64, Buffer>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub struct Buffer {
    pub pages: Arc<Pages>,
    /// The device whose memory it takes up, or `None` for the host.
    pub home: Option<Device>,
    /// Where devices find it. Zero for the virtual memory API, which maps it later.
    pub address: u64,
    /// Where the host can map it from the device files.
    pub file_offset: u64,
}

impl Buffer {
    pub fn allocate(address: u64, bytes: u64, home: Option<Device>) -> Result<Self, Errno> {
        let file_offset = file::reserve(bytes);
        let pages = Arc::new(file::map(file_offset, bytes)?);
        Ok(Self {
            pages,
            home,
            address,
            file_offset,
        })
    }

    /// Gives its handle.
    pub fn register(self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let handle = NEXT.fetch_add(1, Relaxed);
        lock(&BUFFERS).insert(handle, self);
        handle
    }
}

pub fn find(handle: u64) -> Result<Buffer, Errno> {
    lock(&BUFFERS).get(&handle).cloned().ok_or(INVALID)
}

pub fn remove(handle: u64) -> Result<Buffer, Errno> {
    lock(&BUFFERS).remove(&handle).ok_or(INVALID)
}

/// How much of a device's memory, or of the host's, is free.
pub fn available(home: Option<Device>) -> u64 {
    let buffers = lock(&BUFFERS);
    let at_home = buffers.values().filter(|buffer| buffer.home == home);
    let capacity = home.map_or(HOST_MEMORY_BYTES, |_| MEMORY_BYTES);
    capacity.saturating_sub(at_home.map(|buffer| buffer.pages.bytes()).sum())
}
