//! A GPU as HIP lists it, and what its architecture tells.

use serde::{Deserialize, Serialize};

/// HIP 5 reports no GPU as integrated.
const INTEGRATED: &str = "gfx801 gfx810 gfx902 gfx909 gfx90c gfx1013 gfx1033 gfx1035 gfx1036 \
                          gfx1103 gfx1150 gfx1151 gfx1152 gfx1153";

/// A value of `HSA_OVERRIDE_GFX_VERSION`, the processor that it names, and the others that have all
/// of that one's instructions and registers, by LLVM's AMDGPU.td.
const INSTRUCTION_SETS: [(&str, &str, &str); 5] = [
    ("9.0.0", "gfx900", "gfx902 gfx909 gfx90c"),
    ("10.1.0", "gfx1010", "gfx1011 gfx1012 gfx1013"),
    (
        "10.3.0",
        "gfx1030",
        "gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    ),
    ("11.0.0", "gfx1100", "gfx1101"),
    ("11.0.2", "gfx1102", "gfx1103"),
];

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
            integrated: device.is_integrated() || is_integrated(device.arch()),
            warp_size: device.warp_size(),
            compute_units: device.compute_units(),
            shared_memory_per_block: device.shared_memory_per_block(),
            max_threads_per_block: device.max_threads_per_block(),
            pci_address: Some(device.pci_address().to_owned()).filter(|text| !text.is_empty()),
        }
    }
}

pub fn is_integrated(arch: &str) -> bool {
    INTEGRATED.split(' ').any(|name| name == arch)
}

/// Whether `arch` is older than GFX9, which has the oldest GPUs that AMD lists for ROCm 5.
pub fn is_too_old(arch: &str) -> bool {
    matches!(arch.as_bytes(), [b'g', b'f', b'x', b'6'..=b'8', _, _])
}

/// The override that is sound for `arch`, and the processor that HIP then takes it for.
pub fn sound_override(arch: &str) -> Option<(&'static str, &'static str)> {
    let mut sets = INSTRUCTION_SETS.into_iter();
    let (value, processor, _) = sets.find(|set| set.2.split(' ').any(|name| name == arch))?;
    Some((value, processor))
}

/// Whether a GPU of `arch` runs all code for `processor`.
pub fn can_run_as(arch: &str, processor: &str) -> bool {
    arch == processor || sound_override(arch).is_some_and(|(_, sound)| sound == processor)
}

/// The processor that a value of `HSA_OVERRIDE_GFX_VERSION` names.
pub fn overridden_as(value: &str) -> Option<String> {
    let numbers = value
        .trim_start()
        .split('.')
        .map(|number| number.parse().ok());
    let [major, minor, stepping]: [u8; 3] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(format!("gfx{major}{minor}{stepping:x}"))
}
