//! The ioctls that allocate memory and map it to devices. An allocation's handle is its address.

use super::{abi, device, file, Errno, INVALID};
use crate::device::MEMORY_BYTES;
use crate::gpu::memory::{Allocation, ADDRESS_SPACE};
use crate::gpu::pages::Pages;
use crate::isa::{LOCAL_APERTURE, PRIVATE_APERTURE};
use crate::settings::SETTINGS;
use crate::topology::HOST_MEMORY_BYTES;

/// The addresses that the real driver gives a GFX9 device.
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
    let used = ADDRESS_SPACE.bytes_in(Some(device(memory.gpu_id)?));
    memory.bytes = MEMORY_BYTES.saturating_sub(used);
    Ok(())
}

/// # Safety
/// With `ALLOC_USERPTR`, the host's memory stays mapped while a device uses it.
pub unsafe fn allocate(request: &mut abi::AllocMemory) -> Result<(), Errno> {
    if request.address == 0 {
        stop!("memory without an address (the virtual memory API) is not modelled");
    }
    let (home, capacity) = if request.flags & abi::ALLOC_VRAM != 0 {
        (Some(device(request.gpu_id)?), MEMORY_BYTES)
    } else {
        (None, HOST_MEMORY_BYTES)
    };
    if request.bytes > capacity.saturating_sub(ADDRESS_SPACE.bytes_in(home)) {
        return Err(Errno(libc::ENOMEM));
    }
    let pages = if request.flags & abi::ALLOC_USERPTR != 0 {
        // SAFETY: the caller's promise.
        unsafe { Pages::of_host(request.mmap_offset as *mut u8, request.bytes) }
    } else {
        request.mmap_offset = file::reserve(request.bytes);
        file::map(request.mmap_offset, request.bytes)?
    };
    request.handle = request.address;
    ADDRESS_SPACE
        .insert(Allocation::new(request.address, pages, home))
        .ok_or(INVALID)
}

pub fn free(handle: u64) -> Result<(), Errno> {
    ADDRESS_SPACE.remove(handle).ok_or(INVALID)
}

/// # Safety
/// `request.gpu_ids` points to `request.count` entries.
pub unsafe fn set_mapped(request: &mut abi::MapMemory, mapped: bool) -> Result<(), Errno> {
    let allocation = ADDRESS_SPACE.find(request.handle).ok_or(INVALID)?;
    while request.done < request.count {
        // SAFETY: the index is below `request.count`.
        let gpu_id = unsafe { *request.gpu_ids.add(request.done as usize) };
        allocation.set_mapped(device(gpu_id)?, mapped);
        request.done += 1;
    }
    Ok(())
}
