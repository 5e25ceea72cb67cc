//! Compiles a package's HIP sources from its build script. Needs the feature `build`.
//!
//! ```no_run
//! use rocm_hip_sys::build::{Build, Error};
//!
//! fn main() -> Result<(), Error> {
//!     // A static library, whose C++ launches kernels with `<<<>>>`.
//!     Build::new()
//!         .files(["kernel.hip.cpp", "source.cpp"])
//!         .load_at_run_time(true)
//!         .compile("kernels")?;
//!     // OUT_DIR/saxpy.hsaco, for `include_bytes!` and `hipModuleLoadData`.
//!     Build::new().file("kernel.hip.cpp").code_object("saxpy")?;
//!     Ok(())
//! }
//! ```
//!
//! A later build preprocesses every source, and compiles only those for which some input has
//! changed. On docs.rs, or with `ROCM_HIP_SYS_SKIP_KERNELS=1`, a build script writes placeholders
//! instead. They need no toolchain and let `cargo check` and `cargo doc` pass, but the library does
//! not link and the code object does not load.
//!
//! | What | Comes from the first of |
//! |---|---|
//! | HIP | the installation that the package's dependency on this crate found; a [search](crate::discover::Environment::search) for Cargo's target |
//! | the compiler | [`Build::compiler`]; `HIP_CLANG_PATH`; the installation; `PATH` |
//! | its device libraries | `HIP_DEVICE_LIB_PATH`; the compiler's own; the installation |
//! | the architectures | see [`Build::get_archs`] |

mod advice;
mod archs;
mod assembly;
mod builtins;
mod clang;
mod code_object;
mod command;
mod compiler;
mod context;
mod cpp_library;
mod device_link;
mod error;
mod fingerprint;
mod formats;
mod hip;
mod input;
mod jobs;
mod library;
mod placeholder;
mod plan;
mod reads;
mod redirect;
mod steps;
mod survey;
mod symbols;
mod trial;
mod validate;
mod watch;
mod work_dir;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::arch::Arch;
use context::Context;
pub use error::{Error, ErrorKind};

/// HIP sources and how to compile them. It is used like `cc::Build`, but returns its errors.
///
/// Every source is compiled as HIP, whatever its extension, and with `-O3` in every profile.
/// `CXX` and `CXXFLAGS` are for the host's compiler and have no effect.
#[derive(Clone, Debug, Default)]
pub struct Build {
    files: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    defines: Vec<(String, Option<String>)>,
    flags: Vec<OsString>,
    archs: Vec<String>,
    compress: bool,
    load_at_run_time: bool,
    print_warnings: bool,
    compiler: Option<PathBuf>,
    out_dir: Option<PathBuf>,
    cargo_metadata: Option<bool>,
}

