//! `dlopen` and its relatives.

use std::ffi::{c_void, CStr};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::OnceLock;

use libloading::os::unix::{RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};

use crate::discover::layout;
use crate::loader::slot::Address;
use crate::{files, process};

pub type Handle = libloading::os::unix::Library;

/// First asked for while the runtime is loaded, so a fork cannot leave it half set.
fn preloaded_names() -> &'static [String] {
    static NAMES: OnceLock<Vec<String>> = OnceLock::new();
    NAMES.get_or_init(process::preloaded_names)
}

pub fn open(path: &Path) -> Result<Handle, String> {
    // A preloaded tracer finds the real functions with `RTLD_NEXT`, which sees only global libraries.
    let scope = if preloaded_names().is_empty() {
        RTLD_LOCAL
    } else {
        RTLD_GLOBAL
    };
    // SAFETY: this runs the library's initialisers, as linking to it would; the search has checked
    // that it is an intact library that ROCm names or needs. RTLD_NOW makes a missing symbol an
    // error here rather than the end of the process later.
    unsafe { Handle::open(Some(path), RTLD_NOW | scope) }.map_err(|error| error.to_string())
}

pub fn symbol(handle: &Handle, name: &str) -> Option<Address> {
    // SAFETY: the symbol is taken as a plain address, which claims nothing about its type.
    let symbol = unsafe { handle.get::<*mut c_void>(name.as_bytes()) };
    Address::new(symbol.ok()?.into_raw())
}

/// The function of a preloaded tracer that wraps `name`, if there is one. A linked program would call that.
pub fn wrapper_of(name: &str) -> Option<Address> {
    let address = process::global_symbol(name)?;
    let file = process::file_at(address)?;
    // A tracer that is written with this crate wants the real function.
    let is_tracer =
        preloaded_names().contains(&files::name(&file)) && Some(file) != process::own_file();
    Address::new(address).filter(|_| is_tracer)
}

/// Keeps the shared library that holds this crate's code from being unloaded.
pub fn pin_own_file() {
    const RTLD_NOLOAD: i32 = 0x4;
    const RTLD_NODELETE: i32 = 0x1000;
    // SAFETY: with RTLD_NOLOAD nothing is loaded, so no code runs.
    drop(unsafe { Handle::open(process::own_file(), RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE) });
}

/// The soname of comgr that `library` gives to `dlopen`. Only the text in its file tells it.
pub fn comgr_soname_in(library: &Path) -> Option<String> {
    const START: &[u8] = b"libamd_comgr.so.";
    const CHUNK: u64 = 1 << 20;
    const OVERLAP: u64 = 64;
    const MOST_CHUNKS: u64 = 256;
    let (mut file, mut bytes) = (files::open(library).ok()?, Vec::new());
    for chunk in 0..MOST_CHUNKS {
        bytes.clear();
        file.seek(SeekFrom::Start(chunk * CHUNK)).ok()?;
        if (&mut file)
            .take(CHUNK + OVERLAP)
            .read_to_end(&mut bytes)
            .ok()?
            == 0
        {
            break;
        }
        let text = find_bytes(&bytes, START).map(|start| &bytes[start..]);
        if let Some(Ok(name)) = text.map(CStr::from_bytes_until_nul) {
            return Some(name.to_string_lossy().into_owned())
                .filter(|name| layout::is_named(name, "amd_comgr"));
        }
    }
    None
}

/// Where `needle` first is. Searching 30 MB would take Rust's unoptimised code most of a second.
pub fn find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    extern "C" {
        fn memmem(
            haystack: *const u8,
            length: usize,
            needle: *const u8,
            needle_length: usize,
        ) -> *const u8;
    }
    // SAFETY: both pointers have their slices' lengths, and it only reads.
    let found = unsafe {
        memmem(
            haystack.as_ptr(),
            haystack.len(),
            needle.as_ptr(),
            needle.len(),
        )
    };
    (found as usize)
        .checked_sub(haystack.as_ptr() as usize)
        .filter(|_| !found.is_null())
}
