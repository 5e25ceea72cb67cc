//! Exits, forks, plugins and tracers: what a linked program survives, this one must too.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{ensure, Result};
use testbed::clean_env::without_rocm;
use testbed::downloads::{self, software_gpu, RUNTIMES};
use testbed::package::Package;
use testbed::process::Run;

use crate::harness::{shared, tests, Test};
use crate::support::mock;
use crate::support::probe::{require_no_rocm, Probe};

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("exits_cleanly", RUNTIMES, exits_cleanly);
    tests.extend(tests![
        the_process_exits_cleanly_after_another_thread_loaded,
        the_exit_guard_has_an_off_switch,
        a_child_forked_during_the_load_is_told_so,
        a_preloaded_tracer_sees_the_calls,
    ]);
    tests
}

pub struct Programs {
    _package: Package,
    lifecycle: PathBuf,
    pub plugin: PathBuf,
}

pub fn programs() -> Result<Arc<Programs>> {
    require_no_rocm()?;
    shared(|| {
        let package = Package::with_features(&[])?;
        package.add_dependency(
            "libc = \"0.2\"\nlibloading = \"0.8\"\n[lib]\ncrate-type = [\"cdylib\"]",
        )?;
        package.add_program("tests/programs/src/bin/lifecycle.rs")?;
        package.copy("tests/programs/src/plugin.rs", "src/lib.rs")?;
        package.cargo("build").succeeds()?;
        Ok(Programs {
            lifecycle: package.program("lifecycle")?,
            plugin: package.keep("debug/libdependent.so")?,
            _package: package,
        })
    })
}

fn exits_cleanly(name: &str) -> Result<()> {
    let (programs, release) = (programs()?, downloads::fetch(name)?);
    let plugin = &*programs.plugin.to_string_lossy();
    let (hip, both) = ("HIP: Ok(())\n", "HIP: Ok(())\nhiprtc: 0\n");
    for (arguments, expected) in [
        (&["exit-from-worker"][..], hip.repeat(2)),
        (&["exit-handler-after-load"], [both, hip, hip].concat()),
        (
            &["reopen-plugin", plugin],
            "plugin: 0\nplugin: 0\n".to_owned(),
        ),
        // The handler is not the plugin's own, so it comes after HIP's teardown.
        (
            &["early-exit-handler-calls-plugin", plugin],
            "plugin: 0\nplugin: 4\n".to_owned(),
        ),
    ] {
        let output = release
            .on_software_gpu(&programs.lifecycle)?
            .args(arguments)
            .succeeds()?;
        ensure!(
            output.stdout == expected,
            "expected {expected:?} from {output}"
        );
    }
    Ok(())
}

fn the_process_exits_cleanly_after_another_thread_loaded() -> Result<()> {
    let probe = Probe::without_rocm()?;
    for name in RUNTIMES {
        let mut command = downloads::fetch(name)?.on_software_gpu(&probe.path)?;
        command
            .args(["on-thread=hipInit", "call=hipInit"])
            .succeeds()?
            .says("on-thread: success\ncall: success")?;
    }
    Ok(())
}

/// Without the guard, HIP's own fault is back.
fn the_exit_guard_has_an_off_switch() -> Result<()> {
    let (programs, release) = (programs()?, downloads::fetch("6.3")?);
    let run = |scenario| -> Result<_> {
        let mut command = release.on_software_gpu(&programs.lifecycle)?;
        command
            .arg(scenario)
            .env("ROCM_HIP_SYS_NO_EXIT_GUARD", "1")
            .capture()
    };
    ensure!(run("use")?.says("HIP: Ok")?.status.success());
    let output = run("exit-from-worker")?;
    ensure!(output.status.code().is_none(), "no signal ended {output}");
    Ok(())
}

fn a_child_forked_during_the_load_is_told_so() -> Result<()> {
    let (programs, dir) = (programs()?, tempfile::tempdir()?);
    mock::compile(
        "cc",
        "slow_runtime.c",
        mock::SHARED,
        &dir.path().join("libamdhip64.so.6"),
    )?;
    without_rocm(&programs.lifecycle)
        .arg("fork-during-load")
        .current_dir(dir.path())
        .env("ROCM_PATH", dir.path())
        .succeeds()?
        .says(
            "child: hipErrorInsufficientDriver (35): this process was forked while another thread",
        )?
        .says("child's status: 0, parent: true")?;
    Ok(())
}

fn a_preloaded_tracer_sees_the_calls() -> Result<()> {
    let (probe, dir) = (Probe::without_rocm()?, tempfile::tempdir()?);
    let tracer = dir.path().join("libtracer.so");
    mock::compile("cc", "tracer.c", mock::SHARED, &tracer)?;
    for name in ["5.7", "6.3", "7.2"] {
        let mut command = downloads::fetch(name)?.command(&probe.path);
        command.env(
            "LD_PRELOAD",
            std::env::join_paths([&tracer, &software_gpu::library()?])?,
        );
        let output = command
            .args(["call=hipInit", "call=hiprtcVersion"])
            .succeeds()?;
        output
            .says("traced hipInit\n")?
            .says("traced hiprtcVersion\n")?;
        output.says("call: success\ncall: success\n")?;
    }
    // The calls of another library reach the tracer too, before this crate has made any.
    let options = [mock::SHARED, &["-DNAME=start", "-Wl,-init,start"]].concat();
    mock::compile(
        "cc",
        "library.c",
        &options,
        &dir.path().join("libcaller.so"),
    )?;
    let mut command = downloads::fetch("6.3")?.command(&probe.path);
    command
        .env("LD_PRELOAD", &tracer)
        .env("LIBRARY_PATH", dir.path());
    command
        .arg("library=caller")
        .succeeds()?
        .says("traced hipInit\n")?;

    // A library that was merely loaded is no tracer: NCCL has RCCL's names.
    let open = format!("open-global={}", tracer.display());
    let mut command = downloads::fetch("6.3")?.on_software_gpu(&probe.path)?;
    command
        .args([&open, "call=hipInit"])
        .succeeds()?
        .says("call: success")?
        .never_says("traced")?;
    Ok(())
}
