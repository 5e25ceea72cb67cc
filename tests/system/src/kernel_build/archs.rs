//! Which architectures are chosen.

use std::path::Path;

use anyhow::{ensure, Result};

use super::driver::{kernel, Driver, EMPTY, HOST};
use crate::harness::{tests, Test};
use testbed::downloads::{self, software_gpu};
use testbed::process::Run;
use testbed::skip::Skip;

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
    laptop.env("GPU_ARCHS", "gfx942;native");
    (laptop.succeeds()?).says("archs: [gfx942 gfx90c gfx1031 gfx1030]")?;
    laptop.env("GPU_ARCHS", "\"native\"");
    // Node 0 is the CPU, and there is no node 9.
    laptop
        .env("HSA_OVERRIDE_GFX_VERSION_1", "9.0.0")
        .env("HSA_OVERRIDE_GFX_VERSION_9", "11.0.0");
    laptop
        .succeeds()?
        .says("archs: [gfx90c gfx1031 gfx900 gfx1030]")?;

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
    // All but gfx950 and gfx1153, which clang 19 lacks.
    let own = "archs: [gfx900 gfx906 gfx908 gfx90a gfx90c gfx942 gfx1010 gfx1011 gfx1012 gfx1030 \
               gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201";
    let generic = "gfx10-3-generic gfx11-generic]";
    let members = "gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1103 gfx1152]";
    (command.arg("get_archs").succeeds()?).says(&format!("{own} {generic}"))?;
    // HIP before 6.4 loads no generic target.
    let [mut older, mut portable, mut strict] = [(); 3].map(|()| driver.command());
    older.env("ROCM_PATH", downloads::fetch("6.3")?.prefix);
    portable.arg("load_at_run_time");
    // This clang warns of the code object version that they need.
    strict.arg("flag=-Werror");
    for mut command in [older, portable, strict] {
        (command.arg("get_archs").succeeds()?).says(&format!("{own} {members}"))?;
    }

    driver.write("k.hip", &kernel("k", "7"))?;
    let built = (driver
        .build_script(HOST)
        .args(["file=k.hip", "flag=-nogpuinc"]))
    .args(["code_object=a", "code_object=a"])
    .succeeds()?;
    built.says("default list")?.says("GPU_ARCHS=gfx1100")?;
    ensure!(
        built.stdout.matches("cargo:warning").count() == 1,
        "{built}"
    );
    for release in ["6.4", "7.2"] {
        for gpu in ["gfx90c", "gfx1010", "gfx1032", "gfx1103"] {
            let mut command = downloads::fetch(release)?.on_software_gpu(&driver.program)?;
            command.arg(format!("find={}:k", driver.path("out/a.hsaco").display()));
            (command.env("GPU_MODEL_DEVICES", gpu).succeeds()?).says("found")?;
        }
    }

    command.env("HIP_DEVICE_LIB_PATH", driver.path("old"));
    driver.write("old/ocml.bc", "")?;
    driver.write("old/oclc_isa_version_803.bc", "")?;
    command.fails()?.says("know none of gfx900 ")?;
    driver.write("old/oclc_isa_version_906.bc", "")?;
    command.succeeds()?.says("archs: [gfx906]")?;
    Ok(())
}
