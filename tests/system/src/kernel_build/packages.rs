//! Complete packages: built by Cargo, and run on the software GPU.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{ensure, Result};

use super::HIP;
use crate::harness::{tests, Test};
use testbed::downloads::{self, Release, COMPILER};
use testbed::package::{dependency, Package};
use testbed::paths;
use testbed::process::Run;

pub fn tests() -> Vec<Test> {
    tests![
        the_example_launches_both_outputs,
        a_cdylib_with_only_a_build_dependency
    ]
}

pub fn cargo_build(package: &Package, hip: &Release) -> Result<Command> {
    let mut command = package.cargo("build");
    command
        .arg("--verbose")
        .env("ROCM_PATH", &hip.prefix)
        .env(
            "HIP_CLANG_PATH",
            downloads::fetch(COMPILER)?.prefix.join("bin"),
        )
        .env("GPU_ARCHS", "gfx908")
        // These are for the host's compiler.
        .envs([("CXX", "no-such-compiler"), ("CXXFLAGS", "-fno-such-flag")]);
    Ok(command)
}

fn names_folder(binary: &Path, dir: &Path) -> Result<bool> {
    let (bytes, dir) = (fs::read(binary)?, dir.canonicalize()?);
    let dir = dir.as_os_str().as_encoded_bytes();
    Ok(bytes.windows(dir.len()).any(|window| window == dir))
}

fn the_example_launches_both_outputs() -> Result<()> {
    let hip = downloads::fetch(HIP)?;
    let package = Package::with_manifest("")?;
    for file in [
        "build.rs",
        "kernel.h",
        "kernel.hip.cpp",
        "source.cpp",
        "src",
    ] {
        package.copy(&format!("examples/kernels/{file}"), file)?;
    }
    let manifest = fs::read_to_string(paths::repository().join("examples/kernels/Cargo.toml"))?;
    let manifest = manifest.replace("\"../..\"", &format!("{:?}", paths::repository()));
    // The other packages' profile, so that the dependencies are not compiled again.
    let profile = "[profile.dev]\ndebug = false\nincremental = false\n";
    package.write("Cargo.toml", &format!("{manifest}{profile}"))?;

    let mut build = cargo_build(&package, &hip)?;
    build.succeeds()?.never_says("warning:")?;
    hip.on_software_gpu(package.program("kernels")?)?
        .succeeds()?
        .says("static library on gfx908: all 1000 values are right")?
        .says("code object on gfx908: all 1000 values are right")?;
    build.succeeds()?.says("Fresh kernels")?;

    // A malformed list shows the rerun without the cost of compiling again.
    (build.env("GPU_ARCHS", "908").fails()?)
        .says(r#"GPU_ARCHS: "908" is not a GPU architecture: write gfx908"#)?;
    Ok(())
}

const BUILD_SCRIPT: &str = r##"
fn main() -> Result<(), rocm_hip_sys::build::Error> {
    let out_dir = std::env::var("OUT_DIR").unwrap();
    std::fs::write(format!("{out_dir}/generated.h"), "#define HUNDREDS 100").unwrap();
    rocm_hip_sys::build::Build::new().file("answer.cu").include(out_dir).compile("answer")?;
    Ok(())
}"##;

/// It throws, which takes the C++ runtime, and has a header that only the GPU's pass reads.
const SOURCE: &str = r#"
#include <hip/hip_runtime.h>
#include <stdexcept>
#include "generated.h"
#ifdef __HIP_DEVICE_COMPILE__
#include "device only.h"
#else
#define ONES 0
#endif
__global__ void put(int* cell) { *cell = HUNDREDS + ONES; }
static void check(hipError_t status) { if (status) throw std::runtime_error("HIP failed"); }
extern "C" int compute() try {
    int *cell, result;
    check(hipMalloc(&cell, sizeof result));
    put<<<1, 1>>>(cell);
    check(hipMemcpy(&result, cell, sizeof result, hipMemcpyDeviceToHost));
    return result;
} catch (const std::exception&) { return -1; }
"#;

const LIBRARY: &str = r#"
extern "C" { fn compute() -> i32; }
#[no_mangle]
pub extern "C" fn answer() -> i32 { unsafe { compute() } }"#;

const HOST_PROGRAM: &str = r#"
fn main() {
    unsafe {
        let library = libloading::Library::new(std::env::args().nth(1).unwrap()).unwrap();
        println!("the answer is {}.", library.get::<extern "C" fn() -> i32>(b"answer").unwrap()());
        std::mem::forget(library);
    }
}"#;

fn a_cdylib_with_only_a_build_dependency() -> Result<()> {
    let hip = downloads::fetch(HIP)?;
    let package = Package::with_manifest(&format!(
        "[lib]\ncrate-type = [\"cdylib\"]\n[dependencies]\nlibloading = \"0.8\"\n\
         [build-dependencies]\n{}\n",
        dependency(&["build"])
    ))?;
    package.write("build.rs", BUILD_SCRIPT)?;
    package.write("answer.cu", SOURCE)?;
    package.write("device only.h", "#define ONES 1")?;
    package.write("src/lib.rs", LIBRARY)?;
    package.write("src/bin/host.rs", HOST_PROGRAM)?;
    let check = |answer: &str, has_rpath: bool| -> Result<()> {
        let library = package.keep("debug/libdependent.so")?;
        let mut host = hip.on_software_gpu(package.program("host")?)?;
        host.arg(&library).succeeds()?.says(answer)?;
        let names_hip = names_folder(&library, &hip.library_dir())?;
        ensure!(names_hip == has_rpath, "an rpath is there: {names_hip}");
        Ok(())
    };

    let mut build = cargo_build(&package, &hip)?;
    build.succeeds()?;
    check("the answer is 101.", true)?;
    build.succeeds()?.says("Fresh dependent")?;

    package.write("device only.h", "#define ONES 2")?;
    build.succeeds()?;
    check("the answer is 102.", true)?;

    build.env("ROCM_HIP_SYS_VERSION", HIP).succeeds()?;
    check("the answer is 102.", false)
}
