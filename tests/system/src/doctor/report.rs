//! The report, and that its fixes work when they are pasted.

use std::fs;

use anyhow::{ensure, Result};
use testbed::files::{symlink, write_file};

use super::{bare, codes, cured, exits, expect, json, on, same_path, without_any_rocm};
use crate::harness::{tests, Test};
use testbed::downloads::{self, software_gpu};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        no_rocm,
        nix_variables,
        wrong_device_libraries,
        two_gpus,
        hidden_gpus,
        no_permission,
        gpus_that_the_runtime_cannot_use,
        wrong_overrides,
        a_second_installation,
    ];
    tests.extend(Test::for_each("ready", ["5.7", "6.3", "7.2"], ready));
    tests.extend(Test::for_each("dying_hiprtc", ["6.0", "6.1"], dying_hiprtc));
    tests
}

fn no_rocm() -> Result<()> {
    exits(&mut without_any_rocm()?, 1)?
        .says("Not ready")?
        .says("[no_runtime] No HIP runtime was found")?
        .never_says("/opt/rocm/hip")?;
    exits(bare()?.arg("--verbose"), 1)?.says("/opt/rocm/hip (well-known prefix)")?;
    let report = json(&mut bare()?)?;
    ensure!(report
        .get("installation")
        .is_some_and(serde_json::Value::is_null));
    ensure!(report["devices"] == serde_json::json!([]));
    ensure!(codes(&report["problems"])[0] == "no_runtime");
    let output = exits(bare()?.arg("env"), 1)?;
    ensure!(output.says("no usable HIP runtime")?.stdout.is_empty());
    Ok(())
}

fn ready(name: &str) -> Result<()> {
    let release = downloads::fetch(name)?;
    let version = release.version()?;
    exits(&mut on(name, "gfx908")?, 0)?
        .says(&format!("HIP {version}."))?
        .says("GPU 0 Software GPU (gfx908), gfx908, 4096 MiB load ok, compile ok, launch ok, values ok")?
        .says("compute units, warp size 64, PCI 0000:")?
        .says("up to 1024 threads and 64 KiB of shared memory per block")?
        .says("Ready A kernel gave the right values on GPU 0.")?
        .never_says("Problem")?;
    let report = json(&mut on(name, "gfx908")?)?;
    expect(&report, true, &[])?;
    let (hip, gpu) = (&report["installation"], &report["devices"][0]);
    ensure!(same_path(&hip["prefix"], &release.prefix) && hip["source"] == "ROCM_PATH");
    ensure!(gpu["index"] == 0 && gpu["name"] == "Software GPU (gfx908)" && gpu["arch"] == "gfx908");
    ensure!(gpu["warp_size"] == 64 && gpu["max_threads_per_block"] == 1024);
    ensure!(gpu["shared_memory_per_block"] == 65536 && gpu["compute_units"].as_u64() > Some(0));
    ensure!(report["candidates"][0]["verdict"] == "chosen");
    let has_headers = release.include_dir().join("hip").exists();
    ensure!(codes(&report["notes"]).contains(&"no_headers") != has_headers);
    Ok(())
}

fn dying_hiprtc(name: &str) -> Result<()> {
    let ending = if name == "6.0" {
        "signal 6"
    } else {
        "exit status 1"
    };
    exits(&mut on(name, "gfx908")?, 1)?
        .says("gfx908, 4096 MiB load ok, compile FAILED")?
        .says(&format!("ended the process: {ending}"))?
        .says("It said:")?;
    let mut with_another = on(name, "gfx908")?;
    with_another.env("CONDA_PREFIX", downloads::fetch("6.3")?.prefix);
    cured(with_another, false, &["hiprtc_failed"]).map(drop)
}

