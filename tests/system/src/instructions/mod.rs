//! The software GPU against the host's arithmetic, through the program `instruction-checks`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{ensure, Result};

use crate::harness::{shared, tests, Test};
use testbed::clean_env::cargo_in;
use testbed::downloads;
use testbed::paths;
use testbed::process::Run;
use testbed::skip::Skip;

/// Their compilers are LLVM 19, 21 and 22.
const RELEASES: [&str; 3] = ["6.3", "6.4", "7.2"];
const NEWEST: &str = "7.2";

/// One Instinct and one Radeon.
const USUAL: [&str; 2] = ["gfx908", "gfx1100"];
/// One GPU for each set of instructions, and each width of wave.
const ALL: [&str; 14] = [
    "gfx900",
    "gfx906",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx1012",
    "gfx1030",
    "gfx1030-wave64",
    "gfx1100",
    "gfx1100-wave64",
    "gfx1151",
    "gfx1151-wave64",
    "gfx1201",
    "gfx1201-wave64",
];

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("expressions", USUAL, chosen_instructions);
    tests.extend(Test::for_each("workloads", USUAL, |gpu| {
        RELEASES
            .iter()
            .try_for_each(|release| workloads(release, gpu))
    }));
    tests.extend(Test::for_each(
        "matrix_instructions",
        USUAL,
        matrix_instructions,
    ));
    tests.extend(Test::for_each("driver", USUAL, |gpu| driver(NEWEST, gpu)));
    tests.extend(tests![
        expressions_of_older_compilers,
        unoptimised_expressions,
        wrong_results_are_noticed,
        groups_wait_for_each_other,
        queues_wait_for_each_other,
        devices_reach_each_other,
        a_kernel_prints,
        what_cannot_go_on_stops_by_name,
        the_opcode_tables_are_llvms,
    ]);
    tests
}

/// Every check on every GPU.
pub fn on_every_gpu() -> Vec<Test> {
    let mut tests = Test::for_each("expressions", ALL, |gpu| {
        // LLVM 21 crashes while it compiles them for GFX10.
        let mut releases = RELEASES
            .into_iter()
            .filter(|&release| release != "6.4" || !gpu.starts_with("gfx10"));
        releases.try_for_each(|release| expressions(release, gpu, "-O3"))
    });
    tests.extend(Test::for_each("unoptimised_expressions", ALL, |gpu| {
        expressions(NEWEST, gpu, "-O0")
    }));
    let has_matrices = |gpu: &&str| matrix_count(gpu) > 0;
    tests.extend(Test::for_each(
        "matrix_instructions",
        ALL.into_iter().filter(has_matrices),
        matrix_instructions,
    ));
    let native = ALL.into_iter().filter(|gpu| !gpu.ends_with("wave64"));
    tests.extend(Test::for_each("driver", native, |gpu| {
        RELEASES.iter().try_for_each(|release| driver(release, gpu))
    }));
    // HIP's shuffles do not reach across a wave of 64 on RDNA 2 and 3.
    let native = ALL
        .into_iter()
        .filter(|gpu| !gpu.ends_with("wave64") || gpu.starts_with("gfx12"));
    tests.extend(Test::for_each("workloads", native, |gpu| {
        workloads(NEWEST, gpu)
    }));
    tests
}

fn built(package: &str) -> Result<PathBuf> {
    cargo_in(paths::repository())
        .args(["build", "--package", package])
        .succeeds()?;
    Ok(paths::target().join("debug").join(package))
}

fn checks(release: &str, arguments: &[&str]) -> Result<Command> {
    let program = shared(|| built("instruction-checks"))?;
    let mut command = downloads::fetch(release)?.on_software_gpu(&*program)?;
    command.args(arguments);
    Ok(command)
}

/// `gpu` is an architecture, perhaps followed by `-wave64`.
fn checks_on(release: &str, gpu: &str, arguments: &[&str]) -> Result<Command> {
    let mut command = checks(release, arguments)?;
    let wide = gpu.strip_suffix("-wave64");
    command.args(wide.map(|_| "-mwavefrontsize64"));
    command.env("GPU_MODEL_DEVICES", wide.unwrap_or(gpu));
    Ok(command)
}

fn expressions(release: &str, gpu: &str, level: &str) -> Result<()> {
    checks_on(release, gpu, &["expressions", level])?
        .succeeds()
        .map(drop)
}

