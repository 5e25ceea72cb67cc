//! The virtual memory API. The runtime allocates memory with no address, exports it as a file,
//! imports that into libdrm for each device, and maps it from there.

use super::buffers::{self, Buffer};
use super::errno::{Errno, INVALID};
use super::{abi, file};
use crate::device::Device;
use crate::gpu::memory::{Allocation, ADDRESS_SPACE};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// The file holds this process's ID and the buffer's handle.
pub fn export(request: &mut abi::ExportBuffer) -> Result<(), Errno> {
    if buffers::find(request.handle)?.address != 0 {
        stop!("sharing memory with another process (IPC) is not modelled");
    }
    let mut file = file::in_memory()?;
    file.write_all(
        [std::process::id().into(), request.handle]
            .map(u64::to_le_bytes)
            .as_flattened(),
    )?;
    request.descriptor = file.into_raw_fd();
    Ok(())
}

/// A buffer as one device knows it.
pub struct Imported {
    pub handle: u64,
    buffer: Buffer,
    device: Device,
}

impl Imported {
    /// # Safety
    /// The descriptor is open.
    pub unsafe fn new(device: Device, descriptor: RawFd) -> Result<Self, Errno> {
        // SAFETY: the caller's promise, and the file is not closed here.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
        let mut words = [[0; 8]; 2];
        file.read_exact_at(words.as_flattened_mut(), 0)?;
        let [process, handle] = words.map(u64::from_le_bytes);
        if process != std::process::id().into() {
            stop!("memory of another process (IPC) is not modelled");
        }
        Ok(Self {
            handle,
            buffer: buffers::find(handle)?,
            device,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.pages.bytes()
    }

    pub fn map(&self, address: u64, offset: u64, bytes: u64) -> Result<(), Errno> {
        let new = Allocation::of_part(address, Arc::clone(&self.buffer.pages), offset, bytes)
            .ok_or(INVALID)?;
        // HIP 6.3 reserves addresses with an allocation that it maps to no device.
        if let Some(reserved) = ADDRESS_SPACE
            .find(address)
            .filter(|found| !found.is_mapped_anywhere())
        {
            ADDRESS_SPACE.remove(reserved.address);
        }
        // Another device may have mapped it already.
        let known = ADDRESS_SPACE
            .find(address)
            .filter(|known| known.is_same(&new));
        if known.is_none() {
            ADDRESS_SPACE.insert(new).ok_or(INVALID)?;
        }
        ADDRESS_SPACE
            .find(address)
            .ok_or(INVALID)?
            .set_mapped(self.device, true);
        Ok(())
    }

    pub fn unmap(&self, address: u64) {
        if let Some(allocation) = ADDRESS_SPACE.find(address) {
            allocation.set_mapped(self.device, false);
            if !allocation.is_mapped_anywhere() {
                ADDRESS_SPACE.remove(address);
            }
        }
    }
}

/// Where the host can map a buffer from the device files.
pub fn file_offset(handle: u64) -> Result<u64, Errno> {
    Ok(buffers::find(handle)?.file_offset)
}
