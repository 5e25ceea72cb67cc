//! The program hip-doctor, on real runtimes above the software GPU.

mod causes;
mod compile;
mod env;
mod inspect;
mod libraries;
mod mocked;
mod report;
mod wsl;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};
use serde_json::Value;

use crate::harness::{shared, tests, Test};
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::package::Package;
use testbed::paths;
use testbed::process::{Output, Run};
use testbed::skip::Skip;

pub fn tests() -> Vec<Test> {
    let own = tests![usage];
    let all = [
        own,
        report::tests(),
        mocked::tests(),
        causes::tests(),
        libraries::tests(),
        wsl::tests(),
        env::tests(),
        inspect::tests(),
        compile::tests(),
    ];
    all.into_iter().flatten().collect()
}

/// Cargo's options that choose the checkout's hip-doctor. With the profile of the test packages, it
/// shares their dependencies.
pub fn selection() -> [String; 2] {
    let manifest = paths::repository().join("crates/hip-doctor/Cargo.toml");
    [
        format!("--manifest-path={}", manifest.display()),
        "--config=profile.dev.debug=false".into(),
    ]
}

/// With the newest bindings and no path built in, whatever ROCm this machine has.
fn program() -> Result<PathBuf> {
    let built = shared(|| {
        let package = Package::with_manifest("")?;
        let mut cargo = package.cargo("build");
        cargo.args(selection()).env("DOCS_RS", "1").succeeds()?;
        Ok((package.program("hip-doctor")?, package))
    })?;
    Ok(built.0.clone())
}

/// The doctor with no ROCm variable, and with no tool on `PATH`.
fn bare() -> Result<Command> {
    let mut command = without_rocm(program()?);
    command.env("PATH", "").env_remove("CUDA_VISIBLE_DEVICES");
    Ok(command)
}

/// Like [`bare`], for a test that the machine's own ROCm would spoil.
fn without_any_rocm() -> Result<Command> {
    match json(&mut bare()?)?["installation"]["prefix"].as_str() {
        Some(prefix) => Err(Skip::lacking(format!("this machine has ROCm in {prefix}"))),
        None => bare(),
    }
}

/// The doctor on a real release, with these software GPUs.
fn on(release: &str, gpus: &str) -> Result<Command> {
    let mut command = downloads::fetch(release)?.on_software_gpu(program()?)?;
    command
        .env("GPU_MODEL_DEVICES", gpus)
        .env("PATH", "")
        .env_remove("CUDA_VISIBLE_DEVICES");
    Ok(command)
}

/// Runs to this exit status. Lines are joined, because the report breaks them where they are full.
fn exits(command: &mut Command, status: i32) -> Result<Output> {
    let mut output = command.capture()?;
    output.exits_with(status)?;
    output.stdout = output
        .stdout
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    output.never_says("\x1b")?;
    Ok(output)
}

/// The JSON report, once it agrees with the exit status and uses documented codes only.
fn json(command: &mut Command) -> Result<Value> {
    let output = command.arg("--json").capture()?;
    let report: Value = serde_json::from_str(&output.stdout).with_context(|| output.to_string())?;
    let status = if report["ready"] == true { 0 } else { 1 };
    output.exits_with(status)?;
    ensure!(report["schema"] == 1, "{output}");
    ensure!(output.stderr.is_empty(), "{output}");
    let manual = std::fs::read_to_string(paths::repository().join("docs/hip-doctor.md"))?;
    for code in [codes(&report["problems"]), codes(&report["notes"])].concat() {
        ensure!(
            manual.contains(&format!("| `{code}` |")),
            "the manual lacks {code}"
        );
    }
    Ok(report)
}

fn codes(findings: &Value) -> Vec<&str> {
    let findings = findings.as_array().into_iter().flatten();
    findings
        .filter_map(|finding| finding["code"].as_str())
        .collect()
}

fn expect(report: &Value, ready: bool, problems: &[&str]) -> Result<()> {
    let is_expected = report["ready"] == ready && codes(&report["problems"]) == problems;
    ensure!(
        is_expected,
        "expected ready = {ready} and {problems:?} in {report:#}"
    );
    Ok(())
}

/// `command` in a shell that has first run `lines`.
fn after(lines: &str, command: &Command) -> Command {
    let mut shell = Command::new("/bin/sh");
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
        .args(["-ec", &format!("{lines}\nexec \"$@\""), "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    shell
}

/// Expects `problems`, pastes the report's commands into a shell, and returns the report from there.
fn cured(mut command: Command, ready: bool, problems: &[&str]) -> Result<Value> {
    let untouched = after("", &command);
    let report = json(&mut command)?;
    expect(&report, ready, problems)?;
    let problems = report["problems"].as_array().into_iter().flatten();
    let lines = problems.flat_map(|problem| problem["commands"].as_array().into_iter().flatten());
    let lines: Vec<_> = lines.filter_map(Value::as_str).collect();
    let report = json(&mut after(&lines.join("\n"), &untouched))?;
    expect(&report, true, &[])?;
    Ok(report)
}

fn same_path(value: &Value, path: impl AsRef<OsStr>) -> bool {
    value.as_str().map(Path::new) == Some(Path::new(&path))
}

fn usage() -> Result<()> {
    exits(bare()?.arg("--help"), 0)?
        .says("inspect")?
        .never_says("probe")?;
    exits(bare()?.arg("--version"), 0)?.says("hip-doctor 0.")?;
    for (arguments, cause) in [
        ("--jsno", "--json"),
        ("--json env", "belong to the report"),
        ("--timeout 0", "--timeout"),
        ("inspect", "<FILE>"),
        ("compile k.hip", "<OUT>"),
        ("compile k.hip -o k --arch 10.3.0", "write gfx1030"),
        ("compile k.hip -o k --arch ,", "such as gfx1100"),
    ] {
        exits(bare()?.args(arguments.split(' ')), 2)?.says(cause)?;
    }
    Ok(())
}
