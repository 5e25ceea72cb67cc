//! The causes of failure that hiprtc does not name itself.

use std::env;
use std::ffi::CStr;

use super::invalid::invalid;
use super::prepared::Input;
use super::temporary;
use crate::discover::Version;
use crate::text::printable;
use crate::{Error, Runtime};

/// From HIP 6.4 on, comgr aborts if it cannot name the working folder.
pub fn check_working_dir(hip: Version) -> Result<(), Error> {
    match env::current_dir() {
        Err(error) if hip.is_at_least(6, 4) => Err(invalid(format!(
            "the working folder of this process was deleted or cannot be read ({error}), which \
             would crash the compiler of HIP {hip}; change to a folder that exists"
        ))),
        _ => Ok(()),
    }
}

pub fn of_compilation(error: Error, log: String, input: &Input, runtime: &Runtime) -> Error {
    let cause = if log.contains("error") {
        missing_headers(&log, runtime)
    } else {
        temporary::Folder::new().err().or_else(|| {
            let advice = "hiprtc gave no reason. Check that every option leads to a code object \
                          (-E and -fsyntax-only do not), or set AMD_COMGR_REDIRECT_LOGS=stderr and \
                          AMD_COMGR_EMIT_VERBOSE_LOGS=1 to watch its steps";
            Some(advice.to_owned())
        })
    };
    error.with(|details| {
        details.message += &format!(" for {}", input.target);
        let parts = [log.trim_end(), cause.as_deref().unwrap_or_default()];
        for part in parts.into_iter().filter(|part| !part.is_empty()) {
            details.message.extend(["\n", part]);
        }
        details.log = Some(log);
    })
}

pub fn no_code(log: String, input: &Input) -> Error {
    let message = if input.has_option("-fgpu-rdc") {
        "with -fgpu-rdc, hiprtc makes bitcode and no code object; remove the option, or call \
         hiprtcGetBitcode and the hiprtcLink functions yourself"
    } else {
        "hiprtc reported success but made no code object; remove any option that asks for another \
         kind of output"
    };
    invalid(message).with(|details| details.log = Some(log))
}

pub fn no_symbol(error: Error, expression: &CStr, runtime: &Runtime) -> Error {
    let name = printable(expression.to_string_lossy().trim_start_matches('&'));
    let spelling = if runtime.version().major() < 6 {
        ". HIP 5 also needs template arguments as a demangler prints them: 4 for 2 + 2, and no typedef"
    } else {
        ""
    };
    error.with(|details| {
        details.message += &format!(
            ": the code has no symbol for {name}; name a __global__ function, or a __device__ or \
             __constant__ variable that is not static{spelling}"
        );
    })
}

fn missing_headers(log: &str, runtime: &Runtime) -> Option<String> {
    let is_about_hip = |line: &str| line.contains("error: 'hip/") && line.contains("not found");
    if runtime.installation().include_dir().is_some() || !log.lines().any(is_about_hip) {
        return None;
    }
    Some(crate::get_hip_include_path().err()?.to_string())
}
