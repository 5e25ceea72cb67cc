//! The list of GPUs, whichever HIP version is loaded and whichever was compiled.

use std::ffi::c_int;

use crate::gfx;
use crate::loader::properties::{text, Layout};
use crate::loader::{self, Runtime};
use crate::{check, Error};

/// One GPU, as the runtime describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    index: c_int,
    name: String,
    target_id: String,
    total_memory: u64,
    is_integrated: bool,
    warp_size: c_int,
    compute_units: c_int,
    shared_memory_per_block: usize,
    max_threads_per_block: c_int,
    pci_address: String,
}

impl Device {
    /// The number that `hipSetDevice` takes.
    pub fn index(&self) -> c_int {
        self.index
    }

    /// The product name. Some drivers give none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The architecture to compile for, such as `gfx90a`.
    pub fn arch(&self) -> &str {
        self.target_id.split(':').next().unwrap_or_default()
    }

    /// The architecture with the device's features, such as `gfx90a:sramecc+:xnack-`.
    pub fn target_id(&self) -> &str {
        &self.target_id
    }

    /// The size of its memory in bytes.
    pub fn total_memory(&self) -> u64 {
        self.total_memory
    }

    /// Whether it is part of the CPU and shares its memory. On a laptop, that is often device 0.
    pub fn is_integrated(&self) -> bool {
        self.is_integrated || gfx::is_integrated(self.arch())
    }

    /// The number of threads that run in lockstep: 32 on Radeons since RDNA, otherwise 64.
    pub fn warp_size(&self) -> u32 {
        self.warp_size as u32
    }

    /// HIP's `multiProcessorCount`. On RDNA it counts work-group processors, of two compute units each.
    pub fn compute_units(&self) -> u32 {
        self.compute_units as u32
    }

    /// How many bytes of shared memory a block may use.
    pub fn shared_memory_per_block(&self) -> usize {
        self.shared_memory_per_block
    }

    /// How many threads a block may have.
    pub fn max_threads_per_block(&self) -> u32 {
        self.max_threads_per_block as u32
    }

    /// Where it is plugged in, such as `0000:03:00.0`. It is empty if the runtime does not tell.
    pub fn pci_address(&self) -> &str {
        &self.pci_address
    }
}

/// Lists the GPUs that the runtime can use. A runtime without any gives an empty list.
///
/// ```no_run
/// for device in rocm_hip_sys::devices()? {
///     println!("{}: {} ({})", device.index(), device.name(), device.arch());
/// }
/// # Ok::<(), rocm_hip_sys::Error>(())
/// ```
#[track_caller]
pub fn devices() -> Result<Vec<Device>, Error> {
    let runtime = loader::load_once()?;
    let mut count = 0;
    // SAFETY: it writes only the count.
    match unsafe { crate::hipGetDeviceCount(&mut count) } {
        crate::hipErrorNoDevice => return Ok(Vec::new()),
        status => check(status)?,
    }
    let mut devices = Vec::new();
    for index in 0..count {
        // With feature `bindgen`, the compiled major may be one whose struct this file has never seen.
        let device = match runtime.installation().version().major() {
            crate::HIP_VERSION_MAJOR => by_bindings(index),
            _ => by_layout(runtime, index),
        };
        let pci_address = pci_address(runtime, index).unwrap_or_default();
        devices.push(Device {
            pci_address,
            ..device?
        });
    }
    Ok(devices)
}

#[track_caller]
fn by_bindings(index: c_int) -> Result<Device, Error> {
    let mut properties = crate::hipDeviceProp_t::default();
    // SAFETY: it writes only the struct.
    check(unsafe { crate::hipGetDeviceProperties(&mut properties, index) })?;
    Ok(Device {
        index,
        name: text(&properties.name.map(|character| character as u8)),
        target_id: text(&properties.gcnArchName.map(|character| character as u8)),
        total_memory: properties.totalGlobalMem as u64,
        is_integrated: properties.integrated != 0,
        warp_size: properties.warpSize,
        compute_units: properties.multiProcessorCount,
        shared_memory_per_block: properties.sharedMemPerBlock,
        max_threads_per_block: properties.maxThreadsPerBlock,
        pci_address: String::new(),
    })
}

#[track_caller]
fn by_layout(runtime: &Runtime, index: c_int) -> Result<Device, Error> {
    let layout = Layout::of(runtime.installation().version().major());
    let (status, properties) = layout.read(runtime.address(layout.symbol)?, index);
    check(status)?;
    Ok(Device {
        index,
        name: text(&properties.bytes::<256>(0)),
        target_id: text(&properties.bytes::<256>(layout.arch_name)),
        total_memory: u64::from_ne_bytes(properties.bytes(layout.total_memory)),
        is_integrated: properties.int(layout.integrated) != 0,
        warp_size: properties.int(layout.warp_size),
        compute_units: properties.int(layout.compute_units),
        shared_memory_per_block: usize::from_ne_bytes(properties.bytes(layout.shared_memory)),
        max_threads_per_block: properties.int(layout.max_threads),
        pci_address: String::new(),
    })
}

/// The struct lacks the PCI function, which tells the partitions of one card apart.
fn pci_address(runtime: &Runtime, index: c_int) -> Option<String> {
    runtime.address("hipDeviceGetPCIBusId").ok()?;
    let mut buffer = [0u8; 64];
    // SAFETY: the buffer has the stated length.
    let status = unsafe {
        crate::hipDeviceGetPCIBusId(buffer.as_mut_ptr().cast(), buffer.len() as c_int, index)
    };
    (status == crate::hipSuccess).then(|| text(&buffer))
}
