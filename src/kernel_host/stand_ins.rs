//! What answers a static library's call when HIP cannot.
//!
//! A C caller clears away its own arguments, so one function serves all that return a status.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use crate::loader::{self, refusal};
use crate::{hipError_t, Error};

thread_local! {
    // For MinGW, clippy does not see the `const`.
    #[allow(clippy::missing_const_for_thread_local)]
    static STATUS: Cell<c_int> = const { Cell::new(0) };
}

/// A function that answers for `name` as the Rust function of that name does. This thread calls it next.
pub fn refusing(name: &str, reason: Error) -> *mut c_void {
    let refused = refusal::record(loader::owner(name), reason);
    STATUS.with(|status| status.set(refused));
    match name {
        #[cfg(not(feature = "link"))]
        "hipGetErrorName" => crate::hipGetErrorName as _,
        #[cfg(not(feature = "link"))]
        "hipGetErrorString" => crate::hipGetErrorString as _,
        #[cfg(not(feature = "link"))]
        "hiprtcGetErrorString" => crate::hiprtcGetErrorString as _,
        // Naming HIP's functions here would make every linked program need them.
        #[cfg(feature = "link")]
        "hipGetErrorName" | "hipGetErrorString" | "hiprtcGetErrorString" => unknown as _,
        "hipDrvGetErrorName" | "hipDrvGetErrorString" => status_and_text as _,
        "hipApiName" => unknown as _,
        "hipKernelNameRef" | "hipKernelNameRefByPtr" => null as _,
        "hipGetStreamDeviceId" => no_device as _,
        _ => status as _,
    }
}

extern "C" fn status() -> c_int {
    STATUS.with(Cell::get)
}

extern "C" fn status_and_text(_: hipError_t, text: Option<&mut *const c_char>) -> c_int {
    if let Some(text) = text {
        *text = b"HIP is not available; hipGetErrorString says why\0"
            .as_ptr()
            .cast();
    }
    status()
}

extern "C" fn unknown() -> *const c_char {
    b"unknown\0".as_ptr().cast()
}

extern "C" fn null() -> *const c_char {
    ptr::null()
}

extern "C" fn no_device() -> c_int {
    -1
}
