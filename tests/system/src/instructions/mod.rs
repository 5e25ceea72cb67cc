//! The software GPU against the host's arithmetic, through the program `instruction-checks`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{ensure, Result};

use crate::harness::{shared, tests, Test};
use testbed::clean_env::cargo_in;
use testbed::downloads;
use testbed::paths;
use testbed::process::Run;

/// Their compilers are LLVM 19, 21 and 22.
const RELEASES: [&str; 3] = ["6.3", "6.4", "7.2"];
const NEWEST: &str = "7.2";

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("expressions", RELEASES, expressions);
    tests.extend(Test::for_each("workloads", RELEASES, workloads));
    tests.extend(tests![
        unoptimised_expressions,
        expressions_on_gfx900,
        wrong_results_are_noticed,
        matrix_instructions,
        groups_wait_for_each_other,
        queues_wait_for_each_other,
        devices_reach_each_other,
        a_kernel_prints,
        what_cannot_go_on_stops_by_name,
    ]);
    tests
}

fn checks(release: &str, arguments: &[&str]) -> Result<Command> {
    let program = shared(|| -> Result<PathBuf> {
        cargo_in(paths::repository())
            .args(["build", "--package", "instruction-checks"])
            .succeeds()?;
        Ok(paths::target().join("debug/instruction-checks"))
    })?;
    let mut command = downloads::fetch(release)?.on_software_gpu(&*program)?;
    command.args(arguments);
    Ok(command)
}

/// Also makes sure that the compiler still chooses the instructions that the expressions aim at.
fn expressions(release: &str) -> Result<()> {
    let output = checks(release, &["expressions", "-O3"])?
        .env("GPU_MODEL_TRACE", "new")
        .succeeds()?;
    let aimed_at = "v_div_fmas_f32 v_div_fmas_f64 v_trig_preop_f64 v_exp_f32 v_sin_f32
        v_cmp_class_f64 v_fma_f16 v_pk_fma_f16 v_pk_mul_lo_u16 v_fma_mix_f32 v_fma_mixhi_f16
        v_dot4_i32_i8 v_bcnt_u32_b32 v_cvt_f16_f32 _sdwa _dpp clamp ds_bpermute_b32 ds_swizzle_b32
        ds_cmpst_rtn_b64 global_atomic_smin flat_atomic_inc buffer_load_dword s_bcnt1_i32_b64
        s_set_gpr_idx_on s_swappc_b64";
    let missed: Vec<_> = aimed_at
        .split_whitespace()
        .filter(|name| !output.mentions(name))
        .collect();
    ensure!(missed.is_empty(), "no expression compiles to {missed:?}");
    Ok(())
}

fn unoptimised_expressions() -> Result<()> {
    checks(NEWEST, &["expressions", "-O0"])?
        .succeeds()
        .map(drop)
}

/// It has no fused mixed precision and no ECC, so the compiler picks other instructions.
fn expressions_on_gfx900() -> Result<()> {
    checks(NEWEST, &["expressions", "-O3"])?
        .env("GPU_MODEL_DEVICES", "gfx900")
        .succeeds()
        .map(drop)
}

fn wrong_results_are_noticed() -> Result<()> {
    checks(
        NEWEST,
        &["expressions", "-O1", "-fgpu-flush-denormals-to-zero"],
    )?
    .fails()?
    .says("`a + b` on f32")?
    .never_says("`a + b` on f64")?;
    Ok(())
}

fn workloads(release: &str) -> Result<()> {
    for level in ["-O3", "-O0"] {
        checks(release, &["workloads", level])?
            .succeeds()?
            .says("softmax: all 5005 values are right")?
            .says("RMSNorm: all 5005 values are right")?
            .says("f16 tiled matmul: all 1073 values are right")?
            .says("shuffle reduction: all 1 values are right")?
            .says("atomic histogram: all 256 values are right")?;
    }
    Ok(())
}

fn matrix_instructions() -> Result<()> {
    checks(NEWEST, &["matrix", "-O3"])?
        .succeeds()?
        .says("20 matrix instructions are right")
        .map(drop)
}

fn groups_wait_for_each_other() -> Result<()> {
    checks(NEWEST, &["groups", "-O3"])?
        .succeeds()?
        .says("4 groups took their turns")
        .map(drop)
}

fn queues_wait_for_each_other() -> Result<()> {
    checks(NEWEST, &["queues", "-O3"])?
        .succeeds()?
        .says("two streams took their turns")
        .map(drop)
}

fn devices_reach_each_other() -> Result<()> {
    checks(NEWEST, &["peers", "-O3"])?
        .env("GPU_MODEL_DEVICES", "gfx908,gfx908")
        .succeeds()?
        .says("two devices took their turns")?;
    Ok(())
}

fn a_kernel_prints() -> Result<()> {
    checks(NEWEST, &["kernel", "print"])?
        .succeeds()?
        .says("work-item 0 reads 1000 and 62.50\n")?
        .says("work-item 1 reads 1000 and 62.50\n")?;
    Ok(())
}

fn what_cannot_go_on_stops_by_name() -> Result<()> {
    for (kernel, devices, message) in [
        ("cube_map", "gfx908", "the instruction `v_cubeid_f32"),
        ("round_upwards", "gfx908", "only rounding to nearest"),
        ("trap", "gfx908", "a kernel executed `s_trap 2`"),
        ("overrun_the_stack", "gfx908", "bytes of scratch memory"),
        // The pointer is to the second device's memory, and peer access is off.
        ("trap", "gfx908,gfx908", "are not mapped to device 0"),
    ] {
        checks(NEWEST, &["kernel", kernel])?
            .env("GPU_MODEL_DEVICES", devices)
            .fails()?
            .says(message)?;
    }
    Ok(())
}
