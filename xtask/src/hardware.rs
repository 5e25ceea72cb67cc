//! `cargo xtask hardware`: everything that needs a GPU, on this machine's own ROCm, with a summary
//! to paste into a report.

use std::fs;
use std::process::Command;

use anyhow::{ensure, Result};
use testbed::paths;
use testbed::process::{Output, Run};

/// A label, and Cargo's arguments.
const STEPS: [(&str, &str); 11] = [
    ("HIP's tests", "test --package rocm-hip-sys --test machine"),
    (
        "libraries' tests",
        "test --package rocm-libs-sys --all-features --test machine",
    ),
    ("rocm-hip's tests", "test --package rocm-hip --test machine"),
    ("saxpy", "run --example saxpy"),
    ("pipeline", "run --example pipeline"),
    ("template", "run --example template"),
    ("kernels", "run --manifest-path examples/kernels/Cargo.toml"),
    (
        "gemm",
        "run --package rocm-libs-sys --all-features --example gemm",
    ),
    (
        "inference_layer",
        "run --package rocm-libs-sys --all-features --example inference_layer",
    ),
    (
        "conjugate_gradient",
        "run --package rocm-libs-sys --all-features --example conjugate_gradient",
    ),
    (
        "all_reduce",
        "run --package rocm-libs-sys --all-features --example all_reduce",
    ),
];

/// These download 270 MB and build for minutes, so they run only when asked for.
const MODEL_STEPS: [(&str, &str); 2] = [
    (
        "smollm",
        "run --release --manifest-path examples/smollm/Cargo.toml",
    ),
    (
        "smollm beside the CPU",
        "test --release --manifest-path examples/smollm/Cargo.toml",
    ),
];

/// Words of an example's error, and the part of ROCm whose absence they show.
const NOT_INSTALLED: [(&str, &str); 5] = [
    ("it is not installed with HIP", "a library"),
    ("no HIP compiler", "the HIP compiler"),
    ("(ocml.bc) were not found", "the device libraries"),
    ("has no headers", "HIP's headers"),
    ("hiprtc is not available", "hiprtc"),
];

pub fn run(with_model: bool) -> Result<()> {
    let devices = cargo("run --example devices").succeeds()?.stdout;
    ensure!(devices.contains("device 0"), "{devices}hip-doctor says why");

    let mut summary = format!("{}\n{devices}", system());
    let mut failures = 0;
    let model_steps = MODEL_STEPS.into_iter().filter(|_| with_model);
    for (label, arguments) in STEPS.into_iter().chain(model_steps) {
        println!("Running {label}");
        let output = cargo(arguments).capture()?;
        let (has_failed, result) = result_of(&output);
        if has_failed {
            failures += 1;
            println!("{output}");
        }
        summary += &format!("{label}: {result}\n");
    }
    if !with_model {
        summary += "smollm: not run; `cargo xtask hardware --model` downloads and tests this language model\n";
    }
    print!("\nSummary, to paste into a report:\n\n{summary}");
    ensure!(
        failures == 0,
        "{failures} steps failed; their output is above the summary"
    );
    Ok(())
}

/// With the user's own variables, so that it finds the user's ROCm.
fn cargo(arguments: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(paths::repository())
        .arg("--quiet")
        .args(arguments.split(' '));
    // The default format names each test, and gives the reason of those that are ignored.
    if arguments.starts_with("test") {
        cargo.args(["--", "--format", "pretty"]);
    }
    cargo.envs([("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_IB_DISABLE", "1")]);
    cargo.env("CARGO_TARGET_DIR", paths::target());
    cargo
}

/// Whether a step failed, and its lines for the summary.
fn result_of(output: &Output) -> (bool, String) {
    let lines = || output.stdout.lines();
    if let Some(counts) = lines().find_map(|line| line.strip_prefix("test result: ")) {
        let mut result = Vec::from_iter(counts.split("; ").take(3)).join(", ");
        for (name, outcome) in
            lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "))
        {
            if let Some(word) = ["FAILED", "ignored"]
                .iter()
                .find(|word| outcome.starts_with(**word))
            {
                result += &format!("\n  {word}: {}", name.trim_end());
            }
        }
        return (!output.status.success(), result);
    }
    if output.status.success() {
        return (
            false,
            format!("ok. {}", lines().next_back().unwrap_or_default()),
        );
    }
    let mut absent = NOT_INSTALLED.iter();
    if let Some((_, part)) = absent.find(|(words, _)| output.stderr.contains(words)) {
        return (false, format!("not run, because this machine lacks {part}"));
    }
    let mut errors = output.stderr.lines().map(str::trim);
    let error = errors.find(|line| line.starts_with("Error: "));
    let error = error.map_or(String::new(), |line| format!("\n  {line}"));
    (true, format!("FAILED, {}{error}", output.status))
}

fn system() -> String {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let name = release
        .lines()
        .find_map(|line| line.strip_prefix("PRETTY_NAME="));
    let name = name.unwrap_or(std::env::consts::OS).trim_matches('"');
    let mut git = Command::new("git");
    git.current_dir(paths::repository())
        .args(["describe", "--always", "--dirty"]);
    let commit = git
        .succeeds()
        .map_or("unknown".to_owned(), |output| output.stdout);
    format!("rocm-hip-sys at commit {}, on {name}", commit.trim())
}
