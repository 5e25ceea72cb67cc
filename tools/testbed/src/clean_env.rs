//! Commands that do not see the machine's ROCm settings.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

/// The beginnings of the variables that steer discovery, the compiler or the runtime.
const ROCM_VARIABLES: [&str; 14] = [
    "AMDGPU_",
    "CONDA_PREFIX",
    "CUBECL_",
    "DOCS_RS",
    "GPU_",
    "HCC_",
    "HIP_",
    "HSA_",
    "LD_LIBRARY_PATH",
    "LIBCLANG_PATH",
    "NIX_LDFLAGS",
    "ROCM_",
    "ROCR_",
    "VIRTUAL_ENV",
];

pub fn without_rocm(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if ROCM_VARIABLES.iter().any(|start| text.starts_with(start)) {
            command.env_remove(name);
        }
    }
    command
}

/// Cargo in `dir`, with no ROCm settings and none of the variables of the Cargo that runs xtask.
pub fn cargo_in(dir: &Path) -> Command {
    let mut command = without_rocm(env!("CARGO"));
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command.current_dir(dir).env("CARGO_TERM_COLOR", "never");
    command
}
