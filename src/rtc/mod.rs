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

mod failure;
mod hiprtc;
mod input;
mod target;
mod temporary;
mod trial;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::fmt;
use std::panic::Location;

use crate::{loader, Error, ErrorKind};
use input::Input;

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

/// A HIP source, with all that is needed to compile it. The [module](self) has an example.
///
/// The setters only record their arguments; [`compile`](Self::compile) checks them. One `Program`
/// can be compiled many times, for different GPUs and from different threads.
#[derive(Clone, Debug)]
pub struct Program {
    source: String,
    file_name: String,
    headers: BTreeMap<String, String>,
    /// The latest spelling of each, by its [`input::name_key`].
    name_expressions: BTreeMap<String, String>,
    options: Vec<String>,
}

impl Program {
    /// Starts a program from HIP source, which must hold device code only.
    ///
    /// The source may include the headers of the loaded installation, such as `hip/hip_fp16.h`.
    /// Including `hip/hip_runtime.h` is optional, and works even where no headers are installed.
    pub fn new(source: &str) -> Self {
        Self {
            source: source.to_owned(),
            file_name: input::DEFAULT_FILE_NAME.to_owned(),
            headers: BTreeMap::new(),
            name_expressions: BTreeMap::new(),
            options: Vec::new(),
        }
    }

    /// Sets the name that the log and `__FILE__` give the source. The default is `kernel.hip`.
    ///
    /// It is only a label: no file is read, and its folder is not searched for headers.
    pub fn file_name(&mut self, name: &str) -> &mut Self {
        self.file_name = name.to_owned();
        self
    }

    /// Adds a header that the source and other headers can `#include` as `name`.
    ///
    /// `name` is a relative path without `..`, such as `math/reduce.h`. The header comes before a
    /// file of the same name, and replaces an earlier header of that name.
    pub fn header(&mut self, name: &str, text: &str) -> &mut Self {
        self.headers.insert(name.trim().to_owned(), text.to_owned());
        self
    }

    /// Asks for the symbol of a kernel, or of a `__device__` or `__constant__` variable.
    ///
    /// `expression` is its name in C++, such as `reduce<float, 256>` or `tables::weights`. Naming a
    /// template instantiates it. [`Compiled::symbol`] then gives the symbol.
    pub fn name_expression(&mut self, expression: &str) -> &mut Self {
        let key = input::name_key(expression);
        self.name_expressions.insert(key, expression.to_owned());
        self
    }

    /// Adds one word of clang's command line, such as `-DTILE=16` or `-I/opt/kernels`.
    ///
    /// An option with a separate value is two words: `-mllvm`, and then the switch.
    pub fn option(&mut self, option: &str) -> &mut Self {
        self.options.push(option.to_owned());
        self
    }

    /// Adds several [options](Self::option).
    pub fn options(&mut self, options: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        let owned = options.into_iter().map(|option| option.as_ref().to_owned());
        self.options.extend(owned);
        self
    }

    /// Compiles for one architecture, as [`Device::arch`](crate::Device::arch) or
    /// [`Device::target_id`](crate::Device::target_id) gives it. No GPU is needed.
    ///
    /// # Errors
    ///
    /// | Kind | Cause |
    /// |---|---|
    /// | [`NoRuntime`](ErrorKind::NoRuntime), [`NoHiprtc`](ErrorKind::NoHiprtc) | There is no compiler to use. |
    /// | [`Hiprtc`](ErrorKind::Hiprtc) | The source does not compile, and [`Error::log`] says why. Or a name expression has no symbol, or the temporary folder cannot be written. |
    /// | [`InvalidInput`](ErrorKind::InvalidInput) | hiprtc would crash or give no code object: it does not know `arch`, an option is fatal to LLVM or asks for bitcode, or the working folder was deleted. Or a text or a name is malformed. |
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
        let mut input = Input::new(self, arch)?;
        let runtime = loader::load_once()?;
        runtime.check_function("hiprtcCreateProgram")?;
        input.adapt_to(runtime.installation())?;
        hiprtc::compile(runtime, &input)
            .map_err(|error| error.with(|details| details.caller = Some(caller)))
    }
}

/// What [`Program::compile`] made.
#[derive(Clone)]
pub struct Compiled {
    code: Vec<u8>,
    /// Each expression's [`input::name_key`], and its symbol.
    symbols: Vec<(String, CString)>,
    log: String,
}

impl Compiled {
    /// The code object, for `hipModuleLoadData`. It is never empty.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// The code object, without a copy.
    pub fn into_code(self) -> Vec<u8> {
        self.code
    }

    /// The symbol of `expression`, as the C string that `hipModuleGetFunction` and
    /// `hipModuleGetGlobal` take.
    ///
    /// It is `None` only if `expression` was not given to [`Program::name_expression`]. Spaces and
    /// a leading `&` make no difference.
    pub fn symbol(&self, expression: &str) -> Option<&CStr> {
        let wanted = input::name_key(expression);
        let (_, symbol) = self.symbols.iter().find(|(key, _)| *key == wanted)?;
        Some(symbol)
    }

    /// The [`symbol`](Self::symbol) as text, for example to store beside the code in a cache.
    pub fn lowered_name(&self, expression: &str) -> Option<&str> {
        self.symbol(expression)?.to_str().ok()
    }

    /// The compiler's warnings and remarks. It is empty if there were none.
    pub fn log(&self) -> &str {
        &self.log
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("code", &format_args!("{} bytes", self.code.len()))
            .field("symbols", &self.symbols)
            .field("log", &self.log)
            .finish()
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message.into())
}
