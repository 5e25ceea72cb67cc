//! Kernels on the real runtimes and the software GPU, from a user's package.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Result};

use crate::harness::{tests, Test};
use testbed::downloads::{self, Release, RUNTIMES};
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;
use testbed::version::Version;

pub const SAXPY_IS_RIGHT: &str = "all 1000 values are right";

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("built_for_its_runtime", RUNTIMES, built_for_its_runtime);
    tests.extend(tests![
        a_wrong_scalar_is_noticed,
        tests_are_ignored_without_a_gpu
    ]);
    tests
}

/// A package of the examples and the machine's tests.
pub fn package(features: &[&str]) -> Result<Package> {
    let package = Package::with_features(features)?;
    package.add_dependency("libtest-mimic = \"0.8\"")?;
    package.add_program("tests/machine")?;
    for example in ["saxpy", "devices", "cpu_fallback", "pipeline"] {
        package.add_program(&format!("examples/{example}.rs"))?;
    }
    Ok(package)
}

/// The programs of [`package`], once it is built.
pub struct Programs {
    _package: Package,
    pub saxpy: PathBuf,
    pub devices: PathBuf,
    pub cpu_fallback: PathBuf,
    pipeline: PathBuf,
    pub machine: PathBuf,
}

impl Programs {
    pub fn of(package: Package) -> Result<Self> {
        Ok(Self {
            saxpy: package.program("saxpy")?,
            devices: package.program("devices")?,
            cpu_fallback: package.program("cpu_fallback")?,
            pipeline: package.program("pipeline")?,
            machine: package.program("machine")?,
            _package: package,
        })
    }

    pub fn built_against(prefix: &Path) -> Result<Self> {
        let package = package(&[])?;
        package.build_against(prefix)?;
        Self::of(package)
    }

    /// Runs them all on `release` and checks what they print.
    pub fn work_on(&self, release: &Release) -> Result<()> {
        let run = |program| release.on_software_gpu(program)?.succeeds();
        let version = format!("HIP {}.", release.version()?);
        run(&self.saxpy)?.says(SAXPY_IS_RIGHT)?.says(&version)?;
        run(&self.devices)?
            .says(&version)?
            .says(", gfx908, 4096 MiB, discrete")?;
        run(&self.cpu_fallback)?.says("on the GPU: [0, 1, 4, 9, 16, 25, 36, 49]")?;
        if release.version()? >= Version(5, 7) {
            run(&self.pipeline)?.says("all 1024 values are right")?;
        }
        let has_headers = release.include_dir().join("hip").exists();
        let ignored = if has_headers { 0 } else { 1 };
        run(&self.machine)?.says(&format!("0 failed; {ignored} ignored"))?;
        Ok(())
    }
}

fn built_for_its_runtime(name: &str) -> Result<()> {
    let release = downloads::fetch(name)?;
    Programs::built_against(&release.prefix)?.work_on(&release)
}

fn a_wrong_scalar_is_noticed() -> Result<()> {
    let release = downloads::fetch("5.7")?;
    let package = package(&[])?;
    for (source, copy, right, wrong) in [
        ("examples/saxpy.rs", "saxpy.rs", "= (A, ", "= (A + 1.0, "),
        (
            "tests/machine/gpu.rs",
            "machine/gpu.rs",
            "a: A,",
            "a: A + 1.0,",
        ),
    ] {
        let text = fs::read_to_string(paths::repository().join(source))?;
        ensure!(text.contains(right), "{source} no longer holds {right:?}");
        package.write(&format!("src/bin/{copy}"), &text.replace(right, wrong))?;
    }
    package.build_against(&release.prefix)?;
    let run = |name| release.on_software_gpu(package.program(name)?)?.fails();
    // x[0] is zero, so one value is right with any scalar.
    run("saxpy")?.says("999 of 1000 values are wrong")?;
    run("machine")?
        .says("999 values are wrong")?
        .says("3 failed")?;
    Ok(())
}

fn tests_are_ignored_without_a_gpu() -> Result<()> {
    let release = downloads::fetch("5.7")?;
    let programs = Programs::built_against(&release.prefix)?;
    let run = |program| {
        release
            .command(program)
            .env("ROCR_VISIBLE_DEVICES", "-1")
            .succeeds()
    };
    run(&programs.machine)?
        .says("8 passed; 0 failed; 6 ignored")?
        .says("HIP finds no GPU")?;
    run(&programs.devices)?.says("no GPU")?;
    run(&programs.cpu_fallback)?.says("on the CPU: [0, 1, 4, 9, 16, 25, 36, 49]")?;
    Ok(())
}
