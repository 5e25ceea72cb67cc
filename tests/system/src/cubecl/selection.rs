//! The two variables of cubecl-hip-sys, and its path and version helpers.

use std::process::Command;

use anyhow::{Context, Result};

use super::project::Project;
use super::{hip_6_4, DEFAULT, OVERRIDE};
use crate::harness::{tests, Test};
use crate::support::rearranged::install_claiming;
use generator::hip::sources;
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::package::Package;
use testbed::process::{Output, Run};
use testbed::skip::Skip;
use testbed::snapshot::repository_url;

const PINNED: &str = "ROCM_HIP_SYS_VERSION";

pub fn tests() -> Vec<Test> {
    tests![
        variables_with_an_installation,
        variables_without_an_installation,
        unusable_values_are_refused,
        helpers_describe_the_installation,
        vendored_sources_build,
        a_direct_dependency_follows_the_variables,
        the_crate_alone_ignores_the_variables,
    ]
}

/// Builds with `variables`, and fails unless that selects the bindings `expected`.
fn selects(project: &Project, variables: &[(&str, &str)], expected: &str) -> Result<()> {
    let mut run = project.cargo("run");
    let output = run.envs(variables.iter().copied()).succeeds()?;
    output.says(&format!("bindings: {expected}\n")).map(drop)
}

/// Skips the test unless the program finds no HIP, and returns what it printed.
fn require_no_installation(project: &Project) -> Result<Output> {
    let output = project.cargo("run").succeeds()?;
    if !output.mentions("rocm: NotFound") {
        return Err(Skip::lacking("this machine has HIP installed"));
    }
    Ok(output)
}

fn variables_with_an_installation() -> Result<()> {
    let project = Project::without_cubecl("")?;
    let prefix = project.dir().join("rocm");
    install_claiming(&prefix, &hip_6_4()?, [6, 4, 98765])?;
    let installed = ("ROCM_PATH", prefix.to_str().context("a path is text")?);
    for (variable, value, expected) in [
        (DEFAULT, "53211", "6.4"),
        (OVERRIDE, " ", "6.4"),
        (OVERRIDE, "98765", "6.4"),
        (OVERRIDE, " \"53211\"\r\n", "7.2"),
        (OVERRIDE, "v6.3.12345-9a63ab0", "6.2"),
    ] {
        selects(&project, &[installed, (variable, value)], expected)?;
    }
    Ok(())
}

fn variables_without_an_installation() -> Result<()> {
    let project = Project::without_cubecl("")?;
    let output = require_no_installation(&project)?;
    let newest = sources::newest()?;
    output
        .says(&format!("bindings: {newest}\n"))?
        .says("patch: NotFound")?
        .says("available: false")?;
    selects(&project, &[(DEFAULT, "43483")], "6.4")?;
    selects(&project, &[(DEFAULT, "43483"), (OVERRIDE, "51831")], "7.1")?;
    selects(&project, &[(DEFAULT, "43483"), (PINNED, "6.1")], "6.1")
}

fn unusable_values_are_refused() -> Result<()> {
    let project = Project::without_cubecl("")?;
    for (value, problem) in [
        ("98765", "not a known patch number of HIP"),
        ("x\ncargo:rustc-cfg=x", "not a known patch number of HIP"),
        ("31921", "HIP 5.7, and CubeCL needs HIP 6 or later"),
        ("99.0", "HIP 99.0, for which rocm-hip-sys has no bindings"),
    ] {
        let output = project.cargo("build").env(OVERRIDE, value).fails()?;
        output
            .says(&format!("{OVERRIDE} is {value:?}, which is {problem}. "))?
            .says("43484, 51831")?;
    }
    let output = project.cargo("build").env(PINNED, "5.2").fails()?;
    let message = format!("CubeCL needs HIP 6 or later, but {PINNED} selects HIP 5.2");
    output.says(&message).map(drop)
}

fn helpers_describe_the_installation() -> Result<()> {
    let release = hip_6_4()?;
    let project = Project::without_cubecl("")?;
    project.build_against(&release.prefix)?;
    let program = project.program("helpers")?;
    let run = |command: &mut Command| command.current_dir(project.dir()).succeeds();
    let features = "[features]\nhip_9 = []\nhip_43484 = []\n# hip_99999 = []\nhip_41134=[]\n";
    project.write("features.toml", features)?;

    let version = testbed::version::of_headers(&release.include_dir())?;
    let (prefix, libraries) = (release.prefix.display(), release.library_dir());
    run(release.command(&program).env(DEFAULT, " 41134\n"))?.says(&format!(
        "rocm: {prefix}\nhip: {prefix}\ninclude: {prefix}/include\nlibraries: {}\npatch: {}\n\
         latest: hip_43484\nasked: 41134\navailable: true\n",
        libraries.display(),
        version.trim_start_matches("6.4."),
    ))?;

    // They answer for the machine that runs the program, not for the one that built it.
    let other = downloads::fetch("5.7")?;
    project.write("features.toml", "[features]\n")?;
    run(without_rocm(&program).env("ROCM_PATH", &other.prefix))?
        .says("patch: 31921\nlatest: InvalidData")?
        .says("asked: nothing")?;
    run(release.command(&program).env(DEFAULT, "41134"))?.says("asked: InvalidInput")?;
    Ok(())
}

/// Vendoring copies each package alone, as Nix does.
fn vendored_sources_build() -> Result<()> {
    let project = Project::without_cubecl("")?;
    let config = project.cargo("vendor").succeeds()?.stdout;
    project.write(".cargo/config.toml", &config)?;
    let mut metadata = project.cargo("metadata");
    let output = metadata
        .args(["--offline", "--format-version=1"])
        .succeeds()?;
    output.says("vendor/rocm-hip-sys/Cargo.toml")?;
    selects(&project, &[(OVERRIDE, "43484")], "6.4")?;
    selects(&project, &[(PINNED, "6.4"), (OVERRIDE, "53211")], "7.2")?;
    require_no_installation(&project)?;
    selects(&project, &[(DEFAULT, "41134")], "6.2")
}

/// There is one copy of the crate, so a direct dependency on it has the same types and version.
fn a_direct_dependency_follows_the_variables() -> Result<()> {
    let url = repository_url()?;
    let project = Project::without_cubecl(&format!("rocm-hip-sys = {{ git = {url:?} }}"))?;
    project.write(
        "src/lib.rs",
        "const _: () = assert!(rocm_hip_sys::HIP_VERSION_MAJOR == 6);\n\
         pub const SAME_TYPE: fn(cubecl_hip_sys::dim3) -> rocm_hip_sys::dim3 = |size| size;\n",
    )?;
    let mut check = project.cargo("check");
    check.env(OVERRIDE, "43484").succeeds().map(drop)
}

/// Only the replacements ask for the variables.
fn the_crate_alone_ignores_the_variables() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write("src/lib.rs", "")?;
    let mut check = package.cargo("check");
    check.env(OVERRIDE, "nonsense").succeeds().map(drop)
}
