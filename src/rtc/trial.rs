//! Tries uncommon options in a forked process, because LLVM answers some by ending the process.
//!
//! No list could tell which: the `-mllvm` switches differ with every build of LLVM, and ordinary
//! options such as `-mcmodel=tiny` are fatal in some releases.

use std::env;
use std::ffi::CString;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::invalid::invalid;
use super::prepared::Input;
use super::temporary;
use crate::text::printable;
use crate::{Error, ErrorKind};

/// The prefixes of the options that at worst give an error in the log. Most programs use no others.
const HARMLESS: [&str; 18] = [
    "--offload-arch=",
    "--std=",
    "-D",
    "-I",
    "-O",
    "-U",
    "-W",
    "-ffast-math",
    "-ffp-contract=",
    "-fgpu-flush-denormals-to-zero",
    "-fhip-kernel-arg-name",
    "-idirafter",
    "-include",
    "-iquote",
    "-isystem",
    "-mcode-object-version=",
    "-munsafe-fp-atomics",
    "-std=",
];

/// hiprtc and comgr add the words of these variables to every compilation.
const VARIABLES: [&str; 3] = [
    "HIPRTC_COMPILE_OPTIONS_APPEND",
    "HIPRTC_LINK_OPTIONS_APPEND",
    "AMD_COMGR_DRIVER_OPTIONS_APPEND",
];

/// The [`deciding_options`] that have had their trial.
static TRIED: Mutex<Vec<Vec<String>>> = Mutex::new(Vec::new());

pub fn is_needed(input: &Input) -> bool {
    let options = deciding_options(input);
    cfg!(target_os = "linux")
        && options.iter().any(|option| is_uncommon(option))
        && !tried().contains(&options)
}

/// A kernel that takes every step of the compiler, quickly.
pub fn source() -> CString {
    let text = "extern \"C\" __global__ void rocm_hip_sys_trial(int* out) { *out = 1; }";
    CString::new(text).unwrap_or_default()
}

/// Fails if `compile` would end the process.
pub fn run(input: &Input, compile: impl FnOnce()) -> Result<(), Error> {
    let mut options = deciding_options(input);
    // A compiler that ends its process removes none of its files.
    let folder = temporary::Folder::new().map_err(|cause| Error::new(ErrorKind::Hiprtc, cause))?;
    let Some(output) = output_if_fatal(folder.path(), compile) else {
        tried().push(options);
        return Ok(());
    };
    options.retain(|option| is_uncommon(option));
    let mut message = format!(
        "hiprtc would end the process with the options {}; correct or remove them",
        printable(&options.join(" "))
    );
    for name in VARIABLES.iter().filter(|name| env::var_os(name).is_some()) {
        message += &format!(", also in {name}");
    }
    if !output.trim().is_empty() {
        message += ". In a trial it said:";
        message.extend(
            output
                .lines()
                .take(4)
                .map(|line| format!("\n{}", printable(line))),
        );
    }
    Err(invalid(message).with(|details| details.log = Some(output)))
}

#[cfg(target_os = "linux")]
use crate::process::fork::output_if_fatal;

#[cfg(not(target_os = "linux"))]
fn output_if_fatal(_: &std::path::Path, _: impl FnOnce()) -> Option<String> {
    None
}

/// The program's options, and those of the [`VARIABLES`].
pub fn all_options(input: &Input) -> Vec<String> {
    let given = input.options.iter();
    let mut options: Vec<_> = given
        .map(|option| option.to_string_lossy().into_owned())
        .collect();
    for words in VARIABLES.iter().filter_map(|name| env::var(name).ok()) {
        options.extend(words.split_whitespace().map(str::to_owned));
    }
    options
}

/// All but the macros, which often differ for each kernel and cannot change the verdict.
fn deciding_options(input: &Input) -> Vec<String> {
    let mut options = all_options(input);
    options.retain(|option| !option.starts_with("-D"));
    options
}

/// A word with no dash is the value of the option before it. One with `@` names a file of options.
fn is_uncommon(option: &str) -> bool {
    let is_passed_on = ["-Wa,", "-Wl,", "-Wp,"]
        .iter()
        .any(|start| option.starts_with(start));
    let is_harmless = HARMLESS.iter().any(|start| option.starts_with(start));
    is_passed_on || option.starts_with(['-', '@']) && !is_harmless
}

fn tried() -> MutexGuard<'static, Vec<Vec<String>>> {
    TRIED.lock().unwrap_or_else(PoisonError::into_inner)
}
