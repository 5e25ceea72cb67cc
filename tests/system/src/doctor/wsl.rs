//! Real releases on a made-up WSL 2.

use anyhow::Result;
use testbed::downloads;
use testbed::process::Output;

use super::{exits, program};
use crate::harness::{tests, Test};
use crate::support::namespace::as_on_wsl;

const DETECTION: &str = "HSA_ENABLE_DXG_DETECTION";

pub fn tests() -> Vec<Test> {
    tests![on_wsl_the_advice_fits_the_release]
}

fn report(release: &str, detection: Option<&str>) -> Result<Output> {
    let mut command = downloads::fetch(release)?.on_software_gpu(program()?)?;
    command
        .env_remove("LD_PRELOAD")
        .envs(detection.map(|value| (DETECTION, value)));
    exits(&mut as_on_wsl(&command)?, 1)
}

fn on_wsl_the_advice_fits_the_release() -> Result<()> {
    report("6.3", None)?
        .says("hsa-runtime-rocr4wsl-amdgpu")?
        .never_says(DETECTION)?;
    report("6.3", Some("1"))?.says("=1 has no effect on this release")?;
    report("7.2", None)?
        .says("Fix Install a current librocdxg (AMD's package rocdxg-roct)")?
        .says(&format!("Only then, turn it on: export {DETECTION}=1"))?;
    report("7.2", Some("1"))?
        .says("Fix Install a current librocdxg")?
        .never_says("unset")?;
    Ok(())
}
