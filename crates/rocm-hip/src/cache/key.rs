//! All that decides a compilation, apart from the headers on disk.

use std::env;

use rocm_hip_sys::rtc::Inputs;

use super::witness;

/// The beginnings of the variables that hiprtc, comgr and clang read.
const VARIABLES: [&str; 9] = [
    "HIPRTC_",
    "AMD_COMGR_",
    "CCC_OVERRIDE_OPTIONS",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "HIP_DEVICE_LIB_PATH",
    "HIP_PATH",
    "LLVM_PATH",
    "ROCM_PATH",
];

/// An entry holds the whole key and not a hash of it, so that no two programs can be confused.
pub(super) fn of(inputs: &Inputs) -> String {
    let mut variables = Vec::from_iter(env::vars_os().filter(|(name, _)| {
        let name = name.to_string_lossy();
        VARIABLES.iter().any(|start| name.starts_with(start))
    }));
    variables.sort();
    let compiler = Vec::from_iter(
        inputs
            .compiler_files
            .iter()
            .map(|file| witness::stamp(file)),
    );
    // `Debug` quotes each text, and leaves out no field that `Inputs` may gain.
    format!(
        "{:?}",
        (env!("CARGO_PKG_VERSION"), inputs, compiler, variables)
    )
}
