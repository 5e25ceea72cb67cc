//! A shared library that uses HIP, as a Python extension or an application's plugin would.

use std::ffi::c_uint;

use rocm_hip_sys::*;

/// Allocates and frees memory, and returns the first status that is no success.
#[no_mangle]
pub extern "C" fn use_hip() -> c_uint {
    let mut memory = std::ptr::null_mut();
    // SAFETY: `hipMalloc` writes only the pointer, which is freed once.
    unsafe {
        match hipMalloc(&mut memory, 64) {
            0 => hipFree(memory),
            status => status,
        }
    }
}

#[no_mangle]
pub extern "C" fn print_runtime() {
    match load() {
        Ok(runtime) => println!(
            "loaded {}",
            runtime.installation().runtime_library().display()
        ),
        Err(error) => println!("{error}"),
    }
}
