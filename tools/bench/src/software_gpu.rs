//! The software GPU beside its first release and beside native code, and the memory of its checks.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use testbed::clean_env::cargo_in;
use testbed::downloads;
use testbed::package::{libraries_dependency, Package};
use testbed::paths;
use testbed::process::Run;

use crate::measure::medians;

const RELEASED: &str = "a4ea50c";
const WORK: [(&str, &str); 4] = [
    ("naive", "A naive matrix product"),
    ("tiled", "A tiled matrix product"),
    ("transcendental", "Transcendentals and shuffles"),
    ("rocblas", "rocBLAS's SGEMM"),
];
const MEMORY_WORK: [(&str, &str); 3] = [
    ("few-words", "A kernel changes 256 words of a 1 GiB buffer"),
    ("every-word", "A kernel changes every word of it"),
    ("launches", "100,000 launches on one small buffer"),
];

pub fn print_table() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_dependency(&format!(
        "libc = \"0.2\"\n{}",
        libraries_dependency(&["rocblas"])
    ))?;
    package.add_program("tests/programs/src/bin/gpu_speed.rs")?;
    package.add_program("tests/programs/src/bin/check_memory.rs")?;
    package.cargo("build").arg("--release").succeeds()?;
    let program = package.keep("release/gpu_speed")?;
    let (release, released) = (downloads::fetch("7.2-libs")?, released_library()?);

    println!("\n| CPU time of a launch on gfx908 | All checks | No checks | Commit {RELEASED} | Native code |\n|---|---|---|---|---|");
    for (work, label) in WORK {
        let mut run = release.on_software_gpu(&program)?;
        let milliseconds =
            |run: &mut Command| medians(run, 5).map(|all| all.map(|seconds| 1000.0 * seconds));
        let [checked, native] = milliseconds(run.arg(work))?;
        let [plain, _] = milliseconds(run.env("GPU_MODEL_CHECKS", "none"))?;
        let [old, _] = milliseconds(run.env("LD_PRELOAD", &released))?;
        let [checked, plain] =
            [checked, plain].map(|ours| format!("{ours:.1} ms ({:.3} ×)", ours / old));
        println!("| {label} | {checked} | {plain} | {old:.0} ms | {native:.1} ms |");
    }

    let program = package.keep("release/check_memory")?;
    println!("\n| The process's peak memory | All checks | No checks |\n|---|---|---|");
    for (work, label) in MEMORY_WORK {
        let mut run = release.on_software_gpu(&program)?;
        let [checked] = medians(run.arg(work), 1)?;
        let [plain] = medians(run.env("GPU_MODEL_CHECKS", "none"), 1)?;
        println!(
            "| {label} | {checked:.0} MiB ({:+.0}) | {plain:.0} MiB |",
            checked - plain
        );
    }
    Ok(())
}

/// Built as that commit's own tasks build it.
fn released_library() -> Result<PathBuf> {
    let folder = paths::target().join("bench").join(RELEASED);
    let archive = folder.with_extension("tar");
    fs::create_dir_all(&folder)?;
    let run = |program: &str, dir: &Path, arguments: &[&str]| {
        let mut command = Command::new(program);
        command
            .current_dir(dir)
            .args(arguments)
            .arg(&archive)
            .succeeds()
    };
    run(
        "git",
        paths::repository(),
        &["archive", RELEASED, "--output"],
    )?;
    run("tar", &folder, &["-xf"])?;
    cargo_in(&folder)
        .env("CARGO_TARGET_DIR", folder.join("target"))
        .args(["build", "--package", "gpu-model"])
        .succeeds()?;
    Ok(folder.join("target/debug/libgpu_model.so"))
}
