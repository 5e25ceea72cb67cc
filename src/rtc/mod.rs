//! Compiles kernels at run time, with hiprtc.
//!
//! A [`Program`] takes a source, headers, options and the C++ names of the kernels that you will
//! launch. It gives a code object for [`hipModuleLoadData`](crate::hipModuleLoadData), and each
//! kernel's symbol for [`hipModuleGetFunction`](crate::hipModuleGetFunction).
//!
//! ```no_run
//! use rocm_hip_sys::rtc::Program;
//!
//! let source = r#"
//!     #include <hip/hip_fp16.h>
//!     #include "factor.h"
//!
//!     template <typename T> __global__ void scale(T* x) {
//!         x[threadIdx.x] = x[threadIdx.x] * T(FACTOR);
//!     }
//! "#;
//! let compiled = Program::new(source)
//!     .file_name("scale.hip")
//!     .header("factor.h", "#define FACTOR 2.5f")
//!     .name_expression("scale<__half>")
//!     .option("-std=c++17")
//!     .compile("gfx1100")?;
//!
//! eprint!("{}", compiled.log());
//! assert_eq!(compiled.lowered_name("scale<__half>"), Some("_Z5scaleI6__halfEvPT_"));
//! let (code_object, symbol) = (compiled.code(), compiled.symbol("scale<__half>"));
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

mod additions;
mod compiled;
mod failure;
mod hiprtc;
mod inputs;
mod invalid;
mod offload_arch;
mod prepared;
mod program;
#[doc(hidden)]
pub mod temporary;
mod trial;

use std::panic::Location;

use crate::{loader, Error, Runtime};
pub use compiled::Compiled;
pub use inputs::Inputs;
use prepared::Input;
pub use program::Program;

/// Compiles HIP source to a code object for `hipModuleLoadData`.
///
/// `arch` is what [`Device::arch`](crate::Device::arch) gives, such as `gfx1100`; no GPU is needed.
/// `options` are clang's, with one word in each element: `["-O3", "-DTILE=16"]`. If the source does not
/// compile, the error holds the compiler's log.
///
/// This is the short form of [`Program`], which also takes headers and templates, and gives you
/// the warnings. [`Program::compile`] lists the errors and the limits of both.
///
/// ```no_run
/// let source = r#"extern "C" __global__ void fill(int* out) { out[threadIdx.x] = 42; }"#;
/// let code_object = rocm_hip_sys::compile_source(source, "gfx1100", &["-O3"])?;
/// # Ok::<(), rocm_hip_sys::Error>(())
/// ```
#[track_caller]
pub fn compile_source(source: &str, arch: &str, options: &[&str]) -> Result<Vec<u8>, Error> {
    let compiled = Program::new(source).options(options).compile(arch)?;
    Ok(compiled.into_code())
}

impl Program {
    /// Compiles for one architecture, as [`Device::arch`](crate::Device::arch) or
    /// [`Device::target_id`](crate::Device::target_id) gives it. No GPU is needed.
    ///
    /// # Errors
    ///
    /// | Kind | Cause |
    /// |---|---|
    /// | [`NoRuntime`](crate::ErrorKind::NoRuntime), [`NoHiprtc`](crate::ErrorKind::NoHiprtc) | There is no compiler to use. |
    /// | [`Hiprtc`](crate::ErrorKind::Hiprtc) | The source does not compile, and [`Error::log`] says why. Or a name expression has no symbol, or the temporary folder cannot be written. |
    /// | [`InvalidInput`](crate::ErrorKind::InvalidInput) | hiprtc would crash or give no code object: it does not know `arch`, an option is fatal to LLVM or asks for bitcode, or the working folder was deleted. Or a text or a name is malformed. |
    ///
    /// # What can still end the process
    ///
    /// hiprtc runs clang and LLVM inside your process, and they exit or abort on a fatal error.
    /// These causes cannot be seen beforehand:
    ///
    /// - A bug in the compiler that your source triggers, or running out of memory or disk space.
    /// - On Windows, an option that is fatal to LLVM, such as an unknown `-mllvm` switch. On Linux,
    ///   each new set of uncommon options is first tried on a small kernel, in a forked process.
    /// - A hiprtc that was packaged wrongly, as conda-forge's 6.0 and 6.1 are. hip-doctor reports it.
    ///
    /// Compile in a process of its own if your program must survive these, or if you do not trust
    /// the source.
    ///
    /// The compiler runs on a thread with a large stack, for which this function waits. So do not
    /// call it from a library's constructor or `DllMain`, where waiting for a thread deadlocks.
    #[track_caller]
    pub fn compile(&self, arch: &str) -> Result<Compiled, Error> {
        let caller = Location::caller();
        let (input, runtime) = self.prepare(arch)?;
        let hip = runtime.installation().version();
        additions::compile(&input, hip, &|input| hiprtc::compile(runtime, input))
            .map_err(|error| error.with(|details| details.caller = Some(caller)))
    }

    /// What [`compile`](Self::compile) would give the compiler, for the key of a cache. It loads
    /// hiprtc, and compiles nothing.
    ///
    /// # Errors
    ///
    /// There is no compiler, or a text or a name is malformed.
    pub fn inputs(&self, arch: &str) -> Result<Inputs, Error> {
        let (input, runtime) = self.prepare(arch)?;
        let input = additions::all(&input, runtime.installation().version())?;
        Ok(Inputs::new(&input, runtime))
    }

    fn prepare(&self, arch: &str) -> Result<(Input, &'static Runtime), Error> {
        let mut input = Input::new(self, arch)?;
        let runtime = loader::load_once()?;
        runtime.check_function("hiprtcCreateProgram")?;
        input.adapt_to(runtime.installation())?;
        Ok((input, runtime))
    }
}
