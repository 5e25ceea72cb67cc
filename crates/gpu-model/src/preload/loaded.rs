//! Finds functions in the libraries that the process has loaded, such as those that this one hides.

use std::ffi::{c_int, c_void, CStr, CString};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub const HSA: &str = "libhsa-runtime64";
pub const HIP: &str = "libamdhip64";

/// A function of the HSA runtime, as a pointer of the given type.
macro_rules! hsa {
    ($name:ident: $type:ty) => {{
        static SYMBOL: $crate::preload::loaded::Symbol = $crate::preload::loaded::Symbol::new(
            $crate::preload::loaded::HSA,
            concat!(stringify!($name), "\0"),
        );
        std::mem::transmute::<*mut std::ffi::c_void, $type>(SYMBOL.required())
    }};
}
pub(super) use hsa;

/// A symbol of one library. `RTLD_NEXT` does not reach a library that `dlopen` has loaded.
pub struct Symbol {
    library: &'static str,
    pub name: &'static CStr,
    address: AtomicPtr<c_void>,
}

impl Symbol {
    /// `name` must end in a NUL.
    pub const fn new(library: &'static str, name: &'static str) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else {
            panic!("the name is no C string");
        };
        Self {
            library,
            name,
            address: AtomicPtr::new(std::ptr::null_mut()),
        }
    }

    /// Null if the library is not loaded, or lacks it.
    pub fn address(&self) -> *mut c_void {
        let mut address = self.address.load(Relaxed);
        if address.is_null() {
            address = self.look_up();
            self.address.store(address, Relaxed);
        }
        address
    }

    pub fn required(&self) -> *mut c_void {
        let address = self.address();
        if address.is_null() {
            stop!(
                "no loaded library called {} has {:?}",
                self.library,
                self.name
            );
        }
        address
    }

    fn look_up(&self) -> *mut c_void {
        let Some(path) = find(|path, _| file_name(path).starts_with(self.library.as_bytes()))
        else {
            return std::ptr::null_mut();
        };
        // SAFETY: both are C strings, and nothing is loaded. The handle stays open, so that the
        // address stays valid.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if library.is_null() {
                return library;
            }
            libc::dlsym(library, self.name.as_ptr())
        }
    }
}

pub fn file_name(path: &CStr) -> &[u8] {
    let mut parts = path.to_bytes().rsplit(|&byte| byte == b'/');
    parts.next().unwrap_or_default()
}

/// The path of the library that has code at `address`.
pub fn path_at(address: u64) -> Option<CString> {
    find(|_, library| {
        // SAFETY: the loader gives that many headers.
        let headers =
            unsafe { std::slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()) };
        let offset = address.wrapping_sub(library.dlpi_addr);
        let mut segments = headers
            .iter()
            .filter(|header| header.p_type == libc::PT_LOAD);
        segments.any(|segment| offset.wrapping_sub(segment.p_vaddr) < segment.p_memsz)
    })
}

/// The path of the first library that `is_wanted`.
fn find(is_wanted: impl Fn(&CStr, &libc::dl_phdr_info) -> bool) -> Option<CString> {
    type Visit<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info) -> bool;
    unsafe extern "C" fn call(
        library: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a library, and `visit` is the variable below.
        unsafe { (*visit.cast::<Visit>())(&*library).into() }
    }
    let mut found = None;
    let mut visit: Visit = &mut |library| {
        // SAFETY: every library has a name, though it may be empty.
        let path = unsafe { CStr::from_ptr(library.dlpi_name) };
        found = is_wanted(path, library).then(|| path.to_owned());
        found.is_some()
    };
    // SAFETY: `call` takes that argument.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
    found
}
