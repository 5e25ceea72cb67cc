//! The tests of rocm-hip on real releases and the software GPU. They are built once, with no ROCm.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use testbed::clean_env::cargo_in;
use testbed::paths;
use testbed::process::Run;

use crate::harness::{shared, tests, Test};
use crate::software_gpu::task_on;
use crate::support::namespace;

/// The first is the default GPU, on which most tests run.
const RADEON_FIRST: &str = "gfx1100,gfx908";
const INSTINCT_FIRST: &str = "gfx908,gfx1100";

/// Words in the names of the tests that need a library besides hipBLAS.
const OTHER_LIBRARIES: [&str; 3] = ["random::", "hipfft", "rccl::"];

/// Those of the cache, which compile much. The suite `hardware` runs them.
const CACHE: [&str; 3] = ["cache::", "processes::several", "processes::the_variables"];

/// Each release and each GPU once.
pub fn tests() -> Vec<Test> {
    tests![
        on_hip_6_4,
        on_hip_7_2,
        collectives,
        a_full_or_read_only_disk_costs_only_time,
        what_a_machine_lacks_shows_as_ignored
    ]
}

pub fn on_every_gpu() -> Vec<Test> {
    let mut tests = Vec::new();
    for (release, left_out) in [
        ("6.3", &["blas::", "random::", "hipfft", "rccl::"][..]),
        ("6.4-libs", &OTHER_LIBRARIES),
        ("7.2-libs", &["rccl::"]),
    ] {
        for devices in [RADEON_FIRST, INSTINCT_FIRST] {
            let name = format!("safe_layer::{release}::{devices}");
            tests.push(Test::new(name, move || {
                pass(
                    on(release, devices)?.env("ROCM_HIP_TEST_SEEDS", "10"),
                    left_out,
                )
            }));
        }
    }
    tests.push(Test::new("safe_layer::collectives", || {
        pass(on("7.2-libs", "gfx1100,gfx1100")?.arg("rccl::"), &[])
    }));
    tests
}

fn program() -> Result<Arc<PathBuf>> {
    shared(|| {
        let mut cargo = cargo_in(paths::repository());
        cargo.args([
            "test",
            "--package=rocm-hip",
            "--test=machine",
            "--no-run",
            "--message-format=json",
        ]);
        let messages = cargo.succeeds()?.stdout;
        let executable = |line| {
            Some(
                serde_json::from_str::<serde_json::Value>(line).ok()?["executable"]
                    .as_str()?
                    .into(),
            )
        };
        messages
            .lines()
            .find_map(executable)
            .context("Cargo named no test program")
    })
}

fn on(release: &str, devices: &str) -> Result<Command> {
    let mut task = task_on(release)?;
    task.args(["--devices", devices, "--"]).arg(&*program()?);
    Ok(task)
}

/// The software GPU's checks must have nothing to say.
fn pass(tests: &mut Command, left_out: &[&str]) -> Result<()> {
    let output = tests
        .args(left_out.iter().flat_map(|word| ["--skip", word]))
        .succeeds()?;
    output
        .says(" 0 failed; 0 ignored")?
        .never_says(" 0 passed")?;
    output.never_says("gpu-model:").map(drop)
}

fn on_hip_6_4() -> Result<()> {
    let left_out = [OTHER_LIBRARIES, CACHE].concat();
    pass(&mut on("6.4-libs", INSTINCT_FIRST)?, &left_out)
}

fn on_hip_7_2() -> Result<()> {
    let left_out = [&CACHE[..], &["rccl::"]].concat();
    pass(&mut on("7.2-libs", RADEON_FIRST)?, &left_out)
}

fn collectives() -> Result<()> {
    pass(on("7.2-libs", "2")?.arg("rccl::"), &[])
}

fn a_full_or_read_only_disk_costs_only_time() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let mut compile = on("7.2", "1")?;
    compile
        .env("ROCM_HIP_TEST_ROLE", "compile")
        .env("ROCM_HIP_CACHE_DIR", dir.path());
    let with = |mounts: &str| {
        namespace::with_mounts(mounts, &compile)?
            .env("CACHE", dir.path())
            .succeeds()
    };
    with(r#"mount -t tmpfs -o size=4k none "$CACHE""#)?.says("(7, false)")?;
    let read_only = r#"mount --bind -o ro "$CACHE" "$CACHE""#;
    for (mounts, outcome) in [
        (read_only, "(7, false)"),
        (":", "(7, false)"),
        (read_only, "(7, true)"),
    ] {
        with(mounts)?.says(outcome)?;
    }
    Ok(())
}

fn what_a_machine_lacks_shows_as_ignored() -> Result<()> {
    let output = on("7.2", "1")?
        .env("ROCR_VISIBLE_DEVICES", "-1")
        .succeeds()?;
    output
        .says("HIP finds no GPU")?
        .says("ok. 0 passed; 0 failed")
        .map(drop)
}
