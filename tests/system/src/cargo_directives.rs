//! The build script as Cargo and a dependent see it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{ensure, Result};

use crate::harness::{tests, Test};
use crate::support::documented;
use crate::support::probe::require_no_rocm;
use crate::support::rearranged::install_claiming;
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::package::Package;
use testbed::process::{Output, Run};

pub fn tests() -> Vec<Test> {
    tests![
        any_patch_or_minor_selects_a_set,
        a_pinned_version_skips_the_search,
        it_reruns_on_changes_and_only_then,
        a_general_variable_is_watched_only_if_it_led_to_hip,
        a_dependent_learns_of_the_installation,
        a_dependent_gates_its_code_on_the_version,
        a_path_cannot_add_directives,
    ]
}

/// A package that prints the selected bindings, and each `DEP_ROCM_HIP_*` that its build script saw.
fn reporter() -> Result<Package> {
    let package = Package::with_features(&[])?;
    package.write(
        "build.rs",
        r#"fn main() {
            let seen: String = std::env::vars_os().map(|(name, value)| format!("{}={}\n", name.display(), value.display()))
                .filter(|line| line.starts_with("DEP_ROCM_HIP_")).collect();
            std::fs::write(std::env::var("OUT_DIR").unwrap() + "/seen", seen).unwrap();
        }"#,
    )?;
    package.write(
        "src/main.rs",
        r#"use rocm_hip_sys::*;
        fn main() {
            println!("bindings {HIP_VERSION_MAJOR}.{HIP_VERSION_MINOR}");
            print!("{}", include_str!(concat!(env!("OUT_DIR"), "/seen")));
            println!("available {}", std::env::args().len() > 1 && is_available());
        }"#,
    )?;
    Ok(package)
}

fn run_with(package: &Package, name: &str, value: impl AsRef<OsStr>) -> Result<Output> {
    package.cargo("run").env(name, value).succeeds()
}

fn any_patch_or_minor_selects_a_set() -> Result<()> {
    let package = reporter()?;
    for (version, expected) in [
        ([6, 4, 43499], "6.4"),
        ([6, 0, 1], "6.1"),
        ([6, 99, 0], "6.4"),
    ] {
        let dir = tempfile::tempdir()?;
        install_claiming(dir.path(), &downloads::fetch("6.3")?, version)?;
        run_with(&package, "ROCM_PATH", dir.path())?.says(&format!("bindings {expected}\n"))?;
    }
    Ok(())
}

fn a_pinned_version_skips_the_search() -> Result<()> {
    require_no_rocm()?;
    let (package, release) = (reporter()?, downloads::fetch("6.3")?);
    let cargo = |name, value| {
        let mut cargo = package.cargo("run");
        cargo.env("ROCM_PATH", &release.prefix).env(name, value);
        cargo
    };
    cargo("DOCS_RS", "1")
        .succeeds()?
        .says("bindings 7.")?
        .never_says("PREFIX")?;
    cargo("ROCM_HIP_SYS_VERSION", " \"v5.7.1\"\r")
        .succeeds()?
        .says("bindings 5.7\n")?
        .never_says("PREFIX")?;
    without_rocm(package.program("dependent")?)
        .arg("load")
        .succeeds()?
        .says("available false")?;
    for wrong in ["latest", "9.0", "6,4"] {
        let output = cargo("ROCM_HIP_SYS_VERSION", wrong).fails()?;
        output
            .says(&format!("ROCM_HIP_SYS_VERSION is {wrong:?}"))?
            .says("one of 5.2, 5.7,")?
            .never_says("panicked")?;
    }
    Ok(())
}

fn reruns(cargo: &mut Command) -> Result<bool> {
    Ok(cargo.succeeds()?.mentions("Compiling rocm-hip-sys"))
}

fn it_reruns_on_changes_and_only_then() -> Result<()> {
    let (package, dir) = (reporter()?, tempfile::tempdir()?);
    install_claiming(dir.path(), &downloads::fetch("6.3")?, [6, 2, 1])?;
    let mut cargo = package.cargo("check");
    cargo
        .env("ROCM_PATH", "/nowhere")
        .succeeds()?
        .says("ROCM_PATH=/nowhere does not exist")?;
    ensure!(
        !reruns(&mut cargo)?,
        "it reran with a variable that leads nowhere"
    );
    ensure!(
        reruns(cargo.env("ROCM_PATH", dir.path()))?,
        "a changed variable went unnoticed"
    );
    ensure!(!reruns(&mut cargo)?, "it reran on an unchanged machine");
    ensure!(
        !reruns(cargo.env("CONDA_PREFIX", "/unread"))?,
        "it reran for a variable that it never read"
    );

    let header = File::options()
        .write(true)
        .open(dir.path().join("include/hip/hip_version.h"))?;
    header.set_modified(SystemTime::now())?;
    ensure!(reruns(&mut cargo)?, "a changed header went unnoticed");
    fs::remove_file(dir.path().join("lib/libamdhip64.so.6"))?;
    ensure!(reruns(&mut cargo)?, "a removed runtime went unnoticed");
    Ok(())
}

