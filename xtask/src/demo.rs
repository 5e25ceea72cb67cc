//! `cargo xtask demo`: saxpy on this machine's GPU, or else on the software GPU.

use std::path::Path;
use std::process::Command;
use std::thread;

use anyhow::{anyhow, bail, Result};
use testbed::downloads::{self, software_gpu, Release};
use testbed::package::Package;
use testbed::process::Run;
use testbed::skip::Skip;
use testbed::{build_dir, paths};

pub fn run() -> Result<()> {
    let may_have_gpu = cfg!(windows)
        || ["/dev/kfd", "/dev/dxg"]
            .iter()
            .any(|file| Path::new(file).exists());
    if may_have_gpu {
        let examples = build_examples()?;
        let devices = Command::new(examples.program("devices")?).capture()?;
        if devices.stdout.contains("device 0") {
            print!(
                "Running on this machine's ROCm and GPU.\n{}",
                devices.stdout
            );
            return Command::new(examples.program("saxpy")?).show();
        }
        println!(
            "This machine has no usable ROCm and GPU (`cargo run --example devices` says why)."
        );
    } else {
        println!("This machine has no AMD GPU driver, so the demo uses a software GPU.");
    }

    let (examples, release) = thread::scope(|scope| {
        let download = scope.spawn(any_runtime);
        let examples = build_examples()?;
        println!("Compiling the software GPU");
        software_gpu::library()?;
        let release = download
            .join()
            .map_err(|_| anyhow!("the download panicked"))??;
        anyhow::Ok((examples, release))
    })?;
    println!(
        "Running examples/saxpy.rs on the real HIP {} runtime",
        release.version()?
    );
    release.on_software_gpu(examples.program("saxpy")?)?.show()
}

/// In a package of their own, since `--example` would also compile every dev-dependency.
fn build_examples() -> Result<Package> {
    println!("Compiling rocm-hip-sys and its example");
    let package = Package::with_features(&[])?;
    package.add_program("examples/devices.rs")?;
    package.add_program("examples/saxpy.rs")?;
    // With the user's own variables, since this build is to find the user's ROCm.
    Command::new(env!("CARGO"))
        .current_dir(paths::repository())
        .args(["build", "--quiet", "--manifest-path"])
        .arg(package.dir().join("Cargo.toml"))
        .env("CARGO_TARGET_DIR", build_dir::current())
        .show()?;
    Ok(package)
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