/// Also makes sure that the compiler still chooses the instructions that the expressions aim at.
fn chosen_instructions(gpu: &str) -> Result<()> {
    let output = checks_on(NEWEST, gpu, &["expressions", "-O3"])?
        .env("GPU_MODEL_TRACE", "new")
        .succeeds()?;
    let everywhere = "v_div_fmas_f32 v_div_fmas_f64 v_trig_preop_f64 v_exp_f32 v_sin_f32
        v_cmp_class_f64 v_fma_f16 v_pk_fma_f16 v_pk_mul_lo_u16 v_fma_mix_f32 v_fma_mixhi_f16
        v_bcnt_u32_b32 v_cvt_f16_f32 row_shr clamp ds_bpermute_b32 ds_swizzle_b32
        flat_atomic_inc s_swappc_b64";
    let own = match gpu {
        "gfx908" => {
            "v_dot4_i32_i8 src0_sel row_bcast ds_cmpst_rtn_b64 global_atomic_smin
            buffer_load_dword s_bcnt1_i32_b64 s_set_gpr_idx_on"
        }
        _ => {
            "v_dot4_i32_iu8 v_dual_ .h dpp8 row_xmask v_permlanex16_b32 ds_cmpstore_rtn_b64
            global_atomic_min_i32 buffer_load_b32 scratch_store_b32 s_bcnt1_i32_b32 v_movrels_b32"
        }
    };
    let aimed_at = everywhere.split_whitespace().chain(own.split_whitespace());
    let missed: Vec<_> = aimed_at.filter(|name| !output.mentions(name)).collect();
    ensure!(missed.is_empty(), "no expression compiles to {missed:?}");
    Ok(())
}

fn expressions_of_older_compilers() -> Result<()> {
    expressions("6.3", "gfx908", "-O3")?;
    expressions("6.4", "gfx1100", "-O3")
}

fn unoptimised_expressions() -> Result<()> {
    expressions(NEWEST, "gfx908", "-O0")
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

fn workloads(release: &str, gpu: &str) -> Result<()> {
    for level in ["-O3", "-O0"] {
        checks_on(release, gpu, &["workloads", level])?
            .succeeds()?
            .says("softmax: all 5005 values are right")?
            .says("RMSNorm: all 5005 values are right")?
            .says("f16 tiled matmul: all 1073 values are right")?
            .says("shuffle reduction: all 1 values are right")?
            .says("atomic histogram: all 256 values are right")?;
    }
    Ok(())
}

fn matrix_count(gpu: &str) -> usize {
    match gpu {
        "gfx908" => 20,
        "gfx90a" => 27,
        "gfx942" => 46,
        _ if gpu.starts_with("gfx11") => 6,
        _ if gpu.starts_with("gfx12") => 22,
        _ => 0,
    }
}

fn matrix_instructions(gpu: &str) -> Result<()> {
    let count = matrix_count(gpu);
    let output = checks_on(NEWEST, gpu, &["matrix", "-O3"])?.succeeds()?;
    ensure!(
        output.stdout == format!("{count} matrix instructions are right\n"),
        "{output}"
    );
    Ok(())
}

fn the_opcode_tables_are_llvms() -> Result<()> {
    let (release, folder) = (downloads::fetch(NEWEST)?, tempfile::tempdir()?);
    let llvm = release.library_dir().join("libLLVM-22.so");
    if !llvm.exists() {
        return Err(Skip::gone("HIP 7.2 no longer comes with LLVM 22"));
    }
    release
        .command(built("opcode-tables")?)
        .arg(llvm)
        .arg(folder.path())
        .succeeds()?;
    let kept = paths::repository().join("crates/gpu-model/src/isa/disassembler/opcodes");
    for name in ["gfx9.txt", "gfx10.txt", "gfx11.txt", "gfx12.txt"] {
        let is_same = fs::read(kept.join(name))? == fs::read(folder.path().join(name))?;
        ensure!(
            is_same,
            "{name} is out of date: gpu-model's README says how to write it"
        );
    }
    Ok(())
}

fn driver(release: &str, gpu: &str) -> Result<()> {
    checks_on(release, gpu, &["cooperative", "-O3"])?
        .succeeds()?
        .says("all groups met")?;
    checks_on(release, gpu, &["pinning"])?
        .succeeds()?
        .says("the rectangles arrived")?;
    for kind in ["virtual", "managed"] {
        checks_on(release, gpu, &[&format!("{kind}-memory"), "-O3"])?
            .fails()?
            .says(&format!("{kind} memory is right"))?
            .says("GPU page fault")?
            .says("in thread [0, 0, 0] of block [0, 0, 0]")?;
    }
    Ok(())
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
            .says(message)?
            .says(&format!("in kernel `{kernel}`"))?;
    }
    Ok(())
}
