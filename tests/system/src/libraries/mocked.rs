//! On made-up installations: other versions, the layouts of wheels and Nix, and Windows.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;
use testbed::build_dir::with_named;
use testbed::clean_env::without_rocm;
use testbed::cross::{Wine, MINGW_GCC};
use testbed::downloads;
use testbed::files::copy_tree;
use testbed::paths;
use testbed::process::Run;
use testbed::skip::require_tool;
use testbed::version::Version;

use super::probe::{self, FOR_WINDOWS};
use crate::harness::{tests, Test};
use crate::support::mock;

const OVERRIDE: &str = "ROCM_LIBS_SYS_ASSUME_HIP";
const ARGUMENTS: &str = "ops 111 112, sizes 3 5 7, strides 3 5 3, types 2 2 14 2, algorithm 160";

pub fn tests() -> Vec<Test> {
    tests![
        rocm_6_is_routed_and_rocm_7_is_not,
        what_was_not_compared_is_refused_until_overridden,
        amds_wheels_keep_the_libraries_in_another_package,
        pytorchs_wheels_have_no_version_in_their_names,
        nix_has_a_prefix_for_each_library,
        with_link_and_the_oldest_bindings_the_linked_runtime_decides,
        windows_has_dlls_of_several_names,
    ]
}

/// A folder onto which mocks are installed.
struct Tree {
    dir: TempDir,
    compiler: &'static str,
}

impl Tree {
    fn new() -> Result<Self> {
        Ok(Self {
            dir: tempfile::tempdir()?,
            compiler: "cc",
        })
    }

    /// One with a runtime and hipBLAS in `lib`.
    fn with(hip: Version, soname: u32) -> Result<Self> {
        let this = Self::new()?;
        this.runtime(&format!("lib/libamdhip64.so.{}", hip.0), hip)?;
        this.library(&format!("lib/libhipblas.so.{soname}"))?;
        Ok(this)
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().join(relative)
    }

    fn runtime(&self, path: &str, Version(major, minor): Version) -> Result<()> {
        let version = format!("-DVERSION={}", major * 10_000_000 + minor * 100_000 + 1);
        let options = ["-DRUNTIME", &version, &soname_option(path)?];
        mock::build(self.compiler, Version(5, 7), &options, &self.path(path))
    }

    fn library(&self, path: &str) -> Result<()> {
        let file = self.path(path);
        fs::create_dir_all(file.parent().context("a library lies in a folder")?)?;
        Command::new(require_tool(self.compiler)?)
            .args([
                "-shared",
                "-fPIC",
                "-Wall",
                "-Wextra",
                "-Werror",
                &soname_option(path)?,
                "-o",
            ])
            .arg(file)
            .arg(paths::repository().join("tests/mocks/hipblas.c"))
            .succeeds()
            .map(drop)
    }

    fn probe(&self, prefix: &str, steps: &[&str]) -> Result<Command> {
        let mut command = probe::command(steps)?;
        command.env("ROCM_PATH", self.path(prefix));
        Ok(command)
    }

    fn found(&self, library: &str) -> String {
        format!("hipblas is {}\n", self.path(library).display())
    }
}

fn soname_option(path: &str) -> Result<String> {
    let name = Path::new(path)
        .file_name()
        .context("a library has a name")?;
    Ok(format!("-Wl,-soname,{}", name.display()))
}

fn called(symbol: &str) -> String {
    format!("mock {symbol}: {ARGUMENTS}")
}

fn rocm_6_is_routed_and_rocm_7_is_not() -> Result<()> {
    let output = Tree::with(Version(6, 2), 2)?
        .probe("", &["gemm"])?
        .succeeds()?;
    output
        .says(&called("hipblasGemmEx_v2"))?
        .says("hipblasGemmEx = HIPBLAS_STATUS_SUCCESS, Ok(())")?;
    output
        .says("hipblasSetWorkspace = HIPBLAS_STATUS_NOT_SUPPORTED")?
        .says("HIP 6.4 does not declare it")?;

    let output = Tree::with(Version(7, 0), 3)?
        .probe("", &["gemm", "call"])?
        .succeeds()?;
    output
        .says(&called("hipblasGemmEx"))?
        .says("hipblasSetWorkspace = HIPBLAS_STATUS_SUCCESS")?;
    output
        .says("hipblasCreate = hipblasStatus_t(77), Err(\"unknown hipblas status (77)\")")
        .map(drop)
}

fn what_was_not_compared_is_refused_until_overridden() -> Result<()> {
    for (hip, soname) in [(Version(5, 7), 1), (Version(7, 2), 4), (Version(7, 2), 2)] {
        let tree = Tree::with(hip, soname)?;
        let output = tree.probe("", &["load=hipblas", "gemm"])?.succeeds()?;
        let named = format!(
            "the hipBLAS (libhipblas.so.{soname}) that goes with HIP {hip} may have another ABI"
        );
        output
            .says(&format!("hipblas fails with AbiMismatch: {named}"))?
            .says(OVERRIDE)?;
        output
            .says(&format!("HIPBLAS_STATUS_NOT_SUPPORTED (7): {named}"))?
            .never_says("mock hipblas")?;

        let mut overridden = tree.probe("", &["gemm"])?;
        overridden
            .env(OVERRIDE, " 6.4\n")
            .succeeds()?
            .says(&called("hipblasGemmEx_v2"))?;
    }
    Ok(())
}

