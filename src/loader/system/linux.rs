//! `dlopen` and its relatives.

use std::ffi::{c_ulong, c_void};
use std::path::{Path, PathBuf};

use libloading::os::unix::{RTLD_LOCAL, RTLD_NOW};

use super::objects::for_each_object;
use crate::loader::Address;

pub type Handle = libloading::os::unix::Library;

pub fn open(path: &Path) -> Result<Handle, String> {
    // SAFETY: this runs the library's initialisers, as linking to it would; the search has checked
    // that it is a whole library named as HIP's. RTLD_NOW makes a missing symbol an error here
    // rather than the end of the process later.
    unsafe { Handle::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| error.to_string())
}

pub fn symbol(handle: &Handle, name: &str) -> Option<Address> {
    // SAFETY: the symbol is taken as a plain address, which claims nothing about its type.
    let symbol = unsafe { handle.get::<*mut c_void>(name.as_bytes()) };
    Address::new(symbol.ok()?.into_raw())
}

pub fn is_privileged() -> bool {
    const AT_SECURE: c_ulong = 23;
    extern "C" {
        fn getauxval(kind: c_ulong) -> c_ulong;
    }
    // SAFETY: it takes a number and reads a table that the kernel made.
    unsafe { getauxval(AT_SECURE) != 0 }
}

/// The names under which the libraries of this process were loaded.
pub fn loaded_libraries() -> Vec<PathBuf> {
    let mut names = Vec::new();
    for_each_object(&mut |object| names.push(object.path()));
    names
}

/// The folders in which `dlopen` would look on behalf of this code: rpath, library path, defaults.
#[cfg(target_env = "gnu")]
pub fn loader_dirs() -> Vec<PathBuf> {
    use std::ffi::{c_char, c_int, CStr};

    use crate::os_bytes;

    const RTLD_DL_LINKMAP: c_int = 2;
    const RTLD_DI_SERINFO: c_int = 4;
    const RTLD_DI_SERINFOSIZE: c_int = 5;

    /// `Dl_serinfo`. Its `Dl_serpath` entries follow, then their text.
    #[repr(C)]
    #[derive(Clone, Copy, Default)]
    struct Header {
        size: usize,
        count: u32,
    }
    #[repr(C)]
    struct Entry {
        name: *const c_char,
        flags: u32,
    }
    extern "C" {
        fn dladdr1(
            address: *const c_void,
            info: *mut [usize; 4],
            extra: *mut *mut c_void,
            flags: c_int,
        ) -> c_int;
        fn dlinfo(handle: *mut c_void, request: c_int, info: *mut Header) -> c_int;
    }

    let (mut object, mut header) = (std::ptr::null_mut(), Header::default());
    // SAFETY: `Dl_info` is four words; glibc's link map of an object is also its handle; the size
    // request writes only the header.
    let is_sized = unsafe {
        dladdr1(
            loader_dirs as *const c_void,
            &mut [0; 4],
            &mut object,
            RTLD_DL_LINKMAP,
        ) != 0
            && dlinfo(object, RTLD_DI_SERINFOSIZE, &mut header) == 0
    };
    if !is_sized {
        return Vec::new();
    }
    let mut buffer = vec![header; header.size / std::mem::size_of::<Header>() + 1];
    let start = buffer.as_mut_ptr();
    // SAFETY: the buffer is aligned, begins with the header and has the size that it asks for.
    // Afterwards it holds `count` entries, whose names are C strings within it.
    unsafe {
        if dlinfo(object, RTLD_DI_SERINFO, start) != 0 {
            return Vec::new();
        }
        let entries =
            std::slice::from_raw_parts(start.add(1).cast::<Entry>(), header.count as usize);
        let mut dirs = Vec::new();
        for entry in entries {
            let dir = os_bytes::to_path(CStr::from_ptr(entry.name).to_bytes());
            // An empty entry of LD_LIBRARY_PATH stands for the current folder.
            if dir.is_absolute() {
                dirs.push(dir);
            }
        }
        dirs
    }
}

/// musl does not tell. Its default folders are among the well-known prefixes.
#[cfg(not(target_env = "gnu"))]
pub fn loader_dirs() -> Vec<PathBuf> {
    Vec::new()
}
