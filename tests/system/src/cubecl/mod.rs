//! Unmodified CubeCL on the replacements of `compat/`, patched in as its users would.

mod interface;
pub mod project;
mod selection;
mod suite;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{ensure, Result};
use testbed::files::{copy_tree, write_file};

use crate::harness::{tests, Test};
use crate::support::rearranged::install_claiming;
use generator::hip::sources;
use project::Project;
use suite::{a_sample_of_its_own_suite_passes, own_suite_passes};
use testbed::downloads::{self, Release};
use testbed::process::{Output, Run};
use testbed::skip::Skip;
use testbed::version::{self, Version};

const OVERRIDE: &str = "CUBECL_HIP_SYS_HIP_VERSION_OVERRIDE";
const DEFAULT: &str = "CUBECL_HIP_SYS_HIP_VERSION_DEFAULT";

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("kernel", ["6.4", "7.2"], kernel);
    tests.extend(Test::for_each(
        "kernel_with_nix_variables",
        ["6.4", "7.2"],
        kernel_with_nix_variables,
    ));
    tests.extend(tests![kernel_with_an_override, hip_5_gives_one_error]);
    tests.extend(Test::for_each(
        "cubecl_hip_0_6_compiles",
        [43484, 98765],
        cubecl_hip_0_6_compiles,
    ));
    tests.extend(tests![a_sample_of_its_own_suite_passes]);
    tests.extend(selection::tests());
    tests.extend(interface::tests());
    tests
}

pub fn on_every_gpu() -> Vec<Test> {
    Test::for_each("cubecl", ["gfx908", "gfx1100"], own_suite_passes)
}

fn kernel(name: &str) -> Result<()> {
    let release = downloads::fetch(name)?;
    let project = Project::of_repository("cubecl/kernel", 7)?;
    project.build_and_lint(&release)?;
    let mut run = release.on_software_gpu(project.program("cubecl-kernel")?)?;
    kernel_is_right(&mut run, bindings_for(&release)?, &release).map(drop)
}

fn kernel_with_nix_variables(name: &str) -> Result<()> {
    let release = downloads::fetch(name)?;
    let project = Project::of_repository("cubecl/kernel", 7)?;
    let store = project.dir().join("nix/store");
    write_look_alikes(&store, &release)?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let dirs = [store.join("c-hipcc/bin")].into_iter();
    let path = std::env::join_paths(dirs.chain(std::env::split_paths(&path)))?;
    let variables = [
        ("ROCM_PATH", store.join("a-rocm-runtime").into()),
        ("HIP_PATH", store.join("b-hip-common").into()),
        ("PATH", path),
        (
            "NIX_LDFLAGS",
            format!("-L{}", release.library_dir().display()).into(),
        ),
    ];
    let mut hipconfig = Command::new("hipconfig");
    hipconfig.envs(variables.clone()).fails()?.says("broken")?;

    project.cargo("build").envs(variables.clone()).succeeds()?;
    let mut run = release.on_software_gpu(project.program("cubecl-kernel")?)?;
    let output = kernel_is_right(run.envs(variables), bindings_for(&release)?, &release)?;
    let warnings = output.stderr.matches("a-rocm-runtime holds no HIP runtime");
    ensure!(warnings.count() == 1, "expected one warning: {output}");
    Ok(())
}

/// Three packages that Nix users take for the installation.
fn write_look_alikes(store: &Path, release: &Release) -> Result<()> {
    write_file(&store.join("a-rocm-runtime/lib/libhsa-runtime64.so"), "")?;
    let header = "include/hip/hip_runtime_api.h";
    copy_tree(
        &release.prefix.join(header),
        &store.join("b-hip-common").join(header),
    )?;
    let hipconfig = store.join("c-hipcc/bin/hipconfig");
    write_file(&hipconfig, "#!/bin/sh\necho broken >&2\nexit 1\n")?;
    // Any program's permissions will do.
    let executable = fs::metadata(std::env::current_exe()?)?.permissions();
    Ok(fs::set_permissions(hipconfig, executable)?)
}

/// Builds on a HIP 5 machine for a HIP 6 one.
fn kernel_with_an_override() -> Result<()> {
    let release = hip_6_4()?;
    let project = Project::of_repository("cubecl/kernel", 7)?;
    project
        .cargo("build")
        .env("ROCM_PATH", downloads::fetch("5.7")?.prefix)
        .env(OVERRIDE, "43484")
        .succeeds()?;
    let mut run = release.on_software_gpu(project.program("cubecl-kernel")?)?;
    kernel_is_right(&mut run, Version(6, 4), &release).map(drop)
}

/// The exit status counts too: without the guard of `src/loader/exit/`, HIP 6.4 crashes at exit.
fn kernel_is_right(run: &mut Command, bindings: Version, release: &Release) -> Result<Output> {
    let runtime = release.version()?;
    let output = run.succeeds()?;
    output
        .says(&format!("bindings {bindings}, runtime {runtime}\n"))?
        .says("777 of 777 values are right")?;
    Ok(output)
}

/// A moving suite's release may be newer than every shipped set.
fn bindings_for(release: &Release) -> Result<Version> {
    let version = release.version()?;
    let sets = sources::read()?.into_keys();
    Ok(sets.filter(|&set| set <= version).max().unwrap_or(version))
}

fn hip_5_gives_one_error() -> Result<()> {
    let prefix = downloads::fetch("5.7")?.prefix;
    let project = Project::of_repository("cubecl/kernel", 7)?;
    let output = project.cargo("build").env("ROCM_PATH", &prefix).fails()?;
    let message = "error: CubeCL needs HIP 6 or later, but the build found HIP 5.7.31921 in";
    output.says(&format!("{message} {}. ", prefix.display()))?;
    // Cargo's line that a build script failed, and that script's own.
    let lines = output.stderr.lines();
    let errors = lines.filter(|line| line.trim_start().starts_with("error"));
    ensure!(errors.count() == 2, "more errors than that: {output}");
    Ok(())
}

fn cubecl_hip_0_6_compiles(patch: u32) -> Result<()> {
    let release = hip_6_4()?;
    let project = Project::of_repository("cubecl/hip-0.6", 6)?;
    let mut prefix = release.prefix.clone();
    if version::of_headers(&release.include_dir())? != format!("6.4.{patch}") {
        prefix = project.dir().join("rocm");
        install_claiming(&prefix, &release, [6, 4, patch])?;
    }
    let mut check = project.cargo("clippy");
    check
        .args(["--", "-D", "warnings"])
        .env("ROCM_PATH", prefix)
        .succeeds()
        .map(drop)
}

fn hip_6_4() -> Result<Release> {
    let release = downloads::fetch("6.4")?;
    match release.version()? {
        Version(6, 4) => Ok(release),
        other => Err(Skip::gone(format!("the suite of HIP 6.4 now has {other}"))),
    }
}
