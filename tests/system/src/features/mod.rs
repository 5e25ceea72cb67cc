//! Features `link` and `bindgen`, from a user's package.

mod minimum;

use std::fs;

use anyhow::{ensure, Result};
use regex::Regex;

use super::launch::{self, Programs, SAXPY_IS_RIGHT};
use crate::harness::{tests, Test};
use crate::support::mock;
use crate::support::probe::{self, require_no_rocm, Probe};
use crate::support::rearranged::install_libraries;
use generator::downloaded_libclang;
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::files::copy_tree;
use testbed::package::Package;
use testbed::process::Run;
use testbed::version::Version;

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("link", ["5.7", "7.2"], linked_programs_work);
    tests.extend(tests![
        link_needs_no_unversioned_name_and_one_line_for_the_rpath,
        link_without_rocm_stops_with_one_error,
    ]);
    tests.extend(Test::for_each(
        "bindgen",
        ["5.7", "7.2"],
        generated_bindings_work,
    ));
    tests.extend(tests![
        bindgen_makes_an_unknown_major_known,
        bindgen_keeps_the_functions_that_newer_headers_hide,
        bindgen_names_what_it_lacks
    ]);
    tests.extend(minimum::tests());
    tests
}

/// HIP 5 has no libhiprtc; in HIP 7 the runtime has no hiprtc.
fn linked_programs_work(name: &str) -> Result<()> {
    let release = downloads::fetch(name)?;
    let package = launch::package(&["link"])?;
    package.build_against(&release.prefix)?;
    let programs = Programs::of(package)?;
    let needed = format!("libamdhip64.so.{}", release.version()?.0);
    release
        .command(&programs.saxpy)
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .succeeds()?
        .says(&needed)?;
    programs.work_on(&release)
}

fn link_needs_no_unversioned_name_and_one_line_for_the_rpath() -> Result<()> {
    require_no_rocm()?;
    let release = downloads::fetch("6.3")?;
    let dir = tempfile::tempdir()?;
    // `-Wl,` would split this name at its comma.
    let prefix = dir.path().join("my rocm, 6.3");
    install_libraries(&prefix.join("lib"), &release, &[])?;

    let package = Package::with_features(&["link"])?;
    package.add_program("examples/saxpy.rs")?;
    let build_and_run = || {
        package.build_against(&prefix)?;
        without_rocm(package.program("saxpy")?)
            .env("LD_PRELOAD", downloads::software_gpu::library()?)
            .capture()
    };
    build_and_run()?.says("error while loading shared libraries")?;
    package.write(
        "build.rs",
        &crate::support::documented::code("docs/discovery.md", "DEP_ROCM_HIP_RPATH_ARG")?,
    )?;
    build_and_run()?.says(SAXPY_IS_RIGHT)?;
    Ok(())
}

fn link_without_rocm_stops_with_one_error() -> Result<()> {
    require_no_rocm()?;
    let output = probe::package(&["link"])?
        .cargo("build")
        .env("ROCM_PATH", "/nowhere")
        .fails()?;
    output.says("error: feature `link` needs HIP at build time, but no usable HIP runtime")?;
    output
        .says("ROCM_PATH=/nowhere does not exist")?
        .never_says("panicked")?
        .never_says("cargo:")?;
    Ok(())
}

/// The folder to give as `HIP_CLANG_PATH`, so that libclang is found beside it.
fn compiler_dir() -> Result<std::path::PathBuf> {
    Ok(downloaded_libclang::dir()?
        .map(|lib| lib.with_file_name("bin"))
        .unwrap_or_default())
}

fn generated_bindings_work(name: &str) -> Result<()> {
    let release = downloads::fetch(name)?;
    let package = launch::package(&["bindgen"])?;
    let mut cargo = package.cargo("build");
    cargo
        .arg("-v")
        .env("ROCM_PATH", &release.prefix)
        .env("HIP_CLANG_PATH", compiler_dir()?);
    cargo.succeeds()?.says("--cfg generated_bindings")?;
    Programs::of(package)?.work_on(&release)
}

