//! The language model of examples/smollm. It takes minutes to build and to run, and needs Hugging Face.

use std::process::Command;

use anyhow::Result;
use testbed::clean_env::cargo_in;
use testbed::process::Run;
use testbed::{build_dir, paths};

use crate::harness::{tests, Test};
use crate::software_gpu::{cargo_through, task_on};

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each(
        "agrees_with_candle",
        ["gfx1100", "gfx908"],
        agrees_with_candle,
    );
    tests.extend(tests![answers_a_question, passes_clippy]);
    tests
}

fn cargo_on(gpu: &str, subcommand: &str) -> Result<Command> {
    let mut task = task_on("7.2-libs")?;
    task.args(["--devices", gpu]);
    // For the model and the compiled kernels.
    task.env("XDG_CACHE_HOME", paths::cache());
    let dir = paths::repository().join("examples/smollm");
    Ok(cargo_through(task, &dir, subcommand))
}

fn agrees_with_candle(gpu: &str) -> Result<()> {
    let output = cargo_on(gpu, "test")?
        .args(["--", "--nocapture"])
        .succeeds()?;
    print!("{}", output.stdout);
    output
        .says("the largest error of a logit")?
        .never_says("gpu-model:")
        .map(drop)
}

fn answers_a_question() -> Result<()> {
    let output = cargo_on("gfx908", "run")?
        .args(["--", "--tokens", "7"])
        .succeeds()?;
    print!("{}", output.stdout);
    output.says("Paris")?.says("tokens a second")?;
    output.never_says("gpu-model:").map(drop)
}

fn passes_clippy() -> Result<()> {
    cargo_in(&paths::repository().join("examples/smollm"))
        .env("CARGO_TARGET_DIR", build_dir::current())
        .args(["clippy", "--all-targets", "--", "-D", "warnings"])
        .succeeds()
        .map(drop)
}
