//! The libraries' jobs, and that the fixes for their failures work when they are pasted.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use serde_json::Value;
use testbed::downloads;
use testbed::files::{symlink, write_file};
use testbed::process::Run;
use testbed::skip::require_tool;

use super::{codes, cured, exits, expect, json, on};
use crate::harness::{tests, Test};
use crate::support::rearranged::install_libraries;
use crate::support::{mock, namespace};

const ALL: &str = "7.2-libs";
/// It has only rocBLAS and hipBLAS, so its reports are quick.
const BLAS: &str = "6.4-libs";
const TENSILE_PATH: &str = "ROCBLAS_TENSILE_LIBPATH";

pub fn tests() -> Vec<Test> {
    tests![
        every_job_gives_the_right_values,
        an_apu_that_the_libraries_lack,
        an_apu_beside_a_supported_gpu,
        misplaced_and_incomplete_matrix_kernels,
        a_failing_job_costs_no_other,
        no_cache_and_little_shared_memory,
        a_terminal_shows_progress,
    ]
}

/// The library's result on each GPU, joined by spaces.
fn results(report: &Value, name: &str) -> String {
    let libraries = report["libraries"].as_array().into_iter().flatten();
    let own = libraries.filter(|library| library["name"] == name);
    let devices = own
        .filter_map(|library| library["devices"].as_array())
        .flatten();
    Vec::from_iter(devices.filter_map(|device| device["result"].as_str())).join(" ")
}

fn expect_results(report: &Value, names: &str, expected: &str) -> Result<()> {
    for name in names.split(' ') {
        ensure!(
            results(report, name) == expected,
            "{name} is not {expected:?} in {report:#}"
        );
    }
    Ok(())
}

/// No such interface exists, so RCCL's job passes only because it is confined to loopback.
fn every_job_gives_the_right_values() -> Result<()> {
    let home = tempfile::tempdir()?;
    let log = home.path().join("log");
    write_file(&log, "kept")?;
    let mut command = on(ALL, "gfx908,gfx908")?;
    command
        .env("HOME", home.path())
        .env("NCCL_P2P_DISABLE", "1")
        .env("NCCL_SOCKET_IFNAME", "=absent0");
    command
        .env("ROCBLAS_LAYER", "1")
        .env("ROCBLAS_LOG_TRACE_PATH", &log);
    let report = json(command.arg("--full"))?;
    expect(&report, true, &[])?;
    ensure!(report["library_fails"] == false && fs::read_to_string(log)? == "kept");
    let names = "rocblas hipblas hipblaslt hiprand hipsparse hipsolver hipfft miopen rccl";
    expect_results(&report, names, "ok ok")
}

fn an_apu_that_the_libraries_lack() -> Result<()> {
    exits(&mut on(BLAS, "gfx90c")?, 0)?
        .says("rocblas FAILS on GPU 0")?
        .never_says("blas fits")?
        .says("rocblas GEMM, axpy NO CODE")?
        .says("Ready For kernels, but NOT for every library.")?
        .says("rocBLAS has no kernels for GPU 0 (gfx90c). rocBLAS has them for gfx")?;
    let report = cured(on(ALL, "gfx90c")?, true, &["library_lacks_gpu"])?;
    expect_results(&report, "rocblas hipblas hiprand hipsparse", "ok")?;
    expect_results(&report, "hipsolver hipfft miopen", "checked")?;
    expect_results(&report, "hipblaslt", "no_code")?;
    ensure!(report["library_fails"] == true && codes(&report["notes"]) == ["library_lacks_gpu"]);
    Ok(())
}

fn an_apu_beside_a_supported_gpu() -> Result<()> {
    let second = json(&mut on(BLAS, "gfx908,gfx90c")?)?;
    expect(&second, true, &["library_lacks_gpu"])?;
    expect_results(&second, "rocblas hipblas", "ok no_code")?;
    let problems = ["integrated_first", "library_lacks_gpu"];
    let first = cured(on(BLAS, "gfx90c,gfx908")?, true, &problems)?;
    expect_results(&first, "rocblas hipblas", "ok")
}

