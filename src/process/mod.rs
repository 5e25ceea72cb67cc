//! What only a running program knows: its variables, its libraries and its system loader.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "unsupported.rs")]
mod os;

#[cfg(target_os = "linux")]
pub mod fork;
#[cfg(target_os = "linux")]
pub mod objects;
mod python;

use std::env;

pub use os::*;

use crate::discover::{Environment, ExtraMajors, Process};
use crate::os_bytes;

impl Environment {
    /// The environment of this process, as [`load`](crate::load) sees it.
    ///
    /// A setuid program, or one with capabilities, gets no variables: its caller could otherwise
    /// make it load any library.
    pub fn current() -> Self {
        let built: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library_dir"));
        let mut process = Process {
            libraries: loaded_libraries(),
            built_library_dir: Some(os_bytes::to_path(built)).filter(|dir| dir.is_absolute()),
            loader_dirs: loader_dirs(),
            dependency_dirs: dependency_dirs(),
            python_import_path: None,
        };
        let mut this = Self::for_target(env!("ROCM_HIP_SYS_TARGET"));
        if !is_privileged() {
            this = this.with_process_variables();
            this.working_dir = env::current_dir().ok();
            if runs_python() {
                process.python_import_path = Some(python::import_path);
            }
        }
        this.extra_majors = ExtraMajors::Compiled(crate::HIP_VERSION_MAJOR);
        this.process = Some(process);
        this
    }
}
