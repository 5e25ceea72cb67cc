//! Takes over the cfgs of rocm-hip-sys's bindings, and refuses those that CubeCL cannot use.

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

const PINNED: &str = "ROCM_HIP_SYS_VERSION";

fn main() -> ExitCode {
    match configure() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn configure() -> Result<(), String> {
    let bindings = from_cargo("DEP_ROCM_HIP_BINDINGS")?;
    // CubeCL calls `hipGetDevicePropertiesR0600`, which came with HIP 6.
    if bindings.starts_with("5.") {
        return Err(too_old(&bindings));
    }
    let all_cfgs = from_cargo("DEP_ROCM_HIP_ALL_CFGS")?;
    let mut directives = format!("cargo:rustc-check-cfg=cfg({all_cfgs})\n");
    for cfg in from_cargo("DEP_ROCM_HIP_CFGS")?.split(',') {
        directives += &format!("cargo:rustc-cfg={cfg}\n");
    }
    let written = io::stdout().write_all(directives.as_bytes());
    written.map_err(|error| format!("cannot write to Cargo: {error}"))
}

fn too_old(bindings: &str) -> String {
    let cause = match env::var("DEP_ROCM_HIP_VERSION") {
        Ok(version) => format!(
            "the build found HIP {version} in {}. Install a newer ROCm and set ROCM_PATH to it, \
             or set {PINNED}=6.4 to build for another machine.",
            env::var("DEP_ROCM_HIP_PREFIX").unwrap_or("a folder whose name is not text".into())
        ),
        Err(_) => format!("{PINNED} selects HIP {bindings}. Unset it, or set it to 6.4."),
    };
    format!("CubeCL needs HIP 6 or later, but {cause}")
}

fn from_cargo(name: &str) -> Result<String, String> {
    env::var(name).map_err(|error| format!("cannot read {name}, which Cargo sets: {error}"))
}
