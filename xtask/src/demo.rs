//! `cargo xtask demo`: saxpy on this machine's GPU, or else on the software GPU.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{anyhow, bail, Result};
use common::paths;
use common::process::Run;
use common::skip::Skip;
use downloads::{software_gpu, Release};

pub fn run() -> Result<()> {
    let may_have_gpu = cfg!(windows)
        || ["/dev/kfd", "/dev/dxg"]
            .iter()
            .any(|file| Path::new(file).exists());
    if may_have_gpu {
        build_examples()?;
        let devices = Command::new(example("devices")).capture()?;
        if devices.stdout.contains("device 0") {
            print!(
                "Running on this machine's ROCm and GPU.\n{}",
                devices.stdout
            );
            return Command::new(example("saxpy")).show();
        }
        println!(
            "This machine has no usable ROCm and GPU (`cargo run --example devices` says why)."
        );
    } else {
        println!("This machine has no AMD GPU driver, so the demo uses a software GPU.");
    }

    let release = thread::scope(|scope| {
        let download = scope.spawn(any_runtime);
        build_examples()?;
        println!("Compiling the software GPU");
        software_gpu::library()?;
        download
            .join()
            .map_err(|_| anyhow!("the download panicked"))?
    })?;
    println!(
        "Running examples/saxpy.rs on the real HIP {} runtime",
        release.version()?
    );
    // Its stderr matters only after a failure: on the software GPU, HIP warns of a leak at exit.
    let output = release.on_software_gpu(example("saxpy"))?.succeeds()?;
    print!("{}", output.stdout);
    Ok(())
}

/// With the user's own variables, since this build is to find the user's ROCm.
fn build_examples() -> Result<()> {
    println!("Compiling rocm-hip-sys and its example");
    Command::new(env!("CARGO"))
        .current_dir(paths::repository())
        .args(["build", "--quiet", "--package", "demo"])
        .show()
}

fn example(name: &str) -> PathBuf {
    paths::target().join(format!("debug/demo-{name}{EXE_SUFFIX}"))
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