fn misplaced_and_incomplete_matrix_kernels() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let all = downloads::fetch(BLAS)?
        .library_dir()
        .join("rocblas/4.4.1/library");
    let doctor = |folder: &Path| -> Result<Command> {
        let mut command = on(BLAS, "gfx908")?;
        command.env(TENSILE_PATH, folder);
        Ok(command)
    };
    let link = |name: &str, is_left_out: fn(&str) -> bool| -> Result<_> {
        let folder = dir.path().join(name);
        fs::create_dir(&folder)?;
        for entry in fs::read_dir(&all)? {
            let entry = entry?;
            if !is_left_out(&entry.file_name().to_string_lossy()) {
                symlink(entry.path(), folder.join(entry.file_name()))?;
            }
        }
        Ok(folder)
    };
    cured(
        doctor(&dir.path().join("gone"))?,
        true,
        &["library_variable_wrong"],
    )?;
    // The job's own product, of floats, would succeed.
    let no_doubles = link("no-doubles", |name| name.contains("Type_DD_"))?;
    cured(doctor(&no_doubles)?, true, &["library_incomplete"])?;
    // Only the job shows this damage, and only an experiment leads to the variable.
    let damaged = link("damaged", |name| name.contains("_lazy_"))?;
    write_file(&damaged.join("TensileLibrary_lazy_gfx908.dat"), "damaged")?;
    exits(&mut doctor(&damaged)?, 0)?
        .says("damaged breaks rocBLAS")?
        .says(
            "[library_variable_wrong] Setting ROCBLAS_TENSILE_LIBPATH breaks rocBLAS and hipBLAS",
        )?;
    Ok(())
}

fn a_failing_job_costs_no_other() -> Result<()> {
    let (dir, release) = (tempfile::tempdir()?, downloads::fetch(ALL)?);
    let lib = dir.path().join("lib");
    let left_out = [
        "librocblas",
        "rocblas",
        "libhipblas",
        "libhips",
        "libhipfft",
        "libMIOpen",
        "librccl",
    ];
    install_libraries(&lib, &release, &left_out)?;
    let options = [mock::SHARED, &["-Wl,-soname,librocblas.so.5"]].concat();
    mock::compile(
        "cc",
        "faulty_blas.c",
        &options,
        &lib.join("librocblas.so.5"),
    )?;
    for (fault, words) in [
        ("crash", "signal 6"),
        ("hang", "no answer"),
        ("", "64 of 64 values are wrong"),
    ] {
        let mut command = testbed::clean_env::without_rocm(lib.join("ld-linux-x86-64.so.2"));
        command
            .arg("--library-path")
            .arg(&lib)
            .arg(super::program()?);
        command
            .env("LD_PRELOAD", downloads::software_gpu::library()?)
            .env("ROCM_PATH", dir.path());
        command.env("PATH", "").env("FAULT", fault);
        let report = json(command.args(["--timeout", if fault == "hang" { "10" } else { "60" }]))?;
        expect(&report, true, &["library_failed"])?;
        let message = report["problems"][0]["message"].as_str();
        ensure!(
            message.context("a finding has a message")?.contains(words),
            "{report:#}"
        );
        expect_results(&report, "rocblas", "failed")?;
        expect_results(&report, "hiprand", "ok")?;
    }
    Ok(())
}

fn no_cache_and_little_shared_memory() -> Result<()> {
    let dir = tempfile::tempdir()?;
    write_file(&dir.path().join("file"), "")?;
    let mut command = on(ALL, "gfx908,gfx908")?;
    command
        .env("HOME", dir.path().join("file/home"))
        .env("TMPDIR", dir.path());
    command.env(
        "PATH",
        require_tool("mktemp")?
            .parent()
            .context("a tool lies in a folder")?,
    );
    let in_docker = namespace::with_mounts("mount -t tmpfs -o size=64m none /dev/shm", &command)?;
    let report = json(&mut { in_docker })?;
    expect(&report, true, &["library_no_cache"])?;
    expect_results(&report, "miopen", "no_cache no_cache")?;
    ensure!(
        codes(&report["notes"]) == ["small_shared_memory"],
        "{report:#}"
    );
    command.env("GPU_MODEL_DEVICES", "gfx908");
    let report = cured(command, true, &["library_no_cache"])?;
    expect_results(&report, "miopen", "checked")
}

/// That a pipe gets none, every JSON report shows.
fn a_terminal_shows_progress() -> Result<()> {
    let doctor = on(BLAS, "gfx908")?;
    let settings = doctor
        .get_envs()
        .filter_map(|(name, value)| Some([name, value?].join("=".as_ref())));
    let words = settings.chain(
        [doctor.get_program()]
            .into_iter()
            .chain(doctor.get_args())
            .map(Into::into),
    );
    let mut script = testbed::clean_env::without_rocm(require_tool("script")?);
    let mut line = "env".to_owned();
    for (index, word) in words.enumerate() {
        script.env(format!("WORD_{index}"), word);
        line += &format!(" \"$WORD_{index}\"");
    }
    let output = script
        .env("SHELL", "/bin/sh")
        .args(["-qec", &line, "/dev/null"])
        .succeeds()?;
    output.says("Trying hipBLAS (1 of 2 done)").map(drop)
}
