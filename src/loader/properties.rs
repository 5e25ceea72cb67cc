//! `hipDeviceProp_t` in the form of the loaded runtime. The bindings hold only the compiled form.

use std::ffi::{c_int, CStr};
use std::mem::transmute;

use super::opened::Library;
use super::slot::Address;
use crate::hipError_t;

/// Where one form keeps its fields.
pub struct Layout {
    pub symbol: &'static str,
    pub total_memory: usize,
    pub arch_name: usize,
    pub integrated: usize,
    pub warp_size: usize,
    pub compute_units: usize,
    pub shared_memory: usize,
    pub max_threads: usize,
}

const HIP_5: Layout = Layout {
    symbol: "hipGetDeviceProperties",
    total_memory: 256,
    arch_name: 396,
    integrated: 652,
    warp_size: 276,
    compute_units: 336,
    shared_memory: 264,
    max_threads: 280,
};

const HIP_6: Layout = Layout {
    symbol: "hipGetDevicePropertiesR0600",
    total_memory: 288,
    arch_name: 1160,
    integrated: 396,
    warp_size: 308,
    compute_units: 388,
    shared_memory: 296,
    max_threads: 320,
};

#[repr(C, align(8))]
pub struct Properties([u8; Self::SIZE]);

impl Properties {
    const SIZE: usize = 1472;

    pub fn int(&self, offset: usize) -> c_int {
        c_int::from_ne_bytes(self.bytes(offset))
    }

    pub fn bytes<const N: usize>(&self, offset: usize) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.0[offset..offset + N]);
        bytes
    }
}

impl Layout {
    pub fn of(major: u32) -> &'static Self {
        if major <= 5 {
            &HIP_5
        } else {
            &HIP_6
        }
    }

    /// `function` is the runtime's address for [`Self::symbol`].
    pub fn read(&self, function: Address, device: c_int) -> (hipError_t, Properties) {
        type Get = unsafe extern "C" fn(*mut Properties, c_int) -> hipError_t;

        let mut properties = Properties([0; Properties::SIZE]);
        // SAFETY: each of the two symbols has this signature and keeps its struct in every version,
        // and the buffer is large and aligned enough for both.
        let status = unsafe { transmute::<Address, Get>(function)(&mut properties, device) };
        (status, properties)
    }
}

/// The architectures of the GPUs that `runtime` lists, the discrete ones first. Asking starts it.
pub fn architectures(runtime: Library, major: u32) -> Vec<String> {
    type Count = unsafe extern "C" fn(&mut c_int) -> hipError_t;

    let (layout, mut count) = (Layout::of(major), 0);
    let (Some(get_count), Some(get)) = (
        runtime.find("hipGetDeviceCount"),
        runtime.find(layout.symbol),
    ) else {
        return Vec::new();
    };
    // SAFETY: the function has had this signature in every HIP.
    unsafe { transmute::<Address, Count>(get_count)(&mut count) };
    let (mut discrete, mut integrated) = (Vec::new(), Vec::new());
    for device in 0..count {
        let (_, properties) = layout.read(get, device);
        let mut arch = text(&properties.bytes::<256>(layout.arch_name));
        arch.truncate(arch.find(':').unwrap_or(arch.len()));
        match properties.int(layout.integrated) {
            0 => discrete.push(arch),
            _ => integrated.push(arch),
        }
    }
    discrete.extend(integrated);
    discrete
}

pub fn text(bytes: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(bytes).unwrap_or_default();
    text.to_string_lossy().trim().to_owned()
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use std::mem::{offset_of, size_of};

    use super::*;
    use crate::hipDeviceProp_t;

    #[test]
    fn the_layout_is_that_of_the_compiled_bindings() {
        let layout = if cfg!(hip_6_1) { HIP_6 } else { HIP_5 };
        assert!(size_of::<hipDeviceProp_t>() <= Properties::SIZE);
        macro_rules! offsets {
            ($($field:ident),*) => { [$(offset_of!(hipDeviceProp_t, $field)),*] };
        }
        assert_eq!(
            offsets!(name, totalGlobalMem, gcnArchName, integrated),
            [0, layout.total_memory, layout.arch_name, layout.integrated]
        );
        assert_eq!(
            offsets!(
                warpSize,
                multiProcessorCount,
                sharedMemPerBlock,
                maxThreadsPerBlock
            ),
            [
                layout.warp_size,
                layout.compute_units,
                layout.shared_memory,
                layout.max_threads
            ]
        );
    }
}
