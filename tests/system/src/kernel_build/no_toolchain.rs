//! Machines on which no kernel can be compiled: docs.rs, editors, and users with no ROCm.

use std::fs;

use anyhow::{ensure, Result};
use testbed::downloads;
use testbed::package::{dependency, Package};
use testbed::process::Run;

use super::driver::{Driver, EMPTY, HOST};
use super::packages::cargo_build;
use super::HIP;
use crate::harness::{tests, Test};
use crate::support::documented;

const SKIP: &str = "ROCM_HIP_SYS_SKIP_KERNELS";

pub fn tests() -> Vec<Test> {
    tests![
        no_runtime_loads_a_placeholder,
        placeholders_replace_nothing_that_others_need,
        the_check_names_the_missing_piece,
        the_recipe_for_an_optional_backend,
    ]
}

fn no_runtime_loads_a_placeholder() -> Result<()> {
    let driver = Driver::new()?;
    for variable in ["DOCS_RS", SKIP] {
        (driver.build_script(HOST).env(variable, "1"))
            .args(["compiler=no-such-clang", "file=empty.hip", "get_archs"])
            .args(["check_toolchain", "code_object=k", "compile=k"])
            .succeeds()?
            .says(&format!("cargo:warning={variable} is set"))?
            .says(&format!("cargo:rerun-if-env-changed={variable}\n"))?;
    }
    let launch = format!("launch={}:k", driver.path("out/k.hsaco").display());
    for release in downloads::RUNTIMES {
        let mut command = downloads::fetch(release)?.on_software_gpu(&driver.program)?;
        command
            .arg(&launch)
            .succeeds()?
            .says(":k failed: hipError")?;
    }
    Ok(())
}

fn placeholders_replace_nothing_that_others_need() -> Result<()> {
    let driver = Driver::new()?;
    let build = ["out_dir=shared", "archs=gfx908", "code_object=k"];
    // Neither outside a build script nor with a value that means no.
    let mut program = driver.command();
    let mut switched_off = driver.build_script(HOST);
    for command in [program.env(SKIP, "1"), switched_off.env(SKIP, "0")] {
        command.args(EMPTY).args(build).arg("read=shared/k.hsaco");
        command.succeeds()?.says("Bundle: [gfx908]")?;
    }
    let real = fs::read(driver.path("shared/k.hsaco"))?;
    (switched_off.env(SKIP, "1").succeeds()?).says("is left as it is")?;
    ensure!(fs::read(driver.path("shared/k.hsaco"))? == real);
    Ok(())
}

fn the_check_names_the_missing_piece() -> Result<()> {
    let driver = Driver::new()?;
    (driver.build_script(HOST).env("GPU_ARCHS", "gfx908"))
        .args(["flag=-nostdinc++", "check_toolchain"])
        .fails()?
        .says("NoCompiler: ")?
        .says("libstdc++-N-dev")?
        .says("cargo:rerun-if-env-changed=HIP_CLANG_PATH\n")?;
    Ok(())
}

const MAIN: &str = r#"
use rocm_hip_sys as _;
extern "C" { fn answer() -> i32; }
#[cfg(has_kernels)]
fn main() { println!("the backend says {}.", unsafe { answer() }); }
#[cfg(not(has_kernels))]
fn main() { println!("no backend."); }"#;

fn the_recipe_for_an_optional_backend() -> Result<()> {
    let package = Package::with_manifest(&format!(
        "[dependencies]\n{}\n[build-dependencies]\n{}\n",
        dependency(&[]),
        dependency(&["build"])
    ))?;
    let recipe = documented::code("docs/kernels.md", "check_toolchain()")?;
    package.write("build.rs", &recipe)?;
    package.write("kernels.hip", "extern \"C\" int answer() { return 42; }")?;
    package.write("src/main.rs", MAIN)?;
    let hip = downloads::fetch(HIP)?;
    let run = || hip.command(package.program("dependent")?).succeeds();

    let mut build = cargo_build(&package, &hip)?;
    build.succeeds()?;
    run()?.says("the backend says 42.")?;
    // The headers are there, but these device libraries are not.
    package.write("damaged/ocml.bc", "")?;
    build.env("HIP_DEVICE_LIB_PATH", package.dir().join("damaged"));
    build.succeeds()?.says("the GPU backend is left out")?;
    run()?.says("no backend.")?;

    build
        .env(SKIP, "1")
        .fails()?
        .says(&format!("unset_{SKIP}"))?;
    for subcommand in ["check", "doc"] {
        let mut cargo = package.cargo(subcommand);
        cargo.args((subcommand == "doc").then_some("--no-deps"));
        cargo.env("DOCS_RS", "1").succeeds()?.says("placeholder")?;
    }
    Ok(())
}
