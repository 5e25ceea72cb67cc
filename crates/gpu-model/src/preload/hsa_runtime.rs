//! Finds the HSA runtime's own definitions of the functions that this library hides.

use std::ffi::{c_int, c_void, CStr};

/// # Safety
/// `F` is the type of a pointer to the function.
pub unsafe fn function<F>(name: &CStr) -> F {
    let address = symbol(name);
    if address.is_null() {
        stop!("no loaded library called libhsa-runtime64 has {name:?}");
    }
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&address) }
}

/// A symbol of the runtime, or null. `RTLD_NEXT` does not reach a library that `dlopen` has loaded.
pub fn symbol(name: &CStr) -> *mut c_void {
    unsafe extern "C" fn visit(
        library: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a library with a name, and `found` is the variable below.
        unsafe {
            let path = (*library).dlpi_name;
            let is_runtime = CStr::from_ptr(path)
                .to_string_lossy()
                .contains("libhsa-runtime64");
            if is_runtime {
                found.cast::<*const libc::c_char>().write(path);
            }
            is_runtime.into()
        }
    }
    let mut path: *const libc::c_char = std::ptr::null();
    // SAFETY: the runtime stays loaded, since its caller is, and so its path stays valid.
    unsafe {
        if libc::dl_iterate_phdr(Some(visit), (&raw mut path).cast()) == 0 {
            return std::ptr::null_mut();
        }
        let library = libc::dlopen(path, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return library;
        }
        let address = libc::dlsym(library, name.as_ptr());
        libc::dlclose(library);
        address
    }
}
