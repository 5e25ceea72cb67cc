//! Keeps a launch on a GPU without code from crashing HIP 7.
//!
//! When HIP 7.2 cannot get a kernel's code for the device, it takes the kernel's address for a
//! `hipFunction_t`. These wrappers pass null in its place, for which HIP reports
//! `hipErrorInvalidDeviceFunction`, as HIP 6 does. Every other way to name a kernel or a variable
//! gives an error by itself.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::transmute;
use std::ptr;

use crate::loader::{self, Address, Runtime, Wrapped};
use crate::{dim3, hipError_t, hipSuccess};

/// A kernel as host code names it, a stream, or something that is only passed on.
type Pointer = *const c_void;

/// How `hipLaunchConfig_t` begins.
#[repr(C)]
struct Configuration {
    grid: dim3,
    block: dim3,
    shared_bytes: usize,
    stream: Pointer,
}

/// What a call to `function` should reach, given its `address` in HIP.
pub fn guarded(function: &str, address: Address) -> Address {
    macro_rules! wrapper {
        (|$($parameter:ident: $type:ty),*| $kernel:ident on $stream:expr) => {{
            static ORIGINAL: Wrapped = Wrapped::unset();
            unsafe extern "C" fn launch($($parameter: $type),*) -> hipError_t {
                // SAFETY: `wrap` below is the only way here, and the function has this type in
                // every HIP. The caller vouches for the arguments.
                unsafe {
                    let $kernel = if would_crash($kernel, $stream) { ptr::null() } else { $kernel };
                    ORIGINAL.original::<unsafe extern "C" fn($($type),*) -> hipError_t>()($($parameter),*)
                }
            }
            ORIGINAL.wrap(address, launch as _)
        }};
    }
    macro_rules! plain_wrapper {
        ($($more:ident: $type:ty),*) => {
            wrapper!(|kernel: Pointer, grid: dim3, block: dim3, arguments: Pointer, shared_bytes: usize,
                stream: Pointer $(, $more: $type)*| kernel on stream)
        };
    }
    match function {
        "hipLaunchKernel" => plain_wrapper!(),
        "hipLaunchKernel_spt" => plain_wrapper!(),
        "hipExtLaunchKernel" => plain_wrapper!(start: Pointer, stop: Pointer, flags: c_int),
        "hipLaunchKernelExC" => {
            wrapper!(|configuration: *const Configuration, kernel: Pointer, arguments: Pointer|
                kernel on configuration.as_ref().map_or(ptr::null(), |launch| launch.stream))
        }
        _ => address,
    }
}

/// # Safety
///
/// `stream` is what the caller would give to HIP.
unsafe fn would_crash(kernel: Pointer, stream: Pointer) -> bool {
    type NameOf = unsafe extern "C" fn(Pointer, Pointer) -> *const c_char;
    type DeviceOf = unsafe extern "C" fn(Pointer) -> c_int;

    let ask = |runtime: &Runtime| {
        let name_of = runtime.address("hipKernelNameRefByPtr").ok()?;
        let device_of = runtime.address("hipGetStreamDeviceId").ok()?;
        // SAFETY: both have had these signatures in every HIP. The first only looks the kernel up,
        // and the second gives -1 for what is no stream.
        let (name, device) = unsafe {
            (
                transmute::<Address, NameOf>(name_of)(kernel, stream),
                transmute::<Address, DeviceOf>(device_of)(stream),
            )
        };
        // What has no name is a `hipFunction_t`, or no kernel at all.
        Some(!name.is_null() && device >= 0 && !has_code(runtime, kernel, device)?)
    };
    loader::loaded().and_then(ask).unwrap_or(false)
}

/// Whether HIP has code for the registered `kernel` on `device`. If not, that is the last error.
pub fn has_code(runtime: &Runtime, kernel: Pointer, device: c_int) -> Option<bool> {
    type Get = unsafe extern "C" fn(&mut c_int) -> hipError_t;
    type Set = unsafe extern "C" fn(c_int) -> hipError_t;
    type Attributes = unsafe extern "C" fn(&mut [u64; 64], Pointer) -> c_uint;

    let get = runtime.address("hipGetDevice").ok()?;
    let set = runtime.address("hipSetDevice").ok()?;
    let attributes = runtime.address("hipFuncGetAttributes").ok()?;
    // SAFETY: all three have had these signatures in every HIP, and the buffer is several times as
    // large as `hipFuncAttributes`.
    unsafe {
        let mut current = device;
        transmute::<Address, Get>(get)(&mut current);
        let switch_to = |other| current == device || transmute::<Address, Set>(set)(other) == 0;
        switch_to(device).then_some(())?;
        let status = transmute::<Address, Attributes>(attributes)(&mut [0; 64], kernel);
        switch_to(current);
        Some(status == hipSuccess)
    }
}