fn bindgen_makes_an_unknown_major_known() -> Result<()> {
    let (dir, compiler_dir) = (tempfile::tempdir()?, compiler_dir()?);
    mock::install_future_major(dir.path())?;
    let variables = [("ROCM_PATH", dir.path()), ("HIP_CLANG_PATH", &compiler_dir)];
    let probe = Probe::build(&["bindgen"], |cargo| cargo.envs(variables))?;
    let output = probe
        .command(&["bindings", "call=hipGetDeviceProperties"])
        .succeeds()?;
    output.says("bindings: 8.0\ncall: gfx90c:xnack-\n")?;

    let pinned = Probe::build(&["bindgen"], |cargo| {
        cargo.envs(variables).env("ROCM_HIP_SYS_VERSION", "6.4")
    })?;
    pinned
        .command(&["bindings"])
        .succeeds()?
        .says("bindings: 6.4")?;
    Ok(())
}

/// The headers of 7.2 as HIP 7.17's, which no registry has. Those hide `hipMemAdvise` unless a macro
/// asks for an API before HIP 8. Here one more function is hidden whatever the macro says.
fn bindgen_keeps_the_functions_that_newer_headers_hide() -> Result<()> {
    let (dir, release) = (tempfile::tempdir()?, downloads::fetch("7.2")?);
    let headers = dir.path().join("include/hip");
    copy_tree(&release.include_dir().join("hip"), &headers)?;
    let with_the_macro =
        "\n#if HIP_TARGET_API_VERSION == 717\n$0 hipError_t hipOfThisApi(void);\n#endif\n";
    for (header, pattern, replacement) in [
        ("hip_version.h", r"(define HIP_VERSION_MINOR) .*", "$1 17"),
        ("hip_runtime_api.h", r"hipError_t hipMemAdvise\([^;]*;", with_the_macro),
        (
            "hip_runtime_api.h",
            r"hipError_t hipMemPrefetchAsync\([^;]*;",
            "static inline hipError_t hipMemPrefetchAsync(hipMemLocation to) { return hipSuccess; }",
        ),
    ] {
        let text = fs::read_to_string(headers.join(header))?;
        let changed = Regex::new(pattern)?.replace(&text, replacement);
        ensure!(changed != text, "{header} lacks {pattern}");
        fs::write(headers.join(header), &*changed)?;
    }
    let options = ["-DRUNTIME", "-DVERSION=71700000"];
    let runtime = dir.path().join("lib/libamdhip64.so.7");
    mock::build("cc", Version(5, 7), &options, &runtime)?;

    let package = Package::with_features(&["bindgen"])?;
    package.write(
        "src/lib.rs",
        "use rocm_hip_sys::*;\n\
         pub unsafe fn advise(memory: *const std::ffi::c_void) -> [hipError_t; 3] {\n\
             let advised = hipMemAdvise(memory, 1, hipMemAdviseSetReadMostly, 0);\n\
             [advised, hipMemPrefetchAsync(memory, 1, 0, std::ptr::null_mut()), hipOfThisApi()]\n\
         }",
    )?;
    let mut cargo = package.cargo("build");
    cargo.env("ROCM_PATH", dir.path());
    cargo
        .env("HIP_CLANG_PATH", compiler_dir()?)
        .succeeds()
        .map(drop)
}

fn bindgen_names_what_it_lacks() -> Result<()> {
    let package = probe::package(&["bindgen"])?;
    let build = |name| -> Result<_> {
        let mut cargo = package.cargo("build");
        let output = cargo
            .env("ROCM_PATH", downloads::fetch(name)?.prefix)
            .env("LIBCLANG_PATH", package.dir())
            .fails()?;
        ensure!(!output.mentions("panicked"), "{output}");
        Ok(output)
    };
    build("6.3")?.says("feature `bindgen` needs HIP's headers")?;
    build("5.7")?
        .says("needs libclang")?
        .says("set LIBCLANG_PATH")?;
    Ok(())
}
