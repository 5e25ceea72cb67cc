//! The symbols that take the place of libc's, libdrm's, HSA's and HIP's, and the library's constructor.
//!
//! The unit-test binary neither exports the symbols nor runs the constructor.

/// The definition of a C function that this library hides, as a pointer of the given type.
macro_rules! next {
    ($name:ident: $type:ty) => {{
        static SYMBOL: $crate::preload::Next =
            $crate::preload::Next::new(concat!(stringify!($name), "\0"));
        std::mem::transmute::<*mut std::ffi::c_void, $type>(SYMBOL.address())
    }};
}

pub mod code_objects;
pub mod hip;
pub mod hsa;
pub mod leak_warning;
pub mod libc_calls;
pub mod libdrm;
pub mod libdrm_buffers;
mod loaded;
pub mod mappings;
mod paths;
pub mod pinning;
mod thread_exit;

use crate::settings::Settings;
use std::ffi::{c_char, c_int, c_void, CStr};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::LazyLock;

/// The runtime's switches that the model turns off.
const SWITCHED_OFF: [&CStr; 2] = [
    // Copy engines. Without them, the runtime copies with kernels.
    c"HSA_ENABLE_SDMA",
    // HIP 7 would carve `hipMallocAsync`'s memory from large mappings, which hides overruns.
    c"DEBUG_HIP_MEM_POOL_VMHEAP",
];

#[used]
#[cfg_attr(not(test), link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = on_load;

extern "C" fn on_load() {
    // A relative `LD_PRELOAD` means something else once the program changes its directory.
    LazyLock::force(&paths::LIBRARY);
    for name in SWITCHED_OFF {
        set_variable(name, c"0");
    }
    let Ok(settings) = Settings::read() else {
        return;
    };
    // The runtime's image library crashes on such a device without the tiling tables of a real one.
    if settings
        .devices
        .iter()
        .any(|device| device.architecture.major < 9)
    {
        set_variable(c"HSA_DISABLE_IMAGE", c"1");
    }
    // Small allocations would share a mapping, side by side.
    if settings.checks.any() {
        set_variable(c"HSA_DISABLE_FRAGMENT_ALLOCATOR", c"1");
    }
}

/// Only for the constructor.
fn set_variable(name: &CStr, value: &CStr) {
    // SAFETY: this is the type of `setenv`, and the program has not started its threads yet.
    // It has to be libc's: bash defines its own, which is not meant to run before `main`.
    unsafe {
        let setenv =
            next!(setenv: unsafe extern "C" fn(*const c_char, *const c_char, c_int) -> c_int);
        setenv(name.as_ptr(), value.as_ptr(), 1);
    }
}

/// A symbol of a later library. It takes no lock, so a signal handler or a forked child can use it.
struct Next {
    name: &'static str,
    address: AtomicPtr<c_void>,
}

impl Next {
    /// `name` must end in a NUL.
    const fn new(name: &'static str) -> Self {
        assert!(matches!(name.as_bytes(), [.., 0]));
        Self {
            name,
            address: AtomicPtr::new(std::ptr::null_mut()),
        }
    }

    fn address(&self) -> *mut c_void {
        let mut address = self.address.load(Relaxed);
        if address.is_null() {
            // SAFETY: `new` checked that the name is a C string.
            address = unsafe { libc::dlsym(libc::RTLD_NEXT, self.name.as_ptr().cast()) };
            if address.is_null() {
                stop!("libc has no `{}`", self.name.trim_end_matches('\0'));
            }
            self.address.store(address, Relaxed);
        }
        address
    }
}
