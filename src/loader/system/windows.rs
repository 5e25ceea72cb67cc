//! `LoadLibraryEx` and its relatives.

use std::error::Error;
use std::ffi::c_void;
use std::path::Path;

use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR};

use crate::loader::slot::Address;

pub type Handle = libloading::os::windows::Library;

pub fn open(path: &Path) -> Result<Handle, String> {
    // What the DLL needs comes from its own folder, the program's or System32: never from the
    // current folder or PATH.
    let search = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    // SAFETY: this runs the library's initialisers, as linking to it would; the search has checked
    // that it is an intact library with the name of one of ROCm's.
    let handle = unsafe { Handle::load_with_flags(path, search) };
    handle.map_err(|error| error.source().unwrap_or(&error).to_string())
}

pub fn symbol(handle: &Handle, name: &str) -> Option<Address> {
    // SAFETY: the symbol is taken as a plain address, which claims nothing about its type.
    let symbol = unsafe { handle.get::<*mut c_void>(name.as_bytes()) };
    Address::new(*symbol.ok()?)
}

/// Windows has no preloading.
pub fn wrapper_of(_: &str) -> Option<Address> {
    None
}

pub fn comgr_soname_in(_: &Path) -> Option<String> {
    None
}
