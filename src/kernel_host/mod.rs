//! The run-time side of `Build::load_at_run_time`: gives a static library's thunks their targets.

mod coverage;
mod launch;
mod registration;
mod stand_ins;

use std::ffi::{c_char, c_void, CStr};

use crate::discover::Version;
use crate::loader::{self, Kernels, Slot};

/// The one symbol that such a library needs. A linker shows it when the package's Rust never names
/// this crate, so it spells the fix.
macro_rules! bind_symbol {
    () => {
        "rocm_hip_sys_loader__if_undefined_add__use_rocm_hip_sys__to_the_crate_with_the_kernels"
    };
}
#[cfg(feature = "build")]
pub(crate) use {bind_symbol, registration::REGISTER_MODULE};

/// What a thunk knows of its function, as `build::redirect` writes it.
#[repr(C)]
struct Import {
    slot: Slot,
    name: *const c_char,
    /// The architectures that the library has code for, separated by `;`.
    archs: *const c_char,
    /// The version of the headers that the library was compiled against.
    major: u32,
    minor: u32,
}

static KERNELS: Kernels = Kernels {
    register: registration::replay,
    judge: coverage::judge,
    guard: coverage::guard,
    release: registration::release_all,
};

/// The function that a call through `import` goes to: HIP's, or one that refuses the call.
///
/// # Safety
///
/// The name and the architectures are C strings.
#[export_name = bind_symbol!()]
unsafe extern "C" fn bind(import: &'static Import) -> *mut c_void {
    // SAFETY: the caller vouches for them.
    let text = |text| unsafe { CStr::from_ptr(text) }.to_str().unwrap_or_default();
    let name = text(import.name);
    if name == registration::REGISTER_MODULE {
        KERNELS.install();
        coverage::note_library(text(import.archs));
    }
    if let Some(recorder) = registration::recorder(name) {
        return recorder;
    }
    match loader::hip_function(name, Version::new(import.major, import.minor)) {
        Ok(address) => {
            import.slot.fill(address);
            address.as_ptr()
        }
        // The slot stays empty, since an explicit `load` may still succeed.
        Err(reason) => stand_ins::refusing(name, reason),
    }
}
