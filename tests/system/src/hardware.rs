//! `cargo xtask hardware`, with the software GPU in the role of the hardware.

use anyhow::{Context, Result};
use testbed::build_dir;
use testbed::downloads;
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
    task.args(["--", "env", &target, variable]);
    task.arg(&*xtask()?).arg("hardware").capture()
}

fn summary_of(mut output: Output) -> Result<Output> {
    let start = output.stdout.find("Summary, to paste");
    let start = start.with_context(|| format!("there is no summary: {output}"))?;
    output.stdout.drain(..start);
    Ok(output)
}

/// One test, since the three runs share a build.
fn the_summary_tells_what_passed_failed_and_could_not_run() -> Result<()> {
    let version = downloads::fetch("7.2")?.version()?;
    let summary = summary_of(hardware_with("GPU_MODEL_DEVICES=gfx908")?)?;
    for line in [
        &format!("\nHIP {version}."),
        "\ndevice 0: Software GPU (gfx908)",
        "\nHIP's tests: ok. 14 passed, 0 failed, 0 ignored\n",
        "\nlibraries' tests: ok. 0 passed, 0 failed, 12 ignored\n",
        "\n  ignored: hipblas::sgemm\n",
        "\nsaxpy: ok. ",
        "\nkernels: ",
        "\ngemm: not run, because this machine lacks a library\n",
    ] {
        summary.says(line)?;
    }
    summary.never_says("FAILED")?.exits_with(0)?;

    // hiprtc appends this to every compilation, so each kernel's source has an error.
    let broken = hardware_with("HIPRTC_COMPILE_OPTIONS_APPEND=-DthreadIdx=0")?;
    summary_of(broken)?
        .says("\nHIP's tests: FAILED. ")?
        .says("\n  FAILED: ")?
        .says("\nsaxpy: FAILED, exit status: 1\n  Error: ")?
        .exits_with(1)?;

    hardware_with("ROCR_VISIBLE_DEVICES=-1")?
        .says("no GPU\nhip-doctor says why")?
        .exits_with(1)
        .map(drop)
}
