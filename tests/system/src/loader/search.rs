//! The search at run time: with no ROCm, with a broken one, and from many threads.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{loads, plain_release};
use anyhow::{ensure, Context, Result};
use testbed::downloads;
use testbed::files::{copy_tree, symlink, write_file};

use crate::harness::{tests, Test};
use crate::support::mock;
use crate::support::probe::Probe;
use testbed::clean_env::without_rocm;
use testbed::process::Run;
use testbed::skip::Skip;

pub fn tests() -> Vec<Test> {
    tests![
        without_rocm_calls_return_codes_and_reasons,
        only_an_explicit_load_searches_again,
        racing_first_calls_share_one_search,
        the_include_path_loads_nothing_and_follows_the_loaded_runtime,
        a_runtime_in_the_process_is_reused,
        a_library_that_will_not_load_is_passed_over,
        a_truncated_library_is_never_opened,
        the_installation_of_the_build_is_remembered,
        the_system_loaders_folders_are_searched,
        blank_variables_never_mean_the_current_folder,
        a_privileged_program_ignores_the_variables,
        an_unknown_major_is_refused_unless_allowed,
        a_missing_hiprtc_leaves_the_runtime_working,
    ]
}

pub fn tests_with_bindgen() -> Vec<Test> {
    tests![the_helpers_use_the_structs_of_an_unknown_major]
}

fn the_helpers_use_the_structs_of_an_unknown_major() -> Result<()> {
    let (dir, compiler) = (
        tempfile::tempdir()?,
        downloads::fetch(downloads::COMPILER)?.prefix,
    );
    mock::install_future_major(dir.path())?;
    let variables = [("ROCM_PATH", dir.path()), ("HIP_CLANG_PATH", &compiler)];
    Probe::build(&["bindgen"], |cargo| cargo.envs(variables))?
        .command(&["devices", "memory-kind"])
        .succeeds()?
        .says("devices: gfx90c gfx1031\nmemory-kind: Device\n")?;
    Ok(())
}

fn without_rocm_calls_return_codes_and_reasons() -> Result<()> {
    let probe = Probe::without_rocm()?;
    let reason = "no usable HIP runtime (libamdhip64.so) was found";
    for (step, expected) in [
        ("available", "available: false".to_owned()),
        (
            "load",
            format!("load: error: {reason}\n  not set: ROCM_PATH"),
        ),
        ("include", format!("include: error: {reason}")),
        ("compile=gfx908", format!("compile: error: {reason}")),
        (
            "call=hipInit",
            format!("hipErrorInsufficientDriver (35): {reason}"),
        ),
        (
            "call=hiprtcVersion",
            format!("HIPRTC_ERROR_INTERNAL_ERROR (11): {reason}"),
        ),
        ("call=hipGetErrorName", format!("call: {reason}\n")),
        (
            "call=hipGetErrorString",
            "set ROCM_PATH to the folder".to_owned(),
        ),
        ("call=hiprtcGetErrorString", format!("call: {reason}")),
        ("call=hipDrvGetErrorString", format!("call: 35, {reason}")),
        ("call=hipGetStreamDeviceId", "call: -1".to_owned()),
    ] {
        let output = probe.command(&[step]).succeeds()?;
        ensure!(output.says(&expected)?.stderr.is_empty(), "{output}");
    }
    Ok(())
}

fn only_an_explicit_load_searches_again() -> Result<()> {
    let release = plain_release()?;
    let set = format!("set=ROCM_PATH={}", release.prefix.display());
    let steps = [
        "call=hipGetErrorName",
        &set,
        "available",
        "call=hipGetErrorName",
        "load",
        "call=hipGetErrorName",
    ];
    let output = Probe::without_rocm()?.command(&steps).succeeds()?;
    output.says("available: false\ncall: no usable HIP runtime")?;
    output.says(&format!(
        "{}\ncall: hipErrorOutOfMemory\n",
        loads(&release)?
    ))?;
    Ok(())
}

