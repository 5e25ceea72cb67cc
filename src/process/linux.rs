//! What Linux and its system loader tell about this process.

use std::ffi::{c_char, c_int, c_ulong, c_void, CStr};
use std::path::PathBuf;
use std::ptr;

use libloading::os::unix::{Library, RTLD_NOW};

use super::objects::for_each_object;
use crate::{files, os_bytes};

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

/// `Dl_info`.
#[repr(C)]
struct AddressInfo {
    file: *const c_char,
    base: *mut c_void,
    symbol: [usize; 2],
}

/// The loaded file that `address` lies in.
pub fn file_at(address: *const c_void) -> Option<PathBuf> {
    extern "C" {
        fn dladdr(address: *const c_void, info: &mut AddressInfo) -> c_int;
    }
    let mut info = AddressInfo {
        file: ptr::null(),
        base: ptr::null_mut(),
        symbol: [0; 2],
    };
    // SAFETY: it only looks the address up, and writes only `info`.
    if unsafe { dladdr(address, &mut info) } == 0 || info.file.is_null() {
        return None;
    }
    // SAFETY: the name is a C string of the loader's, which is copied at once.
    Some(os_bytes::to_path(
        unsafe { CStr::from_ptr(info.file) }.to_bytes(),
    ))
}

/// The program or shared library that holds this crate's code.
pub fn own_file() -> Option<PathBuf> {
    file_at(own_file as *const c_void)
}

/// What a linked program would get for the symbol `name`.
pub fn global_symbol(name: &str) -> Option<*mut c_void> {
    // SAFETY: the program is loaded already, so no code runs. In a static program this fails.
    let program = unsafe { Library::open(None::<&str>, RTLD_NOW) }.ok()?;
    // SAFETY: the symbol is taken as a plain address, which claims nothing about its type.
    let symbol = unsafe { program.get::<*mut c_void>(name.as_bytes()) };
    Some(symbol.ok()?.into_raw())
}

pub fn runs_python() -> bool {
    global_symbol("Py_IsInitialized").is_some()
}

/// The file names in `LD_PRELOAD` and `/etc/ld.so.preload`. A tracer may unset the variable, so it
/// is read as the process got it.
pub fn preloaded_names() -> Vec<String> {
    const LIMIT: u64 = 2 << 20;
    let read = |path: &str| files::read_start(path.as_ref(), LIMIT).unwrap_or_default();
    let (variables, system_wide) = (read("/proc/self/environ"), read("/etc/ld.so.preload"));
    let mut lists = system_wide;
    for variable in os_bytes::split(&variables, 0) {
        if let Some(list) = variable.strip_prefix(b"LD_PRELOAD=") {
            lists.push(b':');
            lists.extend_from_slice(list);
        }
    }
    let mut names = Vec::new();
    for path in lists.split(|byte| b": \t\n".contains(byte)) {
        if !path.is_empty() {
            names.push(files::name(&os_bytes::to_path(path)));
        }
    }
    names
}

/// The folders in which `dlopen` would look on behalf of this crate: rpath, library path, defaults.
pub fn loader_dirs() -> Vec<PathBuf> {
    search_path_at(loader_dirs as *const c_void)
}

/// Likewise on behalf of a library that has no runpath, as the C library has none.
pub fn dependency_dirs() -> Vec<PathBuf> {
    global_symbol("getauxval").map_or(Vec::new(), |address| search_path_at(address))
}

/// The search path of the loaded file that `address` lies in.
#[cfg(target_env = "gnu")]
fn search_path_at(address: *const c_void) -> Vec<PathBuf> {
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

    let (mut object, mut header) = (ptr::null_mut(), Header::default());
    // SAFETY: `Dl_info` is four words; glibc's link map of an object is also its handle; the size
    // request writes only the header.
    let is_sized = unsafe {
        dladdr1(address, &mut [0; 4], &mut object, RTLD_DL_LINKMAP) != 0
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
        let dirs = entries
            .iter()
            .map(|entry| os_bytes::to_path(CStr::from_ptr(entry.name).to_bytes()));
        // An empty entry of LD_LIBRARY_PATH stands for the current folder.
        dirs.filter(|dir| dir.is_absolute()).collect()
    }
}

/// musl does not tell. Its default folders are among the well-known prefixes.
#[cfg(not(target_env = "gnu"))]
fn search_path_at(_: *const c_void) -> Vec<PathBuf> {
    Vec::new()
}
