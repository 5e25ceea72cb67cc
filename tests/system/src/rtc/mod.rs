//! `rtc::Program`, on the hiprtc of real releases.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Result};
use testbed::downloads::{self, RUNTIMES};
use testbed::package::Package;
use testbed::process::Run;

use crate::harness::{shared, tests, Test};
use crate::support::documented;

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("checks", RUNTIMES, checks);
    tests.extend(Test::for_each("template", RUNTIMES, template));
    tests.extend(tests![
        the_manuals_example,
        an_unusable_temporary_folder_is_named,
        an_empty_log_gets_advice,
        a_fatal_option_in_a_variable_is_refused,
    ]);
    tests
}

/// The programs are built once, with no ROCm in sight, and run on every release.
fn program(name: &str) -> Result<PathBuf> {
    let package = shared(|| {
        let package = Package::with_features(&[])?;
        package.add_program("tests/programs/src/bin/rtc_checks.rs")?;
        package.add_program("examples/template.rs")?;
        let manual = documented::code("docs/runtime-compilation.md", "fn main")?;
        package.write("src/bin/manual.rs", &manual)?;
        package.cargo("build").succeeds()?;
        for name in ["rtc_checks", "template", "manual"] {
            package.program(name)?;
        }
        Ok(package)
    })?;
    Ok(package.kept(name))
}

fn rtc_checks(release: &str) -> Result<Command> {
    Ok(downloads::fetch(release)?.command(program("rtc_checks")?))
}

fn checks(release: &str) -> Result<()> {
    let (working, dir) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mut command = rtc_checks(release)?;
    command
        .current_dir(working.path())
        .env("TMPDIR", dir.path());
    command
        .succeeds()?
        .says("all checks passed")?
        .never_says("LLVM")?;
    is_empty(dir.path())
}

fn is_empty(temporary_dir: &Path) -> Result<()> {
    let left: Vec<_> = fs::read_dir(temporary_dir)?.collect();
    ensure!(left.is_empty(), "temporary files are left: {left:?}");
    Ok(())
}

fn template(release: &str) -> Result<()> {
    downloads::fetch(release)?
        .on_software_gpu(program("template")?)?
        .succeeds()?
        .says("square_each<float> is _Z11square_eachIfEvPT_: all 32 values are right")?
        .says("square_each<__half> is _Z11square_eachI6__halfEvPT_: all 32 values are right")?
        .never_says("warning")?;
    Ok(())
}

fn the_manuals_example() -> Result<()> {
    let mut command = downloads::fetch("7.2")?.on_software_gpu(program("manual")?)?;
    command.succeeds()?.says("_Z5scaleI6__halfEvPT_")?;
    Ok(())
}

fn an_unusable_temporary_folder_is_named() -> Result<()> {
    let file = program("manual")?;
    for (release, variable, dir) in [
        ("5.7", "TMPDIR", PathBuf::from("/proc")),
        ("6.3", "TMP", file.clone()),
        ("7.2", "TMPDIR", file.with_file_name("gone")),
    ] {
        let mut command = rtc_checks(release)?;
        command
            .arg("gfx908")
            .env_remove("TMPDIR")
            .env(variable, &dir);
        command
            .succeeds()?
            .says(&format!("temporary folder {}: ", dir.display()))?
            .says(&format!("set {variable} to a folder"))?;
    }
    Ok(())
}

fn an_empty_log_gets_advice() -> Result<()> {
    rtc_checks("7.2")?
        .args(["gfx908", "-fsyntax-only"])
        .succeeds()?
        .says("Hiprtc: HIPRTC_ERROR_COMPILATION")?
        .says("hiprtc gave no reason")?;
    Ok(())
}

fn a_fatal_option_in_a_variable_is_refused() -> Result<()> {
    let dir = tempfile::tempdir()?;
    rtc_checks("7.2")?
        .arg("gfx908")
        .env("TMPDIR", dir.path())
        .env("HIPRTC_COMPILE_OPTIONS_APPEND", "-mllvm -no-such-switch")
        .succeeds()?
        .says("InvalidInput: hiprtc would end the process")?
        .says("HIPRTC_COMPILE_OPTIONS_APPEND")?;
    is_empty(dir.path())
}