/// Packages that look like ROCm are named, and only the linker's flags lead to `clr`.
fn nix_variables() -> Result<()> {
    let (store, release) = (tempfile::tempdir()?, downloads::fetch("6.3")?);
    let [common, hsa, clr] = ["a-hip-common-6.3.3", "b-rocm-runtime-6.3.3", "c-clr-6.3.3"]
        .map(|name| store.path().join(name));
    write_file(&common.join("include/hip/hip_runtime_api.h"), "")?;
    write_file(&hsa.join("lib/libhsa-runtime64.so.1"), "")?;
    symlink(&release.prefix, &clr)?;
    let doctor = || -> Result<_> {
        let mut command = on("6.3", "gfx908")?;
        let flags = format!("-L{}/lib", clr.display());
        command
            .env("ROCM_PATH", &hsa)
            .env("HIP_PATH", &common)
            .env("NIX_LDFLAGS", flags);
        Ok(command)
    };
    exits(&mut doctor()?, 0)?
        .says("source NIX_LDFLAGS")?
        .says("rocm-runtime-6.3.3 holds HSA, but no HIP runtime")?
        .says("hip-common-6.3.3 holds HIP's headers, but no HIP runtime")?
        .says("export ROCM_PATH=")?;
    let report = cured(doctor()?, true, &["variable_unusable"; 2])?;
    ensure!(report["installation"]["source"] == "ROCM_PATH");

    without_any_rocm()?;
    let report = json(doctor()?.env_remove("NIX_LDFLAGS"))?;
    expect(
        &report,
        false,
        &["no_runtime", "variable_unusable", "variable_unusable"],
    )
}

fn wrong_device_libraries() -> Result<()> {
    let mut command = on("6.3", "gfx908")?;
    command.env("HIP_DEVICE_LIB_PATH", "/nowhere");
    cured(command, false, &["variable_unusable"]).map(drop)
}

fn two_gpus() -> Result<()> {
    exits(&mut on("7.2", "gfx90c,gfx908")?, 0)?
        .says("GPU 0 Software GPU (gfx90c), gfx90c, 4096 MiB, integrated load ok")?
        .says("GPU 1 Software GPU (gfx908), gfx908, 4096 MiB load ok")?
        .says("right values on GPU 0, GPU 1.")?
        .says("export ROCR_VISIBLE_DEVICES=1")?;
    // HIP 5 does not say which is integrated, and this filter swaps the two.
    let mut swapped = on("5.7", "gfx908,gfx90c")?;
    swapped.env("HIP_VISIBLE_DEVICES", "1,0");
    let report = cured(swapped, true, &["integrated_first"])?;
    ensure!(report["devices"][0]["arch"] == "gfx908" && report["devices"][1].is_null());
    ensure!(codes(&report["notes"]) == ["gpu_hidden"]);
    Ok(())
}

fn hidden_gpus() -> Result<()> {
    for (name, value) in [("HIP_VISIBLE_DEVICES", "1"), ("ROCR_VISIBLE_DEVICES", "")] {
        let mut command = on("6.3", "gfx908")?;
        command.env(name, value);
        cured(command, false, &["gpu_hidden"])?;
    }
    Ok(())
}

fn no_permission() -> Result<()> {
    let report = json(on("6.3", "gfx908")?.env("GPU_MODEL_KFD", "denied"))?;
    expect(&report, false, &["no_permission"])
}

fn gpus_that_the_runtime_cannot_use() -> Result<()> {
    exits(&mut on("5.7", "gfx1201,gfx908,gfx1031")?, 0)?
        .says("right values on GPU 0, GPU 1.")?
        .says("[gpu_not_listed] The driver lists a gfx1201, but")?;
    let dir = tempfile::tempdir()?;
    exits(&mut super::mocked::with_fault(dir.path(), "modules")?, 1)?
        .says("[launch_failed] Running a kernel on GPU 0 (gfx908)")?;
    Ok(())
}

fn wrong_overrides() -> Result<()> {
    for value in ["10.3.0", "gfx908"] {
        let mut command = on("6.3", "gfx908")?;
        command.env("HSA_OVERRIDE_GFX_VERSION", value);
        cured(command, false, &["override_wrong"])?;
    }
    let report = json(on("6.3", "gfx90c")?.env("HSA_OVERRIDE_GFX_VERSION", "9.0.0"))?;
    ensure!(report["devices"][0]["arch"] == "gfx900");
    expect(&report, true, &[])
}

fn a_second_installation() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let (first, second) = (dir.path().join("first"), dir.path().join("second"));
    super::mocked::install(&first)?;
    super::mocked::install(&second)?;
    for prefix in [&first, &second] {
        fs::create_dir(prefix.join("bin"))?;
        fs::copy("/bin/sh", prefix.join("bin/hipcc"))?;
    }
    let mut command = bare()?;
    command
        .env("LD_PRELOAD", software_gpu::library()?)
        .env("ROCM_PATH", &first)
        .env("HIP_PATH", &second)
        .env("PATH", second.join("bin"));
    exits(&mut command, 0)?
        .says("second/bin/hipcc shadows")?
        .says("second (HIP_PATH) holds HIP 6, which is not in use")?;
    cured(command, true, &["variable_conflict", "tool_shadowed"]).map(drop)
}
