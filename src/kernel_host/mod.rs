//! The run-time side of `Build::load_at_run_time`: gives a static library's thunks their targets.

mod refusal;
mod registration;

use std::ffi::{c_char, c_void, CStr};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::discover::Version;
use crate::loader;

/// The one symbol that such a library needs. A linker shows it when the package's Rust never names
/// this crate, so it spells the fix.
macro_rules! bind_symbol {
    () => {
        "rocm_hip_sys_loader__if_undefined_add__use_rocm_hip_sys__to_the_crate_with_the_kernels"
    };
}
#[cfg(feature = "build")]
pub(crate) use bind_symbol;

/// A thunk's slot, as `build::redirect` writes it.
#[repr(C)]
struct Import {
    address: AtomicPtr<c_void>,
    name: *const c_char,
    /// The version of the headers that the library was compiled against.
    major: u32,
    minor: u32,
}

/// The function that a call through `import` goes to: HIP's, or one that refuses the call.
/// `first_argument` is that of the call, and means nothing if the call has none.
///
/// # Safety
///
/// The name is a C string.
#[export_name = bind_symbol!()]
unsafe extern "C" fn bind(import: &'static Import, first_argument: usize) -> *mut c_void {
    // SAFETY: the caller vouches for it.
    let name = unsafe { CStr::from_ptr(import.name) };
    let name = name.to_str().unwrap_or_default();
    let from_hip = || {
        let headers = Version::new(import.major, import.minor);
        let address = loader::load_once()?.checked_address_for(name, headers)?;
        Ok(address.as_ptr())
    };
    // After a refusal the slot stays empty, since an explicit `load` may still succeed.
    let address = match registration::function(name).map_or_else(from_hip, Ok) {
        Ok(address) => address,
        Err(reason) => return refusal::function(name, reason),
    };
    // HIP 7 takes a kernel that it does not know for a `hipFunction_t`, and crashes. So while any
    // module has no code for this machine's GPUs, every launch comes this way.
    if name.contains("Launch") {
        match registration::is_refused(first_argument) {
            Some(true) => return refusal::failed_launch(),
            Some(false) => return address,
            None => {}
        }
    }
    import.address.store(address, Ordering::Release);
    address
}
