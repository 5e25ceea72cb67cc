//! Which runtime is loaded when the program chooses, and in a Python process.

use std::fs;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::files::{copy_tree, symlink};
use testbed::process::Run;
use testbed::skip::require_tool;

use super::{lifecycle, loads, plain_release};
use crate::harness::{tests, Test};
use crate::support::probe::Probe;

pub fn tests() -> Vec<Test> {
    tests![
        load_from_takes_a_prefix_or_a_file_over_any_variable,
        load_from_never_falls_back,
        load_from_refuses_a_second_runtime,
        a_hard_link_is_the_same_runtime,
        loading_does_not_start_a_runtime_whose_name_tells_its_version,
        a_runtime_is_used_only_if_the_process_holds_it,
        in_python_the_environments_wheel_comes_first,
    ]
}

fn load_from_takes_a_prefix_or_a_file_over_any_variable() -> Result<()> {
    let (probe, chosen, named) = (
        Probe::without_rocm()?,
        plain_release()?,
        downloads::fetch("6.1")?,
    );
    let (prefix, file) = (chosen.prefix.display(), chosen.runtime_library()?);
    for path in [
        format!("{prefix}"),
        format!(" \"{prefix}/lib/\"\r"),
        format!("{}", file.display()),
    ] {
        let step = format!("load-from={path}");
        let output = named
            .command(&probe.path)
            .args([&step, &step, "load"])
            .succeeds()?;
        ensure!(
            output.stdout.matches(&loads(&chosen)?).count() == 3,
            "{output}"
        );
    }
    Ok(())
}

fn load_from_never_falls_back() -> Result<()> {
    let (probe, named, dir) = (
        Probe::without_rocm()?,
        plain_release()?,
        tempfile::tempdir()?,
    );
    let truncated = dir.path().join("libamdhip64.so.6.0");
    fs::write(&truncated, &fs::read(named.runtime_library()?)?[..4096])?;
    symlink(named.runtime_library()?, dir.path().join("libamdhip64.so"))?;
    for (path, reason) in [
        (
            "/nowhere".into(),
            "/nowhere (given to load_from) does not exist",
        ),
        (truncated, "which is truncated"),
        (dir.path().join("libamdhip64.so.7"), "does not exist"),
        ("".into(), "give an absolute path"),
    ] {
        let step = format!("load-from={}", path.display());
        let mut command = named.command(&probe.path);
        command
            .args([&step, "available", "is-mapped", "load"])
            .current_dir(&named.prefix);
        let output = command.succeeds()?;
        output.says("load-from: NoRuntime")?.says(reason)?;
        output.says("available: false\nis-mapped: false\nload: HIP 6.3")?;
    }
    Ok(())
}

fn load_from_refuses_a_second_runtime() -> Result<()> {
    let (probe, held, other) = (
        Probe::without_rocm()?,
        plain_release()?,
        downloads::fetch("6.1")?,
    );
    let library = held.runtime_library()?.display().to_string();
    let [same, second] =
        [&held, &other].map(|release| format!("load-from={}", release.prefix.display()));
    for first in ["load".to_owned(), format!("open={library}")] {
        held.command(&probe.path)
            .args([&first, &second, &same])
            .succeeds()?
            .says(&format!(
                "OtherRuntime: cannot load HIP from {}",
                other.prefix.display()
            ))?
            .says(&format!("has already loaded {library}"))?
            .says("load-from: HIP 6.3")?;
    }
    Ok(())
}

/// AMD's devel wheel consists of hard links to the other wheels' files.
fn a_hard_link_is_the_same_runtime() -> Result<()> {
    let (probe, held) = (Probe::without_rocm()?, plain_release()?);
    let dir = tempfile::tempdir_in(testbed::paths::downloads())?;
    let link = dir.path().join("libamdhip64.so.6");
    fs::hard_link(held.runtime_library()?, &link)?;
    let step = format!("load-from={}", link.display());
    let output = held.command(&probe.path).args(["load", &step]).succeeds()?;
    output.says("load-from: HIP 6.3").map(drop)
}

fn loading_does_not_start_a_runtime_whose_name_tells_its_version() -> Result<()> {
    let mut command = plain_release()?.on_software_gpu(&Probe::without_rocm()?.path)?;
    command.env("GPU_MODEL_DEVICES", "gfx90c,gfx908");
    command.args(["available", "set=HIP_VISIBLE_DEVICES=1", "devices"]);
    command.succeeds()?.says("devices: gfx908\n").map(drop)
}

fn a_runtime_is_used_only_if_the_process_holds_it() -> Result<()> {
    let (probe, named, held) = (
        Probe::without_rocm()?,
        downloads::fetch("6.1")?,
        plain_release()?,
    );
    let open = format!("open={}", held.runtime_library()?.display());
    named
        .command(&probe.path)
        .args(["if-in-process", "is-mapped", &open, "if-in-process"])
        .succeeds()?
        .says("if-in-process: none\nis-mapped: false\n")?
        .says(&loads(&held)?)?;
    Ok(())
}

fn in_python_the_environments_wheel_comes_first() -> Result<()> {
    let (programs, wheel, system) = (
        lifecycle::programs()?,
        plain_release()?,
        downloads::fetch("6.1")?,
    );
    let dir = tempfile::tempdir()?;
    let (venv, library_path) = (dir.path().join("venv"), dir.path().join("lib"));
    let python = require_tool("python3")?;
    Command::new(&python)
        .args(["-m", "venv", "--without-pip"])
        .arg(&venv)
        .succeeds()?;
    let version = fs::read_dir(venv.join("lib"))?
        .next()
        .context("the environment has a lib")??;
    let packages = version.path().join("site-packages");
    let installed_plugin = packages.join("extension/plugin.so");
    copy_tree(&programs.plugin, &installed_plugin)?;
    fs::create_dir(&library_path)?;
    symlink(
        system.runtime_library()?,
        library_path.join("libamdhip64.so"),
    )?;

    let run = |python: &std::path::Path, plugin: &std::path::Path| {
        let mut command = without_rocm(python);
        command
            .args([
                "-c",
                "import ctypes, sys; ctypes.CDLL(sys.argv[1]).print_runtime()",
            ])
            .arg(plugin);
        command
            .env("LD_LIBRARY_PATH", &library_path)
            .env("CONDA_PREFIX", &system.prefix);
        command
    };
    let [from_wheel, from_system] = [wheel.runtime_library()?, system.runtime_library()?]
        .map(|path| format!("loaded {}", path.display()));
    let venv_python = venv.join("bin/python");
    run(&venv_python, &programs.plugin)
        .succeeds()?
        .says(&from_system)?;
    for package in ["torch", "_rocm_sdk_core"] {
        symlink(&wheel.prefix, packages.join(package))?;
        // The environment is known by its interpreter, by the extension's place, or by its variable.
        run(&venv_python, &programs.plugin)
            .succeeds()?
            .says(&from_wheel)?;
        run(&python, &installed_plugin)
            .succeeds()?
            .says(&from_wheel)?;
        run(&python, &programs.plugin)
            .env("VIRTUAL_ENV", &venv)
            .succeeds()?
            .says(&from_wheel)?;
        run(&venv_python, &programs.plugin)
            .env("ROCM_PATH", &system.prefix)
            .succeeds()?
            .says(&from_system)?;
        fs::remove_file(packages.join(package))?;
    }
    Ok(())
}
