//! A static library whose device code calls across its sources.

use std::process::Command;

use anyhow::Result;
use testbed::clean_env::without_rocm;
use testbed::process::Run;

use super::driver::{clang_22, Driver, HOST};
use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    let mut all = tests![a_call_across_sources_says_what_it_needs];
    let drivers = ["old_offload_driver", "new_offload_driver"];
    all.extend(Test::for_each(
        "two_relocatable_libraries",
        drivers,
        two_libraries,
    ));
    all
}

const CALLER: &str = r#"
#include <hip/hip_runtime_api.h>
__device__ int scaled(int x);
static __global__ void put(int* cell) { *cell = scaled(7); }
extern "C" int NAME() {
    int *cell, result;
    if (hipMalloc((void**)&cell, sizeof result)) return -1;
    put<<<1, 1>>>(cell);
    return hipMemcpy(&result, cell, sizeof result, hipMemcpyDeviceToHost) ? -1 : result;
}
"#;

const CALLED: &str = r#"
#include <hip/hip_runtime_api.h>
static __device__ volatile int offset = 100;
__device__ int scaled(int x) { return FACTOR * x + offset; }
"#;

const MAIN: &str = r#"
#include <stdio.h>
int first(void), second(void);
int main(void) { printf("results: %d %d.\n", first(), second()); }
"#;

fn with_sources() -> Result<Driver> {
    let driver = Driver::new()?;
    driver.write("caller.hip", CALLER)?;
    driver.write("called.hip", CALLED)?;
    Ok(driver)
}

fn build(driver: &Driver, target: &str, name: &str, factor: u32) -> Command {
    let mut command = driver.build_script(target);
    command.args(["file=caller.hip", "file=called.hip", "archs=gfx908;gfx1030"]);
    command.args(["flag=-nogpuinc", "define=__HIP_PLATFORM_AMD__"]);
    command.arg(format!("define=NAME={name}"));
    command.arg(format!("define=FACTOR={factor}"));
    command
}

/// Both have the same sources, and each must keep its own `scaled`.
fn two_libraries(offload_driver: &str) -> Result<()> {
    let driver = with_sources()?;
    let (llvm, flag) = match offload_driver {
        "old_offload_driver" => (driver.llvm.clone(), "flag=--no-offload-new-driver"),
        _ => (clang_22()?, "flag=--offload-new-driver"),
    };
    let compile = |name: &str, factor, flags: &[&str]| {
        let mut command = build(&driver, HOST, name, factor);
        command.env("HIP_CLANG_PATH", llvm.join("bin"));
        command.env("AMD_COMGR_CACHE", "0");
        command.args([flag, "flag=-fgpu-rdc"]).args(flags);
        let output = command.arg(format!("compile={name}")).succeeds()?;
        output.never_says("warning").map(drop)
    };
    let run = |gpu: &str, results: &str| -> Result<()> {
        let mut link = without_rocm("cc");
        link.current_dir(driver.path("."));
        link.args(["main.c", "out/libfirst.a", "out/libsecond.a"]);
        // HIP's own needs are met by the glibc that it is run with.
        link.args(["-o", "main", "-Wl,--allow-shlib-undefined"]);
        link.arg(driver.hip.runtime_library()?).succeeds()?;
        let mut main = driver.hip.on_software_gpu(driver.path("main"))?;
        main.envs([("GPU_MODEL_DEVICES", gpu), ("AMD_COMGR_CACHE", "0")])
            .succeeds()?
            .says(results)?;
        Ok(())
    };
    driver.write("main.c", MAIN)?;
    compile("first", 2, &[])?;
    compile("second", 3, &["compress"])?;
    run("gfx908", "results: 114 121.")?;

    driver.write("called.hip", &CALLED.replace("100", "200"))?;
    compile("first", 2, &[])?;
    run("gfx1030", "results: 214 121.")
}

fn a_call_across_sources_says_what_it_needs() -> Result<()> {
    let driver = with_sources()?;
    (build(&driver, HOST, "k", 2).arg("compile=k").fails()?)
        .says("scaled(int)")?
        .says("add the flag -fgpu-rdc")?;
    let mut windows = build(&driver, "x86_64-pc-windows-msvc", "k", 2);
    (windows.args(["flag=-fgpu-rdc", "compile=k"]).fails()?)
        .says("InvalidInput: ")?
        .says("use Build::code_object")?;
    Ok(())
}
