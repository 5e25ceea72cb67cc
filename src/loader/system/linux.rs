//! `dlopen` and its relatives.

use std::ffi::{c_int, c_void};
use std::path::Path;

use libloading::os::unix::{RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};

use crate::loader::Address;
use crate::{files, process};

const RTLD_NOLOAD: c_int = 0x4;
const RTLD_NODELETE: c_int = 0x1000;

pub type Handle = libloading::os::unix::Library;

pub fn open(path: &Path) -> Result<Handle, String> {
    // SAFETY: this runs the library's initialisers, as linking to it would; the search has checked
    // that it is an intact library that ROCm names or needs. RTLD_NOW makes a missing symbol an error here
    // rather than the end of the process later.
    unsafe { Handle::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| error.to_string())
}

pub fn symbol(handle: &Handle, name: &str) -> Option<Address> {
    // SAFETY: the symbol is taken as a plain address, which claims nothing about its type.
    let symbol = unsafe { handle.get::<*mut c_void>(name.as_bytes()) };
    Address::new(symbol.ok()?.into_raw())
}

/// The function of a preloaded tracer that wraps `name` of the loaded `library`, if there is one.
/// A linked program would call that.
pub fn wrapper_of(name: &str, library: &Path) -> Option<Address> {
    let address = process::global_symbol(name)?;
    let file = process::file_at(address)?;
    // A tracer that is written with this crate wants the real function.
    let is_tracer = process::preloaded_names().contains(&files::name(&file))
        && Some(file) != process::own_file();
    if !is_tracer {
        return None;
    }
    // The wrapper finds the real function with `RTLD_NEXT`, which sees only global libraries.
    change_flags(library, RTLD_GLOBAL);
    Address::new(address)
}

/// Keeps the shared library that holds this crate's code from being unloaded.
pub fn pin_own_file() {
    if let Some(file) = process::own_file() {
        change_flags(&file, RTLD_NODELETE);
    }
}

fn change_flags(library: &Path, flags: c_int) {
    // SAFETY: with RTLD_NOLOAD nothing is loaded, so no code runs.
    drop(unsafe { Handle::open(Some(library), RTLD_NOW | RTLD_NOLOAD | flags) });
}
