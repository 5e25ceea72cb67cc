//! What a build script asks for. The setters only record it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// HIP sources and how to compile them. It is used like `cc::Build`, but returns its errors.
///
/// Every source is compiled as HIP, whatever its extension, and with `-O3` in every profile.
/// `CXX` and `CXXFLAGS` are for the host's compiler and have no effect.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(super) files: Vec<PathBuf>,
    pub(super) includes: Vec<PathBuf>,
    pub(super) defines: Vec<(String, Option<String>)>,
    pub(super) flags: Vec<OsString>,
    pub(super) archs: Vec<String>,
    pub(super) libraries: Vec<String>,
    pub(super) compress: bool,
    pub(super) load_at_run_time: bool,
    pub(super) print_warnings: bool,
    pub(super) compiler: Option<PathBuf>,
    pub(super) out_dir: Option<PathBuf>,
    pub(super) cargo_metadata: Option<bool>,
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
    ///
    /// With `-fgpu-rdc`, the device code of a static library can call across its sources.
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
    /// On Debian's HIP 6.4, compressed code needs `AMD_COMGR_CACHE=0`.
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

    /// Links the static library of [`compile`](Self::compile) to one of ROCm's libraries that its
    /// C++ calls, such as `"hipblas"`.
    ///
    /// The program then starts only where that library has the same soname, so this excludes
    /// [`load_at_run_time`](Self::load_at_run_time). The calls get none of rocm-libs-sys's checks.
    pub fn link_library(&mut self, name: &str) -> &mut Self {
        self.libraries.push(name.to_owned());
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
}
