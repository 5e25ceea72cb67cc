//! The libdrm functions through which the runtime learns a device's name and kind.

use crate::device::Device;
use crate::driver::{self, Errno};
use crate::settings::SETTINGS;
use crate::topology::PCI_DEVICE_ID;
use std::ffi::{c_char, c_int, CString};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

const DRM_VERSION: (u32, u32) = (3, 57);
const IDS_FLAG_INTEGRATED: u64 = 1;
const FAMILY_GFX8: u32 = 130;
const FAMILY_GFX9: u32 = 141;
const FAMILY_GFX10: u32 = 143;

/// What an `amdgpu_device_handle` points to.
pub struct Handle {
    pub(super) device: Device,
    name: CString,
    descriptor: OwnedFd,
}

/// `struct amdgpu_gpu_info`, with the fields that stay zero lumped together.
#[repr(C)]
pub struct GpuInfo {
    asic_id: u32,
    revisions: [u32; 2],
    family_id: u32,
    ids_flags: u64,
    clocks: [u64; 2],
    shader_layout: [u32; 8],
    gpu_counter_khz: u32,
    graphics: [u32; 85],
}

/// Opens a render node by its minor number.
#[cfg_attr(not(test), export_name = "drmOpenRender")]
pub extern "C" fn drm_open_render(minor: u32) -> c_int {
    match SETTINGS
        .devices
        .iter()
        .find(|device| device.render_minor() == minor)
    {
        Some(&device) => driver::file::open(Some(device)).unwrap_or_else(|Errno(code)| -code),
        None => -libc::ENOENT,
    }
}

/// Makes a handle for the device whose render node is open as `descriptor`.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_device_initialize(
    descriptor: c_int,
    major: &mut MaybeUninit<u32>,
    minor: &mut MaybeUninit<u32>,
    handle: &mut MaybeUninit<Box<Handle>>,
) -> c_int {
    let Some(device) = driver::file::render_node_device(descriptor) else {
        return -libc::ENODEV;
    };
    // The handle outlives the caller's descriptor.
    let descriptor = match driver::file::open(Some(device)) {
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(descriptor) => unsafe { OwnedFd::from_raw_fd(descriptor) },
        Err(Errno(code)) => return -code,
    };
    let name = CString::new(format!("Software GPU ({})", device.architecture)).unwrap_or_default();
    major.write(DRM_VERSION.0);
    minor.write(DRM_VERSION.1);
    handle.write(Box::new(Handle {
        device,
        name,
        descriptor,
    }));
    0
}

/// Frees a handle.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_device_deinitialize(handle: Option<Box<Handle>>) -> c_int {
    drop(handle);
    0
}

/// The handle's own descriptor of the render node.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_device_get_fd(handle: &Handle) -> c_int {
    handle.descriptor.as_raw_fd()
}

/// The name that HIP reports for the device.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_get_marketing_name(handle: &Handle) -> *const c_char {
    handle.name.as_ptr()
}

/// Tells the device's family, its clock rate and whether it is integrated.
#[cfg_attr(not(test), no_mangle)]
pub extern "C" fn amdgpu_query_gpu_info(handle: &Handle, info: &mut MaybeUninit<GpuInfo>) -> c_int {
    let architecture = handle.device.architecture;
    info.write(GpuInfo {
        asic_id: PCI_DEVICE_ID,
        revisions: [0; 2],
        family_id: match architecture.major {
            ..=8 => FAMILY_GFX8,
            9 => FAMILY_GFX9,
            10.. => FAMILY_GFX10,
        },
        ids_flags: if architecture.is_integrated() {
            IDS_FLAG_INTEGRATED
        } else {
            0
        },
        clocks: [0; 2],
        shader_layout: [0; 8],
        gpu_counter_khz: (crate::gpu::clock::GPU_HZ / 1000) as u32,
        graphics: [0; 85],
    });
    0
}
