//! `cargo package` with its trial builds, and the software GPU from its packages.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use testbed::clean_env::cargo_in;
use testbed::files::symlink;
use testbed::package::Package;
use testbed::process::Run;
use testbed::{downloads, paths};

use crate::harness::{tests, Test};
use crate::support::documented;

const PUBLISHED: [&str; 6] = [
    "rocm-hip-sys",
    "rocm-libs-sys",
    "rocm-hip",
    "hip-doctor",
    "gpu-model",
    "cargo-software-gpu",
];

pub fn tests() -> Vec<Test> {
    tests![all_packages_verify_and_test_a_project]
}

fn all_packages_verify_and_test_a_project() -> Result<()> {
    // For each target folder, Cargo would keep the first packages of this version that it saw.
    let dir = tempfile::tempdir()?;
    let target = dir.path().join("target");
    let output = cargo_in(paths::repository())
        .args(["package", "--allow-dirty"])
        // This only saves time: the checkout's settings optimise the software GPU.
        .arg("--config=profile.dev.package.gpu-model.opt-level=0")
        .args(PUBLISHED.map(|name| format!("--package={name}")))
        .env("CARGO_TARGET_DIR", &target)
        .succeeds()?;
    for name in PUBLISHED {
        output.says(&format!("Verifying {name} v"))?;
    }
    let hip = output.stderr.split("Verifying rocm-hip-sys v").nth(1);
    let version = hip
        .and_then(|rest| rest.split(' ').next())
        .unwrap_or_default();
    test_a_project(
        &target,
        &target.join(format!("package/rocm-hip-sys-{version}")),
    )
}

/// The README's program as a test, under the `cargo software-gpu` that the trial build left in `target`.
/// That is the program which `cargo install` would build from the same package, in minutes more.
fn test_a_project(target: &Path, hip: &Path) -> Result<()> {
    let package =
        Package::with_manifest(&format!("[dependencies]\nrocm-hip-sys.path = {hip:?}\n"))?;
    let program = documented::code("README.md", "fn main")?;
    package.write(
        "src/main.rs",
        &format!("{program}\n#[test]\nfn runs() {{ main().unwrap() }}\n"),
    )?;
    downloads::fetch("7.2")?;
    let cache = target.join("cache");
    fs::create_dir(&cache)?;
    symlink(paths::downloads().join("7.2"), cache.join("7.2"))?;
    let path = env::var_os("PATH").context("there is no PATH")?;
    let path = env::join_paths(
        [target.join("debug")]
            .into_iter()
            .chain(env::split_paths(&path)),
    )?;
    package
        .cargo("software-gpu")
        .args([
            "--devices",
            "RX 7900 XTX",
            "--",
            env!("CARGO"),
            "test",
            "--",
            "--nocapture",
        ])
        .env("PATH", path)
        .env("SOFTWARE_GPU_CACHE", cache)
        .succeeds()?
        .says("gfx1100 says 42")?
        .says("ok. 1 passed; 0 failed")
        .map(drop)
}
