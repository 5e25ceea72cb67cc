//! `cargo xtask demo`: saxpy on this machine's GPU, or else on the software GPU.

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use anyhow::{bail, Result};

use common::paths;
use common::process::Run;
use common::skip::Skip;
use downloads::Release;

pub fn run() -> Result<()> {
    // With the user's own variables, since this build is to find the user's ROCm.
    Command::new(env!("CARGO"))
        .current_dir(paths::repository())
        .args(["build", "--example", "devices", "--example", "saxpy"])
        .show()?;
    let example = |name| paths::target().join(format!("debug/examples/{name}{EXE_SUFFIX}"));

    let devices = Command::new(example("devices")).capture()?;
    if devices.stdout.contains("device 0") {
        println!(
            "Running on this machine's ROCm and GPU.\n{}",
            devices.stdout.trim_end()
        );
        return Command::new(example("saxpy")).show();
    }
    match devices.status.success() {
        true => println!("This machine's ROCm finds no GPU."),
        false => {
            println!("This machine has no usable ROCm (`cargo run --example devices` says why).")
        }
    }
    let release = any_runtime()?;
    let mut saxpy = release.on_software_gpu(example("saxpy"))?;
    println!(
        "Running the real HIP {} runtime on a software GPU.",
        release.version()?
    );
    saxpy.show()
}

/// The newest runtime that apt or micromamba can fetch.
fn any_runtime() -> Result<Release> {
    let mut reasons = String::new();
    for name in downloads::RUNTIMES.into_iter().rev() {
        match downloads::fetch(name) {
            Err(skip) if skip.is::<Skip>() => reasons += &format!("\n  HIP {name}: {skip}"),
            outcome => return outcome,
        }
    }
    bail!("no HIP runtime can be downloaded here; that takes apt with a Debian mirror, or micromamba:{reasons}")
}