fn racing_first_calls_share_one_search() -> Result<()> {
    let (probe, release) = (Probe::without_rocm()?, plain_release()?);
    let race = |mut command: Command| {
        command
            .arg("race")
            .env("ROCM_HIP_SYS_DEBUG", "1")
            .succeeds()
    };
    for _ in 0..10 {
        let output = race(release.on_software_gpu(&probe.path)?)?;
        output.says(
            "race: hipGetErrorName hipErrorOutOfMemory | hipGetErrorString out of memory | \
             hipInit success | hiprtcVersion success\n",
        )?;
        ensure!(output.stderr.matches("is chosen").count() == 1, "{output}");

        let output = race(probe.command(&[]))?;
        ensure!(
            output.stdout.matches("no usable HIP runtime").count() == 4,
            "{output}"
        );
        ensure!(
            output.stderr.matches("/opt/rocm (well-known").count() == 1,
            "{output}"
        );
    }
    Ok(())
}

fn the_include_path_loads_nothing_and_follows_the_loaded_runtime() -> Result<()> {
    let (probe, release, other) = (
        Probe::without_rocm()?,
        downloads::fetch("5.7")?,
        downloads::fetch("5.2")?,
    );
    let set = format!("set=ROCM_PATH={}", other.prefix.display());
    let output = release
        .command(&probe.path)
        .args([
            "include",
            "is-mapped",
            "available",
            "is-mapped",
            &set,
            "include",
        ])
        .succeeds()?;
    let include = format!("include: {}\n", release.include_dir().display());
    let expected = format!(
        "{include}is-mapped: false\navailable: true\nis-mapped: true\nset: ROCM_PATH\n{include}"
    );
    ensure!(output.stdout == expected, "{output}");
    Ok(())
}

fn a_runtime_in_the_process_is_reused() -> Result<()> {
    let (probe, loaded, named) = (
        Probe::without_rocm()?,
        plain_release()?,
        downloads::fetch("6.1")?,
    );
    let open = format!(
        "open={}",
        loaded.library_dir().join("libamdhip64.so").display()
    );
    named
        .command(&probe.path)
        .arg("load")
        .succeeds()?
        .says(&loads(&named)?)?;
    named
        .command(&probe.path)
        .args([&open, "load"])
        .succeeds()?
        .says(&loads(&loaded)?)?;
    Ok(())
}

fn a_library_that_will_not_load_is_passed_over() -> Result<()> {
    let (probe, release, lonely) = (
        Probe::without_rocm()?,
        plain_release()?,
        tempfile::tempdir()?,
    );
    copy_tree(
        &release.runtime_library()?,
        &lonely.path().join("lib/libamdhip64.so.6"),
    )?;
    let reason = "holds libamdhip64.so.6, which does not load: libamd_comgr.so.2: cannot open shared object file";

    let mut command = probe.command(&["load"]);
    command
        .env("ROCM_PATH", lonely.path())
        .succeeds()?
        .says("load: error")?
        .says(reason)?;
    let output = command.env("HIP_PATH", &release.prefix).succeeds()?;
    ensure!(
        output.says(&loads(&release)?)?.stdout.lines().count() == 1,
        "{output}"
    );
    ensure!(
        output.stderr.lines().count() == 1 && output.stderr.contains(reason),
        "{output}"
    );
    Ok(())
}

fn a_truncated_library_is_never_opened() -> Result<()> {
    let (probe, dir) = (Probe::without_rocm()?, tempfile::tempdir()?);
    let intact = fs::read(plain_release()?.runtime_library()?)?;
    write_file(
        &dir.path().join("libamdhip64.so.6"),
        &intact[..intact.len() / 2],
    )?;
    // This folder is also one of the system loader's, which would open the file unchecked.
    probe
        .command(&["load"])
        .env("LD_LIBRARY_PATH", dir.path())
        .succeeds()?
        .says("which is truncated")?;
    Ok(())
}

fn the_installation_of_the_build_is_remembered() -> Result<()> {
    crate::support::probe::require_no_rocm()?;
    let (built, named) = (plain_release()?, downloads::fetch("6.1")?);
    let probe = Probe::build(&[], |cargo| cargo.env("ROCM_PATH", &built.prefix))?;
    probe
        .command(&["bindings", "load"])
        .succeeds()?
        .says("bindings: 6.2")?
        .says(&loads(&built)?)?;
    named
        .command(&probe.path)
        .arg("load")
        .succeeds()?
        .says(&loads(&named)?)?;
    Ok(())
}

fn the_system_loaders_folders_are_searched() -> Result<()> {
    let (probe, release) = (Probe::without_rocm()?, downloads::fetch("5.7")?);
    // The launcher gives the loader a library path that no variable shows.
    let mut command = release.command(&probe.path);
    command
        .arg("load")
        .env_remove("ROCM_PATH")
        .env("ROCM_HIP_SYS_DEBUG", "1");
    command
        .succeeds()?
        .says(&loads(&release)?)?
        .says("(system library folder) is chosen")?;
    Ok(())
}

