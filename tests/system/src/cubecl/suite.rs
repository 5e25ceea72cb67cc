//! CubeCL's own runtime tests, unmodified, on the real HIP 7.2 and the software GPU.

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{anyhow, ensure, Context, Result};
use serde_json::Value;
use testbed::downloads::{self, Release};
use testbed::process::{Output, Run};

use super::project::Project;

/// Without those that CubeCL marks `#[ignore]`.
const TESTS: usize = 324;

/// How many tests launch a kernel, and how many of those are of matrix products. The others launch
/// none, mostly because they return early on a GPU without some feature.
fn launching(gpu: &str) -> (usize, usize) {
    match gpu {
        "gfx908" => (266, 0),
        _ => (272, 6),
    }
}

const LAUNCH: &str = "hipModuleLaunchKernel: Returned hipSuccess";

pub fn own_suite_passes(gpu: &str) -> Result<()> {
    let (kernels, matrices) = passes(gpu, 1)?;
    let least = launching(gpu);
    ensure!(
        kernels >= least.0 && matrices >= least.1,
        "too few tests launch a kernel: expected {least:?}"
    );
    Ok(())
}

/// The whole suite takes minutes, so only `every_gpu` has it.
pub fn a_sample_of_its_own_suite_passes() -> Result<()> {
    const STEP: usize = 7;
    let (kernels, _) = passes("gfx1100", STEP)?;
    ensure!(kernels > TESTS / STEP / 2, "too few tests launch a kernel");
    Ok(())
}

/// Runs one in every `step` of the tests, and counts them as [`launching`] does.
fn passes(gpu: &str, step: usize) -> Result<(usize, usize)> {
    let release = downloads::fetch("7.2")?;
    let project = Project::of_repository("cubecl/kernel", 7)?;
    let program = build(&project, &release)?;
    let mut list = release.command(&program);
    let all = list.arg("--list").succeeds()?.stdout;
    let ignored = list.arg("--ignored").succeeds()?.stdout;
    let wanted = all
        .lines()
        .filter(|&line| !ignored.lines().any(|other| other == line));
    let names = Vec::from_iter(wanted.filter_map(|line| line.strip_suffix(": test")));
    ensure!(names.len() == TESTS, "expected {TESTS} tests:\n{all}");

    let names = Vec::from_iter(names.into_iter().step_by(step));
    let outputs = run_each(&names, |name| {
        let mut run = release.on_software_gpu(&program)?;
        run.args(["--exact", name, "--nocapture"]);
        run.env("GPU_MODEL_DEVICES", gpu);
        // CubeCL looks for its settings, and may keep caches, around the current folder.
        run.current_dir(project.dir());
        // Has HIP log each call of its API.
        run.envs([("AMD_LOG_LEVEL", "3"), ("AMD_LOG_MASK", "1")]);
        run.capture()
    })?;

    let (mut passed, mut launched, mut failures) = (0, (0, 0), Vec::new());
    for (name, output) in &outputs {
        let has_passed = output.status.success() && output.mentions("ok. 1 passed");
        if !has_passed {
            failures.push(format!("{name}: {output}"));
        }
        passed += usize::from(has_passed);
        if has_passed && output.mentions(LAUNCH) {
            launched.0 += 1;
            launched.1 += usize::from(name.contains("mma"));
        }
    }
    let (count, (kernels, matrices)) = (names.len(), launched);
    println!("CubeCL's suite on {gpu}: {passed} of {count} pass, {kernels} with a kernel launch, {matrices} of those of matrix products");
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(launched)
}

fn build(project: &Project, release: &Release) -> Result<PathBuf> {
    let mut build = project.cargo("build");
    build.args([
        "--test",
        "suite",
        "--message-format=json-render-diagnostics",
    ]);
    let messages = build.env("ROCM_PATH", &release.prefix).succeeds()?.stdout;
    let mut messages = messages.lines().flat_map(serde_json::from_str::<Value>);
    let built = messages.find(|message| message["target"]["name"] == "suite");
    let path = built
        .as_ref()
        .and_then(|built| built["executable"].as_str());
    Ok(Path::new(path.context("Cargo names the test program")?).to_owned())
}

/// A process for each test, since a fault on the GPU ends it, and as many at once as there are cores.
fn run_each<'a>(
    names: &[&'a str],
    run: impl Fn(&str) -> Result<Output> + Sync,
) -> Result<Vec<(&'a str, Output)>> {
    let cores = thread::available_parallelism()?.get();
    let run_share = |core| {
        let share = names.iter().skip(core).step_by(cores);
        share
            .map(|&name| Ok((name, run(name)?)))
            .collect::<Result<Vec<_>>>()
    };
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores).map(|core| scope.spawn(move || run_share(core))));
        let mut outputs = Vec::new();
        for worker in workers {
            outputs.extend(worker.join().map_err(|_| anyhow!("a worker panicked"))??);
        }
        Ok(outputs)
    })
}
