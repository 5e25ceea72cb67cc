//! hip-doctor's report and commands.

use std::fs;

use anyhow::{ensure, Result};
use testbed::files::write_file;
use testbed::process::Run;
use testbed::version::Version;

use super::machine::{Machine, OTHER, SDK, SYSTEM32};
use super::{bundle_for, programs};
use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![
        the_doctor_prints_its_report,
        the_doctor_finds_the_runtime_that_sees_the_gpu,
        the_doctor_compiles_with_windows_paths,
    ]
}

fn the_doctor_prints_its_report() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    let mut doctor = machine.command(&programs.doctor, &[]);
    doctor
        .fails()?
        .says("[no_runtime]")?
        .never_says("/dev/kfd")?;
    machine.runtime(&format!(r"{SYSTEM32}\amdhip64_6.dll"), Version(6, 2), &[])?;
    let output = doctor.fails()?;
    output
        .says("Mock APU, gfx90c")?
        .says("Mock GPU, gfx1031")?
        .says("[no_hiprtc]")?
        .says("SDK")?;
    machine.sdk(SDK)?;
    let output = machine.command(&programs.doctor, &["env"]).succeeds()?;
    output
        .says(&format!("$env:HIP_PATH = '{SDK}'"))?
        .says(&format!(r"$env:HIP_CLANG_PATH = '{SDK}\bin'"))?;
    Ok(())
}

fn the_doctor_finds_the_runtime_that_sees_the_gpu() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    let (newest, older) = (
        format!(r"{SYSTEM32}\amdhip64_7.dll"),
        format!(r"{SYSTEM32}\amdhip64_6.dll"),
    );
    machine.runtime(&newest, Version(7, 1), &["-DNO_GPU"])?;
    machine.runtime(&older, Version(6, 2), &["-DNO_GPU"])?;
    let mut doctor = machine.command(&programs.doctor, &["--json"]);
    doctor
        .fails()?
        .says("\"no_gpu\"")?
        .never_says("other_runtime_sees_gpu")?;

    machine.runtime(&older, Version(6, 2), &[])?;
    let output = doctor.fails()?;
    output
        .says("and sees gfx90c, gfx1031")?
        .never_says("\"no_gpu\"")?;
    let fix = format!("$env:HIP_PATH = '{older}'").replace('\\', r"\\");
    ensure!(
        output.stdout.to_lowercase().contains(&fix.to_lowercase()),
        "{output}"
    );
    doctor
        .env("HIP_PATH", older)
        .fails()?
        .says("Mock GPU")?
        .never_says("other_runtime_sees_gpu")?;
    Ok(())
}

fn the_doctor_compiles_with_windows_paths() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    machine.sdk(SDK)?;
    write_file(
        &machine.path(OTHER).join("canned.hsaco"),
        bundle_for("gfx1031")?,
    )?;
    write_file(
        &machine.path(OTHER).join("my kernel.hip"),
        "__global__ void f() {}\r\n",
    )?;
    machine
        .command(
            &programs.doctor,
            &[
                "compile",
                "my kernel.hip",
                "--arch",
                "gfx1031",
                "-o",
                "out.hsaco",
            ],
        )
        .succeeds()?;
    let arguments = fs::read_to_string(machine.path(OTHER).join("arguments.txt"))?;
    for expected in [
        format!(r"{SDK}\bin\clang++.exe"),
        format!("--hip-path={SDK}"),
        format!(r"--hip-device-lib-path={SDK}\amdgcn\bitcode"),
        "--offload-arch=gfx1031".to_owned(),
    ] {
        ensure!(
            arguments.lines().any(|line| line == expected),
            "{expected} is not among:\n{arguments}"
        );
    }
    ensure!(!arguments.contains(r"\\?\"), arguments);
    Ok(())
}
