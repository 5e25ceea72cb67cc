//! The examples and test programs of the first release, which `api/` keeps, still build.

use std::fs;
use std::process::Command;

use anyhow::{ensure, Result};
use common::paths;
use common::process::Run;
use testbed::package::Package;

use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![the_programs_of_0_1_0_build, the_kernels_of_0_1_0_build]
}

fn unpack_into(package: &Package) -> Result<()> {
    let archive = paths::repository().join("api/programs-0.1.0.tar.gz");
    let mut tar = Command::new("tar");
    tar.arg("-xzf").arg(archive).current_dir(package.dir());
    tar.succeeds().map(drop)
}

fn the_programs_of_0_1_0_build() -> Result<()> {
    let package = Package::with_features(&["build"])?;
    package.add_dependency("libloading = \"0.8\"")?;
    unpack_into(&package)?;
    let dir = package.dir();
    fs::rename(dir.join("tests/programs/src"), dir.join("src"))?;

    let mut cargo = package.cargo("build");
    cargo.args(["--bins", "--examples", "--message-format=json"]);
    let output = cargo.succeeds()?;
    let programs = output.stdout.matches("\"executable\":\"").count();
    ensure!(programs == 7, "{programs} programs were built");
    Ok(())
}

fn the_kernels_of_0_1_0_build() -> Result<()> {
    let package = Package::with_manifest("")?;
    unpack_into(&package)?;
    let example = package.dir().join("examples/kernels");
    let manifest = fs::read_to_string(example.join("Cargo.toml"))?;
    let manifest = manifest.replace("\"../..\"", &format!("{:?}", paths::repository()));
    let profile = "[profile.dev]\ndebug = false\nincremental = false\n";
    fs::write(example.join("Cargo.toml"), manifest + profile)?;
    package.copy("Cargo.lock", "examples/kernels/Cargo.lock")?;

    let compiler = downloads::fetch(downloads::COMPILER)?.prefix;
    let mut cargo = package.cargo("build");
    cargo.current_dir(example).env("GPU_ARCHS", "gfx908");
    cargo.env("ROCM_PATH", downloads::fetch("5.7")?.prefix);
    cargo.env("HIP_CLANG_PATH", compiler).succeeds().map(drop)
}
