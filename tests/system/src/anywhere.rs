//! One binary on every runtime: what is safe works, and the rest is refused.

use std::sync::Arc;

use anyhow::Result;

use super::launch::{self, Programs};
use crate::harness::{shared, tests, Test};
use crate::support::probe::{require_no_rocm, Probe};
use testbed::clean_env::without_rocm;
use testbed::downloads::{self, RUNTIMES};
use testbed::process::Run;
use testbed::skip::Skip;

pub fn tests() -> Vec<Test> {
    tests![
        built_with_no_rocm,
        built_for_5_7,
        hip_7_bindings_on_hip_5,
        hip_5_bindings_on_hip_7,
        an_integrated_gpu_does_not_hide_the_discrete_one,
    ]
}

/// A release that is gone does not keep the others from running, and is still reported.
fn work_on_every_runtime(programs: &Programs) -> Result<()> {
    let mut outcome = Ok(());
    for name in RUNTIMES {
        match downloads::fetch(name) {
            Ok(release) => programs.work_on(&release)?,
            Err(error)
                if error
                    .downcast_ref::<Skip>()
                    .is_some_and(|skip| skip.unavoidable) =>
            {
                outcome = outcome.and(Err(error))
            }
            Err(error) if error.is::<Skip>() => outcome = Err(error),
            Err(error) => return Err(error),
        }
    }
    outcome
}

fn programs_without_rocm() -> Result<Arc<Programs>> {
    require_no_rocm()?;
    shared(|| {
        let package = launch::package(&[])?;
        package.cargo("build").succeeds()?;
        Programs::of(package)
    })
}

fn built_with_no_rocm() -> Result<()> {
    let programs = programs_without_rocm()?;
    without_rocm(&programs.cpu_fallback)
        .succeeds()?
        .says("on the CPU: [0, 1, 4, 9, 16, 25, 36, 49]")?;
    without_rocm(&programs.machine)
        .succeeds()?
        .says("0 passed; 0 failed; 14 ignored")?;
    work_on_every_runtime(&programs)
}

fn built_for_5_7() -> Result<()> {
    work_on_every_runtime(&Programs::built_against(&downloads::fetch("5.7")?.prefix)?)
}

fn hip_7_bindings_on_hip_5() -> Result<()> {
    let (probe, release) = (Probe::without_rocm()?, downloads::fetch("5.7")?);
    let step = |step| release.on_software_gpu(&probe.path)?.arg(step).succeeds();
    step("call=hipPointerGetAttributes")?
        .says("call: error: hipErrorNotSupported (801)")?
        .says("hipPointerGetAttributes was compiled for HIP 7.")?
        .says("not safe to call in the loaded HIP 5.7")?;
    step("call=hipGetDeviceProperties")?.says("hipErrorSharedObjectSymbolNotFound (302)")?;
    step("usable=hipGetDeviceProperties")?.says("has no function hipGetDevicePropertiesR0600")?;
    step("usable=hipPointerGetAttribute")?.says("hipMemoryTypeArray went from 2 to 10")?;
    step("usable=hipMemcpy3D")?.says("usable: yes")?;
    Ok(())
}

fn hip_5_bindings_on_hip_7() -> Result<()> {
    let probe = Probe::build(&[], |cargo| cargo.env("ROCM_HIP_SYS_VERSION", "5.7"))?;
    let (old, new) = (downloads::fetch("5.7")?, downloads::fetch("7.2")?);
    let steps = [
        "bindings",
        "call=hipGetDeviceProperties",
        "call=hipPointerGetAttributes",
    ];
    // The plain symbol still fills the old struct.
    let start = "bindings: 5.7\ncall: gfx908:sramecc+:xnack-\ncall: ";
    old.on_software_gpu(&probe.path)?
        .args(steps)
        .succeeds()?
        .says(&format!("{start}success"))?;
    new.on_software_gpu(&probe.path)?
        .args(steps)
        .succeeds()?
        .says(&format!("{start}error: hipErrorNotSupported"))?;
    Ok(())
}

fn an_integrated_gpu_does_not_hide_the_discrete_one() -> Result<()> {
    let (programs, release) = (programs_without_rocm()?, downloads::fetch("6.3")?);
    let run = |program| {
        release
            .on_software_gpu(program)?
            .env("GPU_MODEL_DEVICES", "gfx90c,gfx908")
            .succeeds()
    };
    run(&programs.devices)?
        .says("gfx90c, 4096 MiB, integrated\ndevice 1")?
        .says("gfx908, 4096 MiB, discrete")?;
    run(&programs.saxpy)?
        .says(", gfx908, ")?
        .says(launch::SAXPY_IS_RIGHT)?;
    run(&programs.machine)?.says("13 passed; 0 failed")?;
    Ok(())
}
