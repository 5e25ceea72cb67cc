//! What answers a static library's call when HIP cannot.
//!
//! A C caller clears away its own arguments, so one function serves all that return a status.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use crate::{dim3, hipError_t, loader, Error};

thread_local! {
    // For MinGW, clippy does not see the `const`.
    #[allow(clippy::missing_const_for_thread_local)]
    static STATUS: Cell<c_int> = const { Cell::new(0) };
}

/// A function that answers for `name` as the Rust function of that name does. This thread calls it next.
pub fn function(name: &str, reason: Error) -> *mut c_void {
    let refused = loader::refuse_hip_call(name, reason);
    STATUS.with(|status| status.set(refused));
    match name {
        "hipGetErrorName" => crate::hipGetErrorName as _,
        "hipGetErrorString" => crate::hipGetErrorString as _,
        // A linked program need not have hiprtc.
        #[cfg(not(feature = "link"))]
        "hiprtcGetErrorString" => crate::hiprtcGetErrorString as _,
        #[cfg(feature = "link")]
        "hiprtcGetErrorString" => unknown as _,
        "hipDrvGetErrorName" | "hipDrvGetErrorString" => status_and_text as _,
        "hipApiName" => unknown as _,
        "hipKernelNameRef" | "hipKernelNameRefByPtr" => null as _,
        "hipGetStreamDeviceId" => no_device as _,
        _ => status as _,
    }
}

/// Has HIP refuse a launch, so that `hipGetLastError` knows of it, and answers with that status.
pub fn failed_launch() -> *mut c_void {
    let (size, arguments, stream) = (dim3::default(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: with a null kernel, HIP returns `hipErrorInvalidDeviceFunction` and reads nothing.
    let refused = unsafe { crate::hipLaunchKernel(ptr::null(), size, size, arguments, 0, stream) };
    STATUS.with(|status| status.set(refused as c_int));
    status as _
}

extern "C" fn status() -> c_int {
    STATUS.with(Cell::get)
}

extern "C" fn status_and_text(asked: hipError_t, text: Option<&mut *const c_char>) -> c_int {
    if let Some(text) = text {
        // SAFETY: it takes any number.
        *text = unsafe { crate::hipGetErrorString(asked) };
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
