//! `cargo xtask hardware`, with the software GPU in the role of the hardware.

use std::collections::BTreeSet;

use anyhow::{ensure, Context, Result};
use testbed::build_dir;
use testbed::downloads;
use testbed::paths;
use testbed::process::{Output, Run};

use crate::harness::{tests, Test};
use crate::software_gpu::{task_on, xtask};

pub fn tests() -> Vec<Test> {
    tests![the_summary_tells_what_passed_failed_and_could_not_run]
}

/// On HIP 7.2, with none of the libraries.
fn hardware_with(variable: &str) -> Result<Output> {
    let target = format!("CARGO_TARGET_DIR={}", build_dir::current().display());
    let mut task = task_on("7.2")?;
    task.args(["--", "env", &target, "ROCM_HIP_TEST_SEEDS=1", variable]);
    task.arg(&*xtask()?).arg("hardware").capture()
}

fn summary_of(mut output: Output) -> Result<Output> {
    let start = output.stdout.find("Summary, to paste");
    let start = start.with_context(|| format!("there is no summary: {output}"))?;
    output.stdout.drain(..start);
    Ok(output)
}

/// The names of a package's tests of the machine, as its test program lists them.
fn tests_of(package: &[&str]) -> Result<BTreeSet<String>> {
    let mut cargo = task_on("7.2")?;
    cargo.arg("--dir").arg(paths::repository());
    cargo
        .args([env!("CARGO"), "test", "--test=machine"])
        .args(package);
    cargo.arg("--target-dir").arg(build_dir::current());
    let list = cargo.args(["--", "--list"]).succeeds()?.stdout;
    let names = list.lines().filter_map(|line| line.strip_suffix(": test"));
    Ok(names.map(str::to_owned).collect())
}

/// Those of `tests` that have that outcome in the test program's own output.
fn ended_in(outcome: &str, tests: &BTreeSet<String>, output: &Output) -> BTreeSet<String> {
    let has_it = |name: &&String| {
        let start = ["test", name, "...", outcome];
        (output.stdout.lines()).any(|line| line.split_whitespace().take(4).eq(start))
    };
    tests.iter().filter(has_it).cloned().collect()
}

/// The tests that the summary names with that outcome.
fn named_as(outcome: &str, summary: &Output) -> BTreeSet<String> {
    let start = format!("  {outcome}: ");
    let lines = summary.stdout.lines();
    lines
        .filter_map(|line| Some(line.strip_prefix(&start)?.to_owned()))
        .collect()
}

/// One test, since the three runs share a build.
fn the_summary_tells_what_passed_failed_and_could_not_run() -> Result<()> {
    let version = downloads::fetch("7.2")?.version()?;
    let summary = summary_of(hardware_with("GPU_MODEL_DEVICES=gfx908")?)?;
    let hip = tests_of(&["--package=rocm-hip-sys"])?;
    let libraries = tests_of(&["--package=rocm-libs-sys", "--all-features"])?;
    let safe_layer = tests_of(&["--package=rocm-hip"])?;
    let ignored = named_as("ignored", &summary);
    ensure!(&ignored - &safe_layer == libraries, "{summary}");
    let safe_ignored = ignored.len() - libraries.len();
    let needs_only_a_gpu =
        |name: &String| name.starts_with("cache::") || name.starts_with("graphs::");
    ensure!(!ignored.iter().any(needs_only_a_gpu), "{summary}");
    for line in [
        &format!("\nHIP {version}."),
        "\ndevice 0: Software GPU (gfx908)",
        &format!(
            "\nHIP's tests: ok. {} passed, 0 failed, 0 ignored\n",
            hip.len()
        ),
        &format!(
            "\nlibraries' tests: ok. 0 passed, 0 failed, {} ignored\n",
            libraries.len()
        ),
        &format!(
            "\nrocm-hip's tests: ok. {} passed, 0 failed, {safe_ignored} ignored\n",
            safe_layer.len() - safe_ignored
        ),
        "\n  ignored: hipblas::sgemm\n",
        "\nsaxpy: ok. ",
        "\nkernels: ",
        "\nsmollm: not run; `cargo xtask hardware --model`",
        "\ngemm: not run, because this machine lacks a library\n",
    ] {
        summary.says(line)?;
    }
    summary.never_says("FAILED")?.exits_with(0)?;

    // hiprtc appends this to every compilation, so each kernel's source has an error.
    let broken = hardware_with("HIPRTC_COMPILE_OPTIONS_APPEND=-DthreadIdx=0")?;
    let (passed, failed) = (
        ended_in("ok", &hip, &broken),
        ended_in("FAILED", &hip, &broken),
    );
    ensure!(!passed.is_empty() && !failed.is_empty(), "{broken}");
    let summary = summary_of(broken)?;
    ensure!(
        &named_as("FAILED", &summary) - &safe_layer == failed,
        "{summary}"
    );
    let (passed, failed) = (passed.len(), failed.len());
    summary
        .says(&format!(
            "\nHIP's tests: FAILED. {passed} passed, {failed} failed, 0 ignored\n"
        ))?
        .says("\nsaxpy: FAILED, exit status: 1\n  Error: ")?
        .exits_with(1)?;

    hardware_with("ROCR_VISIBLE_DEVICES=-1")?
        .says("no GPU\nhip-doctor says why")?
        .exits_with(1)
        .map(drop)
}
