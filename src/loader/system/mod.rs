//! What the loader needs from the operating system.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "unsupported.rs")]
mod os;

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub mod exit_guard;
#[cfg(target_os = "linux")]
mod objects;

use std::path::{Path, PathBuf};

pub use os::{is_privileged, loader_dirs};

use super::Address;
use crate::files;
use crate::text::printable;

/// A library that stays loaded for the life of the process.
#[derive(Clone, Copy)]
pub struct Library(&'static os::Handle);

impl Library {
    /// Loads the library at `path` if it exports `proof`. An error continues the sentence "It ...".
    pub fn open(path: &Path, proof: &str) -> Result<Self, String> {
        let handle =
            os::open(path).map_err(|reason| format!("does not load: {}", printable(&reason)))?;
        match os::symbol(&handle, proof) {
            Some(_) => Ok(Self(Box::leak(Box::new(handle)))),
            None => Err(format!("lacks the function {proof}")),
        }
    }

    pub fn symbol(self, name: &str) -> Option<Address> {
        os::symbol(self.0, name)
    }
}

/// The first library in this process whose name begins with `stem`, after any `lib`.
/// Wheels may put a hash behind the stem.
pub fn loaded_library(stem: &str) -> Option<PathBuf> {
    let has_stem = |path: &PathBuf| {
        files::name(path)
            .to_ascii_lowercase()
            .trim_start_matches("lib")
            .starts_with(stem)
    };
    os::loaded_libraries().into_iter().find(has_stem)
}
