//! What the parent asks of a child, and what the child answers.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::driver::WslSupport;
use crate::gpu::Gpu;
use crate::library_fit::Library;
use crate::library_trial::{Job, Obstacle};
use crate::search_result::Search;

/// Begins each answer. Every other line of a child is the runtime's.
pub const MARK: &str = "hip-doctor answers ";
/// Every release of hiprtc knows it.
pub const REFERENCE_ARCH: &str = "gfx1030";

#[derive(Clone, Serialize, Deserialize)]
pub enum Probe {
    /// Lists the GPUs, with the usual runtime or with the one in the file `runtime`.
    List { runtime: Option<OsString> },
    /// Looks for ROCm's other libraries.
    Libraries,
    /// Loads a library and looks for obstacles on `devices`. If `runs`, it also does its job there.
    TryLibrary {
        job: Job,
        devices: Vec<i32>,
        runs: bool,
    },
    /// Compiles the test kernel for [`REFERENCE_ARCH`].
    CompileKernel,
    /// Compiles the test kernel for a GPU, runs it there and checks its values.
    RunKernel { device: i32 },
    /// Loads the code object `file` on a GPU, or else the test kernel.
    LoadModule { file: Option<OsString>, device: i32 },
    /// Compiles with hiprtc into the file `out`, and answers with the log.
    Compile {
        source: String,
        arch: String,
        options: Vec<String>,
        out: OsString,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Load,
    Compile,
    Launch,
    Check,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    NotStarted,
    NoRuntime,
    NoHiprtc,
    /// The bindings do not fit this version.
    OtherAbi,
    Error,
    Crash,
    Hang,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub step: Step,
    pub ending: Ending,
    pub detail: String,
}

impl Failure {
    /// The rest of a sentence that begins with what failed.
    pub fn predicate(&self) -> String {
        let verb = match self.ending {
            Ending::Crash => "ended the process",
            Ending::Hang => "hung",
            _ => "failed",
        };
        format!("{verb}: {}", self.detail)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Begins(Step),
    Searched(Box<Search>),
    /// From the runtime itself. Its files may not tell the patch number.
    Version(String),
    Gpus(Vec<Gpu>),
    Wsl(WslSupport),
    Library(Library),
    /// On the GPU with this index.
    Obstacle(i32, Obstacle),
    /// The warnings of a compilation that succeeded.
    Log(String),
    Ends(Result<(), (Ending, String)>),
}

/// Sends an answer at once, so that it outlives a crash.
pub type Tell = fn(Answer);
