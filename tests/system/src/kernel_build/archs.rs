//! Which architectures are chosen.

use std::path::Path;

use anyhow::Result;

use super::driver::{Driver, EMPTY, HOST};
use crate::harness::{tests, Test};
use common::process::Run;
use common::skip::Skip;
use downloads::software_gpu;

pub fn tests() -> Vec<Test> {
    tests![
        code_goes_before_variables_in_their_order,
        every_gpu_of_the_machine_is_built_for,
        the_default_list_is_cut_to_the_compiler,
    ]
}

fn code_goes_before_variables_in_their_order() -> Result<()> {
    let driver = Driver::new()?;
    let variables = [
        ("HCC_AMDGPU_TARGET", "gfx803,gfx900", "gfx803 gfx900"),
        (
            "AMDGPU_TARGETS",
            "GFX90A:xnack+ gfx90a:xnack-",
            "gfx90a:xnack+ gfx90a:xnack-",
        ),
        ("GPU_TARGETS", "\"gfx1100;gfx1100;\"\r\n", "gfx1100"),
        ("GPU_ARCHS", "gfx1999", "gfx1999"),
        ("GPU_ARCHS_x86_64_unknown_linux_gnu", "gfx942", "gfx942"),
    ];
    let mut command = driver.build_script(HOST);
    command
        .args(["archs= ", "get_archs"])
        .env("GPU_ARCHS", " ; ");
    for (name, value, expected) in variables {
        let output = command.env(name, value).succeeds()?;
        output.says(&format!("archs: [{expected}]"))?;
    }
    command.args(["archs=gfx906;gfx908", "archs=gfx908 gfx900", "get_archs"]);
    command.succeeds()?.says("archs: [gfx906 gfx908 gfx900]")?;
    Ok(())
}

fn every_gpu_of_the_machine_is_built_for() -> Result<()> {
    let driver = Driver::new()?;
    let model = software_gpu::library()?;
    let with = |devices: &str| {
        let mut command = driver.build_script(HOST);
        command.env("LD_PRELOAD", &model);
        command.env("GPU_MODEL_DEVICES", devices);
        command
    };
    let mut laptop = with("gfx90c,gfx1031,gfx1031");
    (laptop.arg("get_archs").succeeds()?).says("archs: [gfx90c gfx1031]")?;
    laptop.envs([
        ("GPU_ARCHS", "Native"),
        ("HSA_OVERRIDE_GFX_VERSION", "10.3.0"),
    ]);
    laptop.succeeds()?.says("archs: [gfx90c gfx1031 gfx1030]")?;

    // clang 19 is older than gfx1153.
    let build = |devices| {
        let mut command = with(devices);
        command
            .args(EMPTY)
            .args(["code_object=a", "read=out/a.hsaco"]);
        command
    };
    (build("gfx1153,gfx1100").succeeds()?)
        .says("Bundle: [gfx1100]")?
        .says("cargo:warning=this machine's gfx1153 is left out")?;
    (build("gfx1153").fails()?).says("do not know gfx1153 (from this machine's GPUs)")?;
    Ok(())
}

fn the_default_list_is_cut_to_the_compiler() -> Result<()> {
    if Path::new("/sys/class/kfd").exists() {
        return Err(Skip::lacking("this machine's own GPUs would be chosen"));
    }
    let driver = Driver::new()?;
    let mut command = driver.command();
    // All but gfx950, which clang 19 lacks.
    command.arg("get_archs").succeeds()?.says(
        "archs: [gfx900 gfx906 gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1101 gfx1102 gfx1150 \
         gfx1151 gfx1200 gfx1201]",
    )?;

    command.env("HIP_DEVICE_LIB_PATH", driver.path("old"));
    driver.write("old/ocml.bc", "")?;
    driver.write("old/oclc_isa_version_803.bc", "")?;
    command.fails()?.says("know none of gfx900 ")?;
    driver.write("old/oclc_isa_version_906.bc", "")?;
    command.succeeds()?.says("archs: [gfx906]")?;
    Ok(())
}