fn amds_wheels_keep_the_libraries_in_another_package() -> Result<()> {
    let tree = Tree::new()?;
    let [core, hipblas] = [
        "_rocm_sdk_core",
        "_rocm_sdk_libraries_gfx110X_all/lib/libhipblas.so.3",
    ]
    .map(|path| format!("venv/lib/python3.12/site-packages/{path}"));
    tree.runtime(&format!("{core}/lib/libamdhip64.so.7"), Version(7, 14))?;
    tree.library(&hipblas)?;
    let mut command = probe::command(&["load=hipblas", "gemm", "load=hipfft"])?;
    let output = command.env("VIRTUAL_ENV", tree.path("venv")).succeeds()?;
    output
        .says(&tree.found(&hipblas))?
        .says(&called("hipblasGemmEx"))?;
    output.says("rocm[libraries,device-all]").map(drop)
}

fn pytorchs_wheels_have_no_version_in_their_names() -> Result<()> {
    let tree = Tree::new()?;
    tree.runtime("torch/lib/libamdhip64.so", Version(6, 4))?;
    tree.library("torch/lib/libhipblas.so")?;
    let output = tree.probe("torch", &["load=hipblas", "gemm"])?.succeeds()?;
    output.says(&tree.found("torch/lib/libhipblas.so"))?;
    output.says(&called("hipblasGemmEx_v2")).map(drop)
}

fn nix_has_a_prefix_for_each_library() -> Result<()> {
    let tree = Tree::new()?;
    let (clr, hipblas) = (
        "nix/store/0c8vj1d7-clr-6.4.3",
        "nix/store/9d2k5m8q-hipblas-6.4.3",
    );
    let file = format!("{hipblas}/lib/libhipblas.so.2");
    tree.runtime(&format!("{clr}/lib/libamdhip64.so.6"), Version(6, 4))?;
    tree.library(&file)?;
    let prefix = tree.path(hipblas).display().to_string();
    let run = |variable, value: &str| {
        let mut command = probe::command(&["load=hipblas", "gemm"])?;
        command
            .env("HIP_PATH", tree.path(clr))
            .env(variable, value)
            .succeeds()
    };
    run("NIX_LDFLAGS", "")?.says("hipblas fails with NoLibrary")?;
    for (variable, value) in [
        ("NIX_LDFLAGS", format!("-rpath /out/lib -L{prefix}/lib")),
        ("LD_LIBRARY_PATH", format!("{prefix}/lib")),
        ("CMAKE_PREFIX_PATH", prefix.clone()),
    ] {
        run(variable, &value)?
            .says(&tree.found(&file))?
            .says(&called("hipblasGemmEx_v2"))?;
    }
    Ok(())
}

/// The probe uses types and values that the real headers of HIP 5.2 lack.
fn with_link_and_the_oldest_bindings_the_linked_runtime_decides() -> Result<()> {
    let linked = Tree::new()?;
    let release = downloads::fetch("5.2")?;
    copy_tree(
        &release.include_dir().join("hip"),
        &linked.path("include/hip"),
    )?;
    let runtime = "lib/libamdhip64.so.5";
    linked.runtime(runtime, Version(5, 2))?;
    linked.library("lib/libhipblas.so.0")?;

    let package = probe::package(&["link"])?;
    let mut cargo = package.cargo("rustc");
    // The mock lacks the runtime's functions that these steps do not call.
    cargo.args([
        "--",
        "-Clink-arg=-Wl,--unresolved-symbols=ignore-all",
        "-Clink-arg=-Wl,-z,lazy",
        "-Crelro-level=off",
    ]);
    cargo.env("ROCM_PATH", linked.path("")).succeeds()?;

    let other = Tree::with(Version(7, 2), 3)?;
    let mut command = without_rocm(package.program("library_probe")?);
    command
        .args(["load=hipblas", "gemm"])
        .env("ROCM_PATH", other.path(""));
    command
        .env("LD_LIBRARY_PATH", linked.path("lib"))
        .env(OVERRIDE, "6.4");
    let output = command.succeeds()?;
    output.says(&linked.found("lib/libhipblas.so.0"))?;
    output.says(&called("hipblasGemmEx_v2")).map(drop)
}

fn windows_has_dlls_of_several_names() -> Result<()> {
    with_named(FOR_WINDOWS, || {
        let package = probe::package(&[])?;
        package
            .cargo_for_windows("build")?
            .succeeds()?
            .never_says("warning")?;
        let (program, wine) = (package.windows_program("library_probe")?, Wine::start()?);
        for (hip, dll, symbol) in [
            (Version(6, 2), "hipblas.dll", "hipblasGemmEx_v2"),
            (Version(7, 1), "libhipblas.dll", "hipblasGemmEx"),
        ] {
            let tree = Tree {
                compiler: MINGW_GCC,
                ..Tree::new()?
            };
            tree.runtime(&format!("bin/amdhip64_{}.dll", hip.0), hip)?;
            tree.library(&format!("bin/{dll}"))?;
            // Its name begins like hipBLAS's.
            tree.library("bin/hipblaslt.dll")?;

            let prefix = format!("Z:{}\\", tree.dir.path().display()).replace('/', "\\");
            let mut command = wine.command(&program);
            command
                .args(["load=hipblas", "gemm", "load=hipfft", "load=rccl"])
                .env("HIP_PATH", prefix);
            let output = command.succeeds()?;
            output
                .says(&format!("\\bin\\{dll}"))?
                .says(&called(symbol))?;
            output
                .says("HIP SDK with its libraries, which include hipfft")?
                .says("AMD does not make it for Windows")?;
        }
        Ok(())
    })
}
