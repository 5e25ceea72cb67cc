//! The real libraries on machines that they were not built or set up for.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::files::symlink;
use testbed::process::{Output, Run};

use super::{counts, program};
use crate::harness::{tests, Test};
use crate::support::namespace;

const ALL: &str = "7.2-libs";
const OLDER: &str = "6.4-libs";
const REFUSED: &str = "UnsupportedGpu: ";
const TENSILE_PATH: &str = "ROCBLAS_TENSILE_LIBPATH";

pub fn tests() -> Vec<Test> {
    tests![
        a_gpu_that_the_libraries_lack_gets_errors_and_advice_that_works,
        each_gpu_is_judged_by_itself,
        an_integrated_first_gpu_costs_only_what_hip_drops,
        a_library_that_comes_after_hip_6_4_has_started_is_refused,
        with_no_gpu_nothing_ends_the_process,
        misplaced_matrix_kernels_fail_only_their_products,
        the_check_has_an_off_switch,
        a_program_can_ask_first,
        bare_statuses_get_their_causes,
    ]
}

fn on(release: &str, gpus: &str, name: &str, arguments: &str) -> Result<Command> {
    let mut command = downloads::fetch(release)?.on_software_gpu(program(name)?)?;
    command.args(arguments.split_whitespace());
    command.envs([
        ("GPU_MODEL_DEVICES", gpus),
        ("NCCL_SOCKET_IFNAME", "lo"),
        ("NCCL_IB_DISABLE", "1"),
        ("NCCL_P2P_DISABLE", "1"),
    ]);
    Ok(command)
}

fn steps(release: &str, gpus: &str, steps: &str) -> Result<Command> {
    on(release, gpus, "library_steps", steps)
}

/// Each step's result must begin as its entry of `expected` does.
fn gives(command: &mut Command, expected: &[&str]) -> Result<Output> {
    let output = command.succeeds()?;
    // RCCL prints lines of its own.
    let lines = output
        .stdout
        .lines()
        .filter_map(|line| line.split_once(": "));
    let results =
        Vec::from_iter(lines.filter_map(|(step, result)| (!step.contains(' ')).then_some(result)));
    let agree = results
        .iter()
        .zip(expected)
        .all(|(result, start)| result.starts_with(start));
    ensure!(
        agree && results.len() == expected.len(),
        "expected {expected:?} from {output}"
    );
    Ok(output)
}

/// The assignment to `variable` that an error advises.
fn advised<'a>(output: &'a Output, variable: &str) -> Result<(&'a str, &'a str)> {
    let word = output
        .stdout
        .split(' ')
        .find(|word| word.starts_with(variable) && word.contains('='));
    let word = word.with_context(|| format!("no value for {variable} in {output}"))?;
    word.trim_end_matches([',', '.'])
        .split_once('=')
        .context("it has an equals sign")
}

fn a_gpu_that_the_libraries_lack_gets_errors_and_advice_that_works() -> Result<()> {
    let mut all = steps(
        ALL,
        "gfx90c",
        "initialize host-random gemm scale sparse random root ranks=0",
    )?;
    let output = gives(
        &mut all,
        &[&["done", "6627e8d5"][..], &[REFUSED; 6]].concat(),
    )?;
    for library in ["rocBLAS", "rocSPARSE", "rocRAND", "rocSOLVER", "RCCL"] {
        output.says(&format!(
            "{library} has no code for GPU 0 (gfx90c); it has gfx"
        ))?;
    }
    output.says("rocBLAS has no matrix kernels for GPU 0 (gfx90c); it has gfx")?;
    let (name, value) = advised(&output, "HSA_OVERRIDE_GFX_VERSION")?;
    let mut again = steps(ALL, "gfx90c", "gemm scale sparse random")?;
    gives(again.env(name, value), &["9", "42", "done", "6627e8d5"])?;
    gives(&mut steps(OLDER, "gfx90c", "gemm scale")?, &[REFUSED; 2]).map(drop)
}

fn each_gpu_is_judged_by_itself() -> Result<()> {
    for release in [OLDER, ALL] {
        let mut command = steps(
            release,
            "gfx908,gfx90c",
            "gpu=0 scale gemm gpu=1 scale gemm gpu=0 scale",
        )?;
        let output = gives(
            &mut command,
            &["done", "42", "9", "done", REFUSED, REFUSED, "done", "42"],
        )?;
        let (name, value) = advised(&output, "HSA_OVERRIDE_GFX_VERSION_")?;
        let mut again = steps(release, "gfx908,gfx90c", "scale gpu=1 scale")?;
        gives(again.env(name, value), &["42", "done", "42"])?;
    }
    gives(&mut steps(ALL, "gfx908,gfx90c", "ranks=0,1")?, &[REFUSED]).map(drop)
}

fn an_integrated_first_gpu_costs_only_what_hip_drops() -> Result<()> {
    let command = || steps(ALL, "gfx90c,gfx908", "");
    let output = gives(
        command()?.args(["gpu=1", "gemm", "scale"]),
        &["done", "9", REFUSED],
    )?;
    output
        .says("no code for GPU 0 (gfx90c), so HIP has not loaded it for GPU 1 (gfx908) either")?;
    let (name, value) = advised(&output, "HIP_VISIBLE_DEVICES")?;
    gives(command()?.arg("scale").env(name, value), &["42"]).map(drop)
}

