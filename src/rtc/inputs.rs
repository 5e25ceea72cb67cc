//! All that decides the outcome of a compilation, for a cache's key.

use std::ffi::CString;
use std::path::PathBuf;

use super::prepared::Input;
use super::trial;
use crate::{files, process, Runtime};

/// Parts of the names of the files that make up the compiler. Distributions link comgr to LLVM.
const COMPILER_NAMES: [&str; 5] = ["amdhip64", "hiprtc", "amd_comgr", "libLLVM", "libclang"];

/// What [`Program::compile`](super::Program::compile) would give hiprtc, with this crate's additions.
///
/// Equal inputs give the same code, as long as these files and those that the texts include stay the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inputs {
    /// The source.
    pub source: String,
    /// The name and the text of each header that is held in memory.
    pub headers: Vec<(String, String)>,
    /// The name expressions.
    pub name_expressions: Vec<String>,
    /// clang's options: the architecture, yours, the folder of HIP's headers, and then those that
    /// variables such as `HIPRTC_COMPILE_OPTIONS_APPEND` add.
    pub options: Vec<String>,
    /// The libraries that make up the compiler, sorted.
    pub compiler_files: Vec<PathBuf>,
}

impl Inputs {
    pub(super) fn new(input: &Input, runtime: &Runtime) -> Self {
        let text = |text: &CString| text.to_string_lossy().into_owned();
        let (mut headers, mut name_expressions) = (Vec::new(), Vec::new());
        for (name, header) in &input.headers {
            headers.push((text(name), text(header)));
        }
        for (_, expression) in &input.name_expressions {
            name_expressions.push(text(expression));
        }
        let mut compiler_files = vec![runtime.installation().runtime_library().to_owned()];
        for path in process::loaded_libraries() {
            let name = files::name(&path);
            if COMPILER_NAMES.iter().any(|part| name.contains(part)) {
                compiler_files.push(path);
            }
        }
        compiler_files.sort();
        compiler_files.dedup();
        Self {
            source: text(&input.source),
            headers,
            name_expressions,
            options: trial::all_options(input),
            compiler_files,
        }
    }
}