fn blank_variables_never_mean_the_current_folder() -> Result<()> {
    let (probe, release) = (Probe::without_rocm()?, plain_release()?);
    let dir = tempfile::tempdir()?;
    symlink(release.library_dir(), dir.path().join("lib"))?;
    symlink(
        release.runtime_library()?,
        dir.path().join("libamdhip64.so.6"),
    )?;
    let mut command = probe.command(&["available"]);
    command.current_dir(dir.path()).envs([
        ("ROCM_PATH", ""),
        ("HIP_PATH", "\"\""),
        ("LD_LIBRARY_PATH", ":"),
    ]);
    command.succeeds()?.says("available: false")?;
    command
        .env("ROCM_PATH", ".")
        .succeeds()?
        .says("available: true")?;
    Ok(())
}

fn a_privileged_program_ignores_the_variables() -> Result<()> {
    let (probe, release) = (Probe::without_rocm()?, plain_release()?);
    // Below target/, since temporary folders are often mounted nosuid.
    let dir = tempfile::tempdir_in(testbed::paths::target())?;
    let copy = dir.path().join("probe");
    copy_tree(&probe.path, &copy)?;
    let load = || {
        without_rocm(&copy)
            .arg("load")
            .env("ROCM_PATH", &release.prefix)
            .succeeds()
    };
    load()?.says(&loads(&release)?)?;
    make_setgid(&copy)?;
    load()?.says("not set: ROCM_PATH")?;
    Ok(())
}

/// Setgid is as privileged as setuid, and any user with a second group can give it.
fn make_setgid(program: &Path) -> Result<()> {
    let groups = Command::new("id").arg("-G").succeeds()?.stdout;
    let mut groups = groups.split_whitespace();
    let is_root = groups.next().context("a user has a group")? == "0";
    let other = groups.next().or(is_root.then_some("65534"));
    let other = other.ok_or_else(|| Skip::lacking("this user has no second group"))?;
    Command::new("chgrp").arg(other).arg(program).succeeds()?;
    Command::new("chmod")
        .arg("g+s")
        .arg(program)
        .succeeds()
        .map(drop)
}

fn an_unknown_major_is_refused_unless_allowed() -> Result<()> {
    let (probe, dir) = (Probe::without_rocm()?, tempfile::tempdir()?);
    mock::install_future_major(dir.path())?;
    let mut command = probe.command(&["load", "is-mapped", "call=hipInit"]);
    let output = command.env("ROCM_PATH", dir.path()).succeeds()?;
    output
        .says("holds HIP 8.0.41134, but")?
        .says("is-mapped: false")?
        .says("hipErrorInsufficientDriver")?;
    let output = command
        .env("ROCM_HIP_SYS_ALLOW_UNKNOWN_MAJOR", "1")
        .succeeds()?;
    output.says("load: HIP 8.0.41134")?.says("call: success")?;

    // Files that claim a known major do not fool it: the runtime has the last word.
    let disguised = dir.path().join("disguised/libamdhip64.so.7");
    mock::build(
        "cc",
        testbed::version::Version(6, 2),
        &["-DRUNTIME", "-DVERSION=80041134"],
        &disguised,
    )?;
    probe
        .command(&["load"])
        .env("ROCM_PATH", disguised)
        .succeeds()?
        .says("holds HIP 8.0.41134, but")?;
    Ok(())
}

fn a_missing_hiprtc_leaves_the_runtime_working() -> Result<()> {
    let (probe, release, dir) = (
        Probe::without_rocm()?,
        downloads::fetch("7.2")?,
        tempfile::tempdir()?,
    );
    copy_tree(
        &release.runtime_library()?,
        &dir.path().join("lib/libamdhip64.so"),
    )?;
    // The launcher's library path has this release's hiprtc, which is not beside the copy.
    let mut command = release.command(&probe.path);
    command.env("ROCM_PATH", dir.path()).args([
        "call=hipGetErrorName",
        "call=hiprtcVersion",
        "compile=gfx908",
    ]);
    let output = command.succeeds()?;
    output.says("call: hipErrorOutOfMemory\n")?;
    output.says("HIPRTC_ERROR_INTERNAL_ERROR (11): hiprtc is not available")?;
    output.says("compile: error: hiprtc is not available")?;
    Ok(())
}
