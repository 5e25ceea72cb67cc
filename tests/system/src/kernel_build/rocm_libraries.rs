//! C++ host code that calls one of ROCm's libraries.

use anyhow::Result;
use testbed::downloads;
use testbed::package::{dependency, Package};
use testbed::process::Run;

use super::driver::{Driver, HOST};
use super::packages::cargo_build;
use crate::harness::{tests, Test};
use crate::support::documented;

pub fn tests() -> Vec<Test> {
    tests![
        the_recipe_for_hipblas_runs,
        a_library_that_is_not_linked_is_named
    ]
}

const SOURCE: &str = r#"
#include <hip/hip_runtime.h>
#include <hipblas/hipblas.h>
static __global__ void put(float* x) { *x = 14; }
extern "C" float tripled() {
    hipblasHandle_t blas;
    float *x, three = 3, result;
    if (hipblasCreate(&blas) || hipMalloc(&x, sizeof result)) return -1;
    put<<<1, 1>>>(x);
    if (hipblasSscal(blas, 1, &three, x, 1)) return -2;
    return hipMemcpy(&result, x, sizeof result, hipMemcpyDeviceToHost) ? -3 : result;
}
"#;

const MAIN: &str = r#"
extern "C" { fn tripled() -> f32; }
fn main() { println!("the result is {}.", unsafe { tripled() }); }"#;

fn the_recipe_for_hipblas_runs() -> Result<()> {
    let hip = downloads::fetch("6.4-libs")?;
    let builder = dependency(&["build"]);
    let package = Package::with_manifest(&format!("[build-dependencies]\n{builder}\n"))?;
    let recipe = documented::code("docs/kernels.md", "link_library")?;
    let script = format!(
        "use rocm_hip_sys::build::*;\nfn main() -> Result<(), Error> {{\n{recipe}Ok(()) }}"
    );
    package.write("build.rs", &script)?;
    package.write("solver.hip", SOURCE)?;
    package.write("src/main.rs", MAIN)?;
    (cargo_build(&package, &hip)?.succeeds()?).never_says("warning:")?;
    let mut program = hip.on_software_gpu(package.program("dependent")?)?;
    program.succeeds()?.says("the result is 42.").map(drop)
}

fn a_library_that_is_not_linked_is_named() -> Result<()> {
    let driver = Driver::new()?;
    let source = r#"extern "C" int hipblasCreate(void*), ncclGroupEnd();
        int start() { return hipblasCreate(0) + ncclGroupEnd(); }"#;
    driver.write("k.hip", source)?;
    let build = |options: &[&str]| {
        let mut command = driver.build_script(HOST);
        command.args(["file=k.hip", "flag=-nogpuinc", "archs=gfx908"]);
        command.args(options).arg("compile=k").capture()
    };
    // This release has no RCCL, so the linker is left to find it.
    build(&["link_library=RCCL"])?
        .exits_with(0)?
        .says("cargo:warning=the host code calls hipblasCreate")?
        .says(r#"Add link_library("hipblas"), or"#)?
        .never_says("ncclGroupEnd")?
        .says("cargo:rustc-link-lib=dylib=rccl\n")?;
    build(&["load_at_run_time"])?.says("in place of load_at_run_time")?;
    build(&["load_at_run_time", "link_library=hipblas"])?
        .says("InvalidInput: Build::link_library makes the program need ROCm")?;
    Ok(())
}
