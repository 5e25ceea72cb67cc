//! The libdrm functions through which the runtime maps memory, for the virtual memory API.

use super::libdrm::Handle;
use crate::driver::virtual_memory::{self, Imported};
use crate::driver::{self, Errno};
use std::ffi::{c_int, c_ulong, c_void};
use std::mem::MaybeUninit;

// The kinds of handle.
const KERNEL_HANDLE: u32 = 1;
const FILE_HANDLE: u32 = 2;

const MAP: u32 = 1;
const UNMAP: u32 = 2;
const READABLE: u64 = 1 << 1;
/// The command that gives a buffer's offset in the render node.
const GEM_MMAP: c_ulong = 1;

/// libdrm's convention: zero, or the negated code.
fn status(result: Result<(), Errno>) -> c_int {
    result.map_or_else(|Errno(code)| -code, |()| 0)
}

#[repr(C)]
pub struct ImportResult {
    buffer: Box<Imported>,
    bytes: u64,
}

/// Makes an exported buffer known to a device.
///
/// # Safety
/// `descriptor` is open.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn amdgpu_bo_import(
    handle: &Handle,
    kind: u32,
    descriptor: c_int,
    result: &mut MaybeUninit<ImportResult>,
) -> c_int {
    if kind != FILE_HANDLE {
        stop!("importing a buffer by a handle of kind {kind} is not modelled");
    }
    // SAFETY: the caller's promise.
    let imported = unsafe { Imported::new(handle.device, descriptor) };
    status(imported.map(|buffer| {
        result.write(ImportResult {
            bytes: buffer.bytes(),
            buffer: Box::new(buffer),
        });
    }))
}

/// Gives the number by which `drmCommandWriteRead` knows a buffer.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_bo_export(
    buffer: &Imported,
    kind: u32,
    handle: &mut MaybeUninit<u32>,
) -> c_int {
    if kind != KERNEL_HANDLE {
        stop!("exporting a buffer as a handle of kind {kind} is not modelled");
    }
    handle.write(buffer.handle as u32);
    0
}

/// Ends a device's knowledge of a buffer.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_bo_free(buffer: Option<Box<Imported>>) -> c_int {
    drop(buffer);
    0
}

/// Maps a part of a buffer to its device, or unmaps it.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_bo_va_op(
    buffer: &Imported,
    offset: u64,
    bytes: u64,
    address: u64,
    flags: u64,
    operation: u32,
) -> c_int {
    match operation {
        MAP if flags & READABLE != 0 => return status(buffer.map(address, offset, bytes)),
        MAP | UNMAP => buffer.unmap(address),
        _ => stop!("the operation {operation} on a device's addresses is not modelled"),
    }
    0
}

/// libdrm's function, with commands to the model's render nodes answered here.
///
/// # Safety
/// As for libdrm's function.
#[cfg_attr(not(test), export_name = "drmCommandWriteRead")]
pub unsafe extern "C" fn drm_command(
    descriptor: c_int,
    command: c_ulong,
    data: *mut c_void,
    bytes: c_ulong,
) -> c_int {
    const READ_AND_WRITE: c_ulong = 0xc000_6440;
    if !driver::file::is_device_file(descriptor) {
        // SAFETY: this is the ioctl that libdrm's function makes.
        let failed =
            unsafe { libc::ioctl(descriptor, READ_AND_WRITE + command + (bytes << 16), data) } != 0;
        return status(if failed {
            Err(std::io::Error::last_os_error().into())
        } else {
            Ok(())
        });
    }
    if command != GEM_MMAP {
        return -libc::ENOTTY;
    }
    // SAFETY: the command's data is a handle, which its answer of 64 bits replaces.
    unsafe {
        let offset = virtual_memory::file_offset(data.cast::<u32>().read().into());
        status(offset.map(|offset| data.cast::<u64>().write(offset)))
    }
}
