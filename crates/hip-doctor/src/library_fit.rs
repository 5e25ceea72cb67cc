//! hipBLAS and ROCm's other libraries, and whether each fits the runtime.

use std::ffi::OsString;

use rocm_hip_sys::library::Description;
use rocm_hip_sys::{ErrorKind, Runtime};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Fits,
    Absent,
    /// It was built for another HIP runtime.
    OtherRuntime,
    /// It is damaged, or lacks a library that it needs.
    Broken,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Library {
    pub name: String,
    /// From ROCm 7.13, AMD's package is `amdrocm-` and this.
    pub bundle: Option<String>,
    pub state: State,
    /// The file, if it fits.
    pub path: Option<OsString>,
    /// What a program that asks for it is told, if it does not.
    pub reason: Option<String>,
}

impl Library {
    /// Checks the file and all that it needs, without loading it.
    pub fn find(runtime: &Runtime, description: &Description) -> Self {
        let name = description.name();
        let found = runtime.find_library(name);
        let reason = found.as_ref().err().map(ToString::to_string);
        let state = match &found {
            Ok(_) => State::Fits,
            Err(error) if error.kind() == ErrorKind::OtherRuntime => State::OtherRuntime,
            Err(error) if error.kind() == ErrorKind::NoLibrary => State::Absent,
            Err(_) => State::Broken,
        };
        Self {
            name: name.to_owned(),
            bundle: description.bundle().map(str::to_owned),
            state,
            path: found.ok().map(Into::into),
            reason,
        }
    }
}
