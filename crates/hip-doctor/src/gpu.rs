//! A GPU as HIP lists it, and what its architecture tells.

use rocm_hip_sys::gfx;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Gpu {
    pub index: i32,
    pub name: String,
    pub arch: String,
    pub target_id: String,
    pub memory: u64,
    pub integrated: bool,
    pub warp_size: u32,
    pub compute_units: u32,
    pub shared_memory_per_block: usize,
    pub max_threads_per_block: u32,
    pub pci_address: Option<String>,
}

impl Gpu {
    pub fn of(device: &rocm_hip_sys::Device) -> Self {
        let name = Some(device.name()).filter(|name| !name.is_empty());
        Self {
            index: device.index(),
            name: name.unwrap_or("unnamed GPU").to_owned(),
            arch: device.arch().to_owned(),
            target_id: device.target_id().to_owned(),
            memory: device.total_memory(),
            integrated: device.is_integrated(),
            warp_size: device.warp_size(),
            compute_units: device.compute_units(),
            shared_memory_per_block: device.shared_memory_per_block(),
            max_threads_per_block: device.max_threads_per_block(),
            pci_address: Some(device.pci_address().to_owned()).filter(|text| !text.is_empty()),
        }
    }
}

/// Whether `arch` is older than GFX9, which has the oldest GPUs that AMD lists for ROCm 5.
pub fn is_too_old(arch: &str) -> bool {
    matches!(arch.as_bytes(), [b'g', b'f', b'x', b'6'..=b'8', _, _])
}

/// Whether a GPU of `arch` runs all code for `processor`.
pub fn can_run_as(arch: &str, processor: &str) -> bool {
    arch == processor || gfx::override_for(arch).is_some_and(|(_, sound)| sound == processor)
}