impl Build {
    /// A build with no sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source, such as a `.hip`, `.hip.cpp`, `.cpp` or `.cu` file.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds several sources.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned());
        self.files.extend(paths);
        self
    }

    /// Adds a folder to search for headers.
    pub fn include(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.includes([dir])
    }

    /// Adds several folders to search for headers.
    pub fn includes(&mut self, dirs: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        let dirs = dirs.into_iter().map(|dir| dir.as_ref().to_owned());
        self.includes.extend(dirs);
        self
    }

    /// Defines a macro: `define("BLOCK", "256")`, or `define("NDEBUG", None)`.
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        let value = value.into().map(str::to_owned);
        self.defines.push((name.to_owned(), value));
        self
    }

    /// Adds one argument for clang. It follows the default ones, so `-O1` or `-std=c++20` wins.
    pub fn flag(&mut self, flag: impl AsRef<OsStr>) -> &mut Self {
        self.flags([flag])
    }

    /// Adds several arguments for clang.
    pub fn flags(&mut self, flags: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        let flags = flags.into_iter().map(|flag| flag.as_ref().to_owned());
        self.flags.extend(flags);
        self
    }

    /// Adds GPU architectures to build for. Each item is a name or a
    /// [list of names](crate::arch::parse_list): `archs(["gfx90a:xnack+", "gfx1100;gfx1201"])`.
    pub fn archs(&mut self, archs: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        let archs = archs.into_iter().map(|list| list.as_ref().to_owned());
        self.archs.extend(archs);
        self
    }

    /// Compresses the device code, in a format that the installed HIP reads. It is off by default,
    /// because some runtimes cannot load compressed code. For HIP 5 it only gives a warning.
    pub fn compress(&mut self, compress: bool) -> &mut Self {
        self.compress = compress;
        self
    }

    /// Makes the static library of [`compile`](Self::compile) call HIP through this crate's loader,
    /// instead of being linked to it. It is off by default.
    ///
    /// A program that contains such a library needs no rpath and no build script. It starts
    /// without ROCm, where HIP's functions return `hipErrorInsufficientDriver`, and it runs on both
    /// HIP 6 and HIP 7. Each function is checked at its first call, for the headers that the
    /// sources were compiled against. Device code keeps to the formats that HIP 6.0 loads, unless
    /// you name a generic target.
    ///
    /// The package needs this crate under `[dependencies]` too, and its code must name the crate,
    /// or rustc leaves the loader out. `use rocm_hip_sys as _;` is enough. The target must be
    /// x86-64 or AArch64.
    pub fn load_at_run_time(&mut self, load: bool) -> &mut Self {
        self.load_at_run_time = load;
        self
    }

    /// Uses this clang and no other: a path, or a name on `PATH`.
    pub fn compiler(&mut self, program: impl AsRef<Path>) -> &mut Self {
        self.compiler = Some(program.as_ref().to_owned());
        self
    }

    /// Writes to this folder instead of `OUT_DIR`. Outside a build script it must be given.
    pub fn out_dir(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.out_dir = Some(dir.as_ref().to_owned());
        self
    }

    /// Whether to tell Cargo what to link, when to rerun and what to warn of. The default is yes in
    /// a build script, and no elsewhere.
    pub fn cargo_metadata(&mut self, print: bool) -> &mut Self {
        self.cargo_metadata = Some(print);
        self
    }

    /// Writes the compiler's warnings to stderr, for use outside a build script. It is off by default.
    pub fn print_warnings(&mut self, print: bool) -> &mut Self {
        self.print_warnings = print;
        self
    }

    /// Whether kernels can be built on this machine, for a crate whose GPU backend is optional.
    ///
    /// It compiles a small kernel with this build's compiler and flags, and ignores its sources.
    /// Cargo is told to rerun the build script when a variable changes that could alter the answer.
    /// On docs.rs and with `ROCM_HIP_SYS_SKIP_KERNELS=1` it succeeds. It does not look for the runtime that
    /// [`compile`](Self::compile) links to without [`load_at_run_time`](Self::load_at_run_time).
    ///
    /// ```no_run
    /// let mut build = rocm_hip_sys::build::Build::new();
    /// build.file("kernels.hip").load_at_run_time(true);
    /// if build.check_toolchain().is_ok() {
    ///     build.compile("kernels")?;
    ///     println!("cargo:rustc-cfg=has_kernels");
    /// }
    /// # Ok::<(), rocm_hip_sys::build::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The error that a real build would give, which names the missing piece.
    pub fn check_toolchain(&self) -> Result<(), Error> {
        Context::ask(self, |context| trial::run(self, context))
    }

    /// The architectures that will be built. The list is never empty, and is the first of these:
    ///
    /// 1. those given to [`archs`](Self::archs);
    /// 2. those in `GPU_ARCHS`, `GPU_TARGETS`, `AMDGPU_TARGETS` or `HCC_AMDGPU_TARGET`;
    /// 3. every GPU that [the driver lists](crate::arch::driver_gpus) and the compiler knows, and
    ///    the override that `HSA_OVERRIDE_GFX_VERSION_<node>` or `HSA_OVERRIDE_GFX_VERSION` gives it;
    /// 4. the default list, as far as the compiler knows it. It covers the Instinct GPUs from
    ///    gfx900 to gfx950 and the common Radeons from Vega to RDNA 4.
    ///
    /// The word `native` in place of a list selects step 3.
    ///
    /// # Errors
    ///
    /// A name is malformed, or steps 3 and 4 find no compiler to ask.
    pub fn get_archs(&self) -> Result<Vec<Arch>, Error> {
        if let Some(archs) = self.get_requested_archs()? {
            return Ok(archs);
        }
        let mut context = Context::new(self, PathBuf::new());
        let hip = hip::Hip::find(&mut context);
        let formats = formats::Formats::of(self, &hip, &context);
        if placeholder::asked_by(&context).is_some() {
            let may_be_generic = formats.allows_generic_targets(None);
            return Ok(archs::default_list(may_be_generic, |_| true));
        }
        let compiler = compiler::find(self, &hip, &mut context)?;
        Ok(archs::detected(&compiler, formats, &mut context)?.archs)
    }

    /// The architectures of steps 1 and 2 of [`get_archs`](Self::get_archs), which need no compiler.
    ///
    /// # Errors
    ///
    /// A name is malformed.
    pub fn get_requested_archs(&self) -> Result<Option<Vec<Arch>>, Error> {
        let context = Context::new(self, PathBuf::new());
        Ok(archs::requested(self, &context.environment)?.map(|selection| selection.archs))
    }

    /// Makes a position-independent static library of host and device code, and returns its path.
    ///
    /// Cargo is told to link it, the compiler's C++ library and compiler-rt's builtins. Without
    /// [`load_at_run_time`](Self::load_at_run_time) it also links HIP. The program then does not
    /// start without ROCm, and only the package's own programs, tests and cdylib get an rpath.
    ///
    /// # Errors
    ///
    /// Any of [`ErrorKind`].
    pub fn compile(&self, name: &str) -> Result<PathBuf, Error> {
        Context::run(self, |context| library::make(self, name, context))
    }

    /// Makes `NAME.hsaco`, with the device code of all sources for every architecture, and returns
    /// its path. It needs HIP's headers but no runtime, and links nothing to the program.
    ///
    /// # Errors
    ///
    /// Any of [`ErrorKind`] but `NoRuntime` and `Archive`.
    pub fn code_object(&self, name: &str) -> Result<PathBuf, Error> {
        Context::run(self, |context| code_object::make(self, name, context))
    }
}