fn a_general_variable_is_watched_only_if_it_led_to_hip() -> Result<()> {
    require_no_rocm()?;
    let (package, dir) = (reporter()?, tempfile::tempdir()?);
    install_claiming(dir.path(), &downloads::fetch("6.3")?, [6, 2, 1])?;
    let path = std::env::var("PATH")?;
    let mut cargo = package.cargo("check");
    cargo.succeeds()?;
    let mut changes = 0;
    let mut change_the_rest = |cargo: &mut Command| {
        changes += 1;
        let elsewhere = format!("/editor/{changes}");
        cargo.env("PATH", format!("{path}:{elsewhere}"));
        cargo.envs(
            ["LD_LIBRARY_PATH", "VIRTUAL_ENV", "NIX_LDFLAGS", "USER"]
                .map(|name| (name, &elsewhere)),
        );
        reruns(cargo)
    };
    ensure!(
        !change_the_rest(&mut cargo)?,
        "it reran though nothing was found"
    );
    ensure!(
        reruns(
            cargo
                .env("HIP_PATH", "/gone")
                .env("CONDA_PREFIX", dir.path())
        )?,
        "HIP_PATH went unnoticed"
    );
    ensure!(
        !change_the_rest(&mut cargo)?,
        "it reran for variables that led nowhere"
    );
    ensure!(
        reruns(cargo.env_remove("CONDA_PREFIX"))?,
        "the variable that led to HIP went unnoticed"
    );
    Ok(())
}

fn a_dependent_learns_of_the_installation() -> Result<()> {
    let (release, compiler) = (
        downloads::fetch("5.7")?,
        downloads::fetch(downloads::COMPILER)?.prefix,
    );
    let package = reporter()?;
    let mut cargo = package.cargo("run");
    let output = cargo
        .env("ROCM_PATH", &release.prefix)
        .env("HIP_CLANG_PATH", compiler.join("bin"))
        .succeeds()?;
    for (key, path) in [
        ("PREFIX", release.prefix.clone()),
        ("INCLUDE", release.include_dir()),
        ("LIB_DIR", release.library_dir()),
        ("RUNTIME", release.runtime_library()?),
        ("COMPILER_DIR", compiler.join("bin")),
        ("DEVICE_LIB_DIR", compiler.join("lib/amdgcn/bitcode")),
    ] {
        output.says(&format!("DEP_ROCM_HIP_{key}={}\n", path.display()))?;
    }
    output
        .says("_VERSION=5.7.31921\n")?
        .says("_BINDINGS=5.7\n")?
        .says("HIP_CFGS=hip_5_2,hip_5_7\n")?;
    Ok(())
}

fn a_dependent_gates_its_code_on_the_version() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write(
        "build.rs",
        &documented::code("docs/versions.md", "DEP_ROCM_HIP_ALL_CFGS")?,
    )?;
    package.write(
        "src/main.rs",
        r#"#![deny(unexpected_cfgs)]
        fn main() {
            #[cfg(hip_6_2)]
            println!("legacy stream {:?}", rocm_hip_sys::hipStreamLegacy);
            #[cfg(not(hip_6_2))]
            println!("no legacy stream");
        }"#,
    )?;
    run_with(&package, "ROCM_HIP_SYS_VERSION", "6.1")?.says("no legacy stream")?;
    run_with(&package, "ROCM_HIP_SYS_VERSION", "6.4")?.says("legacy stream 0x1")?;
    Ok(())
}

#[cfg(unix)]
fn a_path_cannot_add_directives() -> Result<()> {
    use std::os::unix::ffi::OsStrExt;

    let (package, dir) = (reporter()?, tempfile::tempdir()?);
    let prefix = dir
        .path()
        .join(OsStr::from_bytes(b"caf\xe9\ncargo:injected=by-path"));
    install_claiming(&prefix, &downloads::fetch("6.3")?, [6, 4, 1])?;
    let mut cargo = package.cargo("run");
    cargo
        .env("ROCM_PATH", "/gone\ncargo:injected=by-warning")
        .env("HIP_PATH", &prefix);
    let output = cargo.succeeds()?;
    output
        .says("bindings 6.4")?
        .never_says("DEP_ROCM_HIP_INJECTED")?;
    ensure!(
        !reruns(&mut cargo)?,
        "such a path makes it rerun every time"
    );

    // The dependent still reaches the headers, through a link.
    let include = output
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("DEP_ROCM_HIP_INCLUDE="));
    ensure!(
        fs::canonicalize(include.unwrap_or_default())? == prefix.join("include").canonicalize()?
    );
    Ok(())
}

#[cfg(not(unix))]
fn a_path_cannot_add_directives() -> Result<()> {
    Err(testbed::skip::Skip::lacking(
        "this system has no such file names",
    ))
}
