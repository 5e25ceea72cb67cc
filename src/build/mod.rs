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
mod arch_choice;
mod assembly;
mod builtins;
mod clang;
mod clang_commands;
mod compiler;
mod context;
mod cpp_library;
mod device_link;
mod error;
mod fingerprint;
mod formats;
mod hsaco;
mod jobs;
mod placeholder;
mod plan;
mod reads;
mod redirect;
mod request;
mod rocm_libraries;
mod settings;
mod static_library;
mod steps;
mod survey;
mod symbols;
mod target_hip;
mod toolchain_check;
mod validate;
mod watch;
mod work_dir;

use std::path::PathBuf;

use crate::arch::Arch;
use context::Context;
pub use error::{Error, ErrorKind};
pub use settings::Build;

impl Build {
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
        Context::ask(self, |context| toolchain_check::run(self, context))
    }

    /// The architectures that will be built. The list is never empty, and is the first of these:
    ///
    /// 1. those given to [`archs`](Self::archs);
    /// 2. those in `GPU_ARCHS`, `GPU_TARGETS`, `AMDGPU_TARGETS` or `HCC_AMDGPU_TARGET`;
    /// 3. every GPU that Linux's driver lists and the compiler knows, and
    ///    the override that `HSA_OVERRIDE_GFX_VERSION_<node>` or `HSA_OVERRIDE_GFX_VERSION` gives it;
    /// 4. the default list, as far as the compiler knows it. It covers the Instinct GPUs from
    ///    gfx900 to gfx950 and the common Radeons from Vega to RDNA 4.
    ///
    /// The word `native` stands for the GPUs of step 3. Alone, it selects that step.
    ///
    /// # Errors
    ///
    /// A name is malformed, or steps 3 and 4 find no compiler to ask.
    pub fn get_archs(&self) -> Result<Vec<Arch>, Error> {
        if let Some(archs) = self.get_requested_archs()? {
            return Ok(archs);
        }
        let mut context = Context::new(self, PathBuf::new());
        let hip = target_hip::Hip::find(&mut context);
        let formats = formats::Formats::of(self, &hip, &context);
        if placeholder::asked_by(&context).is_some() {
            let may_be_generic = formats.allows_generic_targets(None);
            return Ok(arch_choice::default_list(may_be_generic, |_| true));
        }
        let compiler = compiler::find(self, &hip, &mut context)?;
        Ok(arch_choice::detected(&compiler, formats, &mut context)?.archs)
    }

    /// The architectures of steps 1 and 2 of [`get_archs`](Self::get_archs), which need no compiler.
    ///
    /// # Errors
    ///
    /// A name is malformed.
    pub fn get_requested_archs(&self) -> Result<Option<Vec<Arch>>, Error> {
        let context = Context::new(self, PathBuf::new());
        Ok(arch_choice::requested(self, &context.environment)?.map(|selection| selection.archs))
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
        Context::run(self, |context| static_library::make(self, name, context))
    }

    /// Makes `NAME.hsaco`, with the device code of all sources for every architecture, and returns
    /// its path. It needs HIP's headers but no runtime, and links nothing to the program.
    ///
    /// # Errors
    ///
    /// Any of [`ErrorKind`] but `NoRuntime` and `Archive`.
    pub fn code_object(&self, name: &str) -> Result<PathBuf, Error> {
        Context::run(self, |context| hsaco::make(self, name, context))
    }
}
