//! The ioctls that allocate memory and map it to devices.

use super::abi;
use super::buffers::{self, Buffer};
use super::errno::{device, Errno, INVALID};
use crate::gpu::memory::{Allocation, ADDRESS_SPACE};
use crate::gpu::pages::Pages;
use crate::isa::{LOCAL_APERTURE, PRIVATE_APERTURE};
use crate::settings::SETTINGS;
use std::sync::Arc;

/// The addresses that the real driver gives a device.
const GLOBAL_APERTURE: [u64; 2] = [1 << 16, (1 << 47) - 1];

/// # Safety
/// `list.apertures` has room for `list.count` entries.
pub unsafe fn apertures(list: &mut abi::ProcessApertures) {
    for (index, device) in SETTINGS
        .devices
        .iter()
        .enumerate()
        .take(list.count as usize)
    {
        let apertures = abi::DeviceApertures {
            local: LOCAL_APERTURE,
            scratch: PRIVATE_APERTURE,
            global: GLOBAL_APERTURE,
            gpu_id: device.gpu_id(),
        };
        // SAFETY: the index is below `list.count`.
        unsafe { list.apertures.add(index).write(apertures) };
    }
    // A count of zero asks how many there are.
    let devices = SETTINGS.devices.len() as u32;
    if list.count == 0 || list.count > devices {
        list.count = devices;
    }
}

pub fn available(memory: &mut abi::AvailableMemory) -> Result<(), Errno> {
    memory.bytes = buffers::available(Some(device(memory.gpu_id)?));
    Ok(())
}

/// # Safety
/// With `ALLOC_USERPTR`, the host's memory stays mapped while a device uses it.
pub unsafe fn allocate(request: &mut abi::AllocMemory) -> Result<(), Errno> {
    let abi::AllocMemory {
        address,
        bytes,
        flags,
        ..
    } = *request;
    let home = (flags & abi::ALLOC_VRAM != 0)
        .then(|| device(request.gpu_id))
        .transpose()?;
    if bytes > buffers::available(home) {
        return Err(Errno(libc::ENOMEM));
    }
    let buffer = if flags & abi::ALLOC_USERPTR != 0 {
        // SAFETY: the caller's promise.
        let pages = Arc::new(unsafe { Pages::of_host(request.mmap_offset as *mut u8, bytes) });
        Buffer {
            pages,
            home,
            address,
            file_offset: request.mmap_offset,
        }
    } else {
        Buffer::allocate(address, bytes, home)?
    };
    if address != 0 {
        ADDRESS_SPACE
            .insert(Allocation::new(address, Arc::clone(&buffer.pages)))
            .ok_or(INVALID)?;
    }
    request.mmap_offset = buffer.file_offset;
    request.handle = buffer.register();
    Ok(())
}

pub fn free(handle: u64) -> Result<(), Errno> {
    ADDRESS_SPACE.remove(buffers::remove(handle)?.address);
    Ok(())
}

/// # Safety
/// `request.gpu_ids` points to `request.count` entries.
pub unsafe fn set_mapped(request: &mut abi::MapMemory, mapped: bool) -> Result<(), Errno> {
    let allocation = ADDRESS_SPACE
        .find(buffers::find(request.handle)?.address)
        .ok_or(INVALID)?;
    while request.done < request.count {
        // SAFETY: the index is below `request.count`.
        let gpu_id = unsafe { *request.gpu_ids.add(request.done as usize) };
        allocation.set_mapped(device(gpu_id)?, mapped);
        request.done += 1;
    }
    Ok(())
}