fn a_library_that_comes_after_hip_6_4_has_started_is_refused() -> Result<()> {
    let runtime = downloads::fetch(OLDER)?.runtime_library()?;
    let mut command = steps(OLDER, "gfx908,gfx90c", "")?;
    command
        .arg(format!("start-hip={}", runtime.display()))
        .arg("scale");
    gives(&mut command, &["done", REFUSED])?
        .says("HIP_VISIBLE_DEVICES=0")
        .map(drop)
}

fn with_no_gpu_nothing_ends_the_process() -> Result<()> {
    let mut command = steps(ALL, "gfx908", "initialize fused sparse ask-blas=0 ranks=0")?;
    command.env("HIP_VISIBLE_DEVICES", "-1");
    let output = gives(
        &mut command,
        &["done", REFUSED, "Library", REFUSED, "Library"],
    )?;
    output.says("HIP lists no GPU").map(drop)
}

fn misplaced_matrix_kernels_fail_only_their_products() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let all = downloads::fetch(ALL)?
        .library_dir()
        .join("rocblas/5/library");
    let link = |folder: &Path, is_wanted: fn(&str) -> bool| -> Result<()> {
        fs::create_dir_all(folder)?;
        for entry in fs::read_dir(&all)? {
            let entry = entry?;
            if is_wanted(&entry.file_name().to_string_lossy()) {
                symlink(entry.path(), folder.join(entry.file_name()))?;
            }
        }
        Ok(())
    };
    let [gone, indices, sorted] = ["gone", "indices", "sorted"].map(|name| dir.path().join(name));
    link(&indices, |name| name.contains("_lazy_"))?;
    link(&sorted.join("gfx908"), |name| {
        name.contains("gfx908") || name.ends_with("fallback.dat")
    })?;
    for folder in [&gone, Path::new(""), &indices] {
        let mut command = steps(
            ALL,
            "gfx908",
            &format!("scale gemm unset={TENSILE_PATH} gemm"),
        )?;
        let output = gives(
            command.env(TENSILE_PATH, folder),
            &["42", REFUSED, "done", "9"],
        )?;
        output.says(TENSILE_PATH)?;
    }
    gives(
        steps(ALL, "gfx908", "gemm")?.env(TENSILE_PATH, sorted),
        &["9"],
    )
    .map(drop)
}

/// It also shows that the refusal stands in for the end of the process.
fn the_check_has_an_off_switch() -> Result<()> {
    for (name, arguments) in [("library_steps", "gemm"), ("jobs", "miopen::convolution")] {
        let cache = tempfile::tempdir()?;
        let mut command = on(ALL, "gfx908", name, arguments)?;
        command
            .env(TENSILE_PATH, "/nowhere")
            .env("HOME", cache.path());
        let output = command.capture()?;
        ensure!(
            output.says(TENSILE_PATH)?.status.code().is_some(),
            "a signal ended {output}"
        );
        let output = command.env("ROCM_LIBS_SYS_NO_GPU_CHECK", "1").capture()?;
        ensure!(output.status.code().is_none(), "no signal ended {output}");
    }
    Ok(())
}

fn a_program_can_ask_first() -> Result<()> {
    let mut command = steps(
        ALL,
        "gfx900,gfx90c",
        "ask-blas=0 ask-blas=1 ask-blas=2 ask-blas=-1 ask-fused=0",
    )?;
    gives(&mut command, &["done", REFUSED, REFUSED, REFUSED, REFUSED])?;
    for (gpus, place) in [("gfx908", "gfx908"), ("gfx90c", "the CPU")] {
        let output = on(ALL, gpus, "gpu_or_cpu", "")?.succeeds()?;
        output.says(&format!("338350 on {place}\n"))?;
    }
    let output = without_rocm(program("gpu_or_cpu")?).succeeds()?;
    output.says("338350 on ").map(drop)
}

fn bare_statuses_get_their_causes() -> Result<()> {
    let output = on(ALL, "gfx906", "jobs", "hipblaslt::")?.fails()?;
    output
        .says("hipBLASLt has no matrix kernels for GPU 0 (gfx906)")?
        .says("use hipBLAS")?;

    let dir = tempfile::tempdir()?;
    fs::write(dir.path().join("file"), "")?;
    let mut softmax = on(ALL, "gfx908", "jobs", "miopen::softmax")?;
    let output = softmax.env("HOME", dir.path().join("file/home")).fails()?;
    output.says("Set MIOPEN_CUSTOM_CACHE_DIR and MIOPEN_USER_DB_PATH")?;
    softmax.envs(["MIOPEN_CUSTOM_CACHE_DIR", "MIOPEN_USER_DB_PATH"].map(|name| (name, dir.path())));
    counts(&softmax.succeeds()?, 1, 0)?;

    let ranks = steps(ALL, "gfx908,gfx908", "ranks=0,1")?;
    let output =
        namespace::with_mounts("mount -t tmpfs -o size=64m none /dev/shm", &ranks)?.succeeds()?;
    output
        .says("ncclSystemError (2): /dev/shm has only 64 MiB")
        .map(drop)
}
