//! Loads libclang ahead of bindgen, which would panic where there is none.

use std::env;
use std::path::PathBuf;

pub const VARIABLE: &str = "LIBCLANG_PATH";

/// Loads the libclang that `LIBCLANG_PATH` names, else one in `preferred_dirs`, else the system's.
///
/// This sets a variable, so no other thread may be running.
pub fn load_preferring(preferred_dirs: &[PathBuf]) -> Result<(), String> {
    if env::var_os(VARIABLE).unwrap_or_default().is_empty() {
        for dir in preferred_dirs {
            // The only way to give clang-sys a folder.
            env::set_var(VARIABLE, dir);
            if clang_sys::load().is_ok() {
                return Ok(());
            }
        }
        env::remove_var(VARIABLE);
    }
    load()
}

/// Loads the libclang that `LIBCLANG_PATH` names, else the system's, for the calling thread.
pub fn load() -> Result<(), String> {
    if clang_sys::is_loaded() {
        return Ok(());
    }
    clang_sys::load().map_err(|reason| {
        format!(
            "generating bindings needs libclang, and none could be loaded: {reason}\n\
             Install it (libclang-dev on Debian and Ubuntu, clang on Arch and Fedora, LLVM on Windows) \
             or set {VARIABLE} to its folder."
        )
    })
}
