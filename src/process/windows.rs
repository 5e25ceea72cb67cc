//! What Windows tells about this process.

use std::ffi::{c_void, OsString};
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;

use crate::files;

type Module = *mut c_void;

#[link(name = "kernel32")]
extern "system" {
    fn GetCurrentProcess() -> *mut c_void;
    fn K32EnumProcessModules(
        process: *mut c_void,
        modules: *mut Module,
        bytes: u32,
        needed: &mut u32,
    ) -> i32;
    fn GetModuleFileNameW(module: Module, path: *mut u16, capacity: u32) -> u32;
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: &mut Module) -> i32;
}

/// An elevated program gets its variables from the user who elevated it.
pub fn is_privileged() -> bool {
    false
}

/// The files from which the DLLs of this process were loaded.
pub fn loaded_libraries() -> Vec<PathBuf> {
    const MOST_MODULES: usize = 4096;
    let mut modules = vec![std::ptr::null_mut(); MOST_MODULES];
    let bytes = std::mem::size_of_val(&*modules) as u32;
    // SAFETY: the buffer has the stated size. What the call does not fill in stays null.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), bytes, &mut 0) };
    modules
        .into_iter()
        .take_while(|module| !module.is_null())
        .map(file_of)
        .collect()
}

fn file_of(module: Module) -> PathBuf {
    const LONGEST_PATH: u32 = 32_768;
    let mut path = vec![0; LONGEST_PATH as usize];
    // SAFETY: the buffer has the stated capacity; a module unloaded meanwhile gives length 0.
    let length = unsafe { GetModuleFileNameW(module, path.as_mut_ptr(), LONGEST_PATH) };
    OsString::from_wide(&path[..length as usize]).into()
}

/// The program or DLL that holds this crate's code.
pub fn own_file() -> Option<PathBuf> {
    const FROM_ADDRESS_WITHOUT_A_REFERENCE: u32 = 4 | 2;
    let mut module = std::ptr::null_mut();
    // SAFETY: it only looks the address up, and writes only `module`.
    let is_found =
        unsafe { GetModuleHandleExW(FROM_ADDRESS_WITHOUT_A_REFERENCE, own_file as _, &mut module) }
            != 0;
    is_found.then(|| file_of(module))
}

pub fn runs_python() -> bool {
    let is_python = |path: &PathBuf| {
        files::name(path)
            .to_ascii_lowercase()
            .starts_with("python3")
    };
    loaded_libraries().iter().any(is_python)
}

/// Windows' own search includes the current folder, so it is never used.
pub fn loader_dirs() -> Vec<PathBuf> {
    Vec::new()
}

/// Besides its own folder and System32, a DLL's dependencies come from the program's folder.
pub fn dependency_dirs() -> Vec<PathBuf> {
    let program = std::env::current_exe().unwrap_or_default();
    Vec::from_iter(program.parent().map(PathBuf::from))
}
