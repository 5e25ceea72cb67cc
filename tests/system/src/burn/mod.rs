//! Unmodified burn-rocm through the patch of docs/cubecl.md. Its build is too slow for every run.

use anyhow::Result;
use testbed::downloads;
use testbed::process::Run;

use crate::cubecl::project::Project;
use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    Test::for_each(
        "a_model_trains_as_on_the_cpu",
        ["gfx908", "gfx1100"],
        a_model_trains_as_on_the_cpu,
    )
}

fn a_model_trains_as_on_the_cpu(gpu: &str) -> Result<()> {
    let release = downloads::fetch("7.2")?;
    let project = Project::of_repository("burn", 7)?;
    project.build_and_lint(&release)?;
    let mut run = release.on_software_gpu(project.program("burn-training")?)?;
    let output = run
        .env("GPU_MODEL_DEVICES", gpu)
        .current_dir(project.dir())
        .succeeds()?;
    print!("{}", output.stdout);
    output.says("6 of 6 losses match").map(drop)
}
