//! The software GPU beside its first release, and beside native code.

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

pub fn print_table() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_dependency(&format!(
        "libc = \"0.2\"\n{}",
        libraries_dependency(&["rocblas"])
    ))?;
    package.add_program("tests/programs/src/bin/gpu_speed.rs")?;
    package.cargo("build").arg("--release").succeeds()?;
    let program = package.keep("release/gpu_speed")?;
    let (release, released) = (downloads::fetch("7.2-libs")?, released_library()?);

    println!("\n| CPU time of a launch on gfx908 | The software GPU | Commit {RELEASED} | Native code |\n|---|---|---|---|");
    for (work, label) in WORK {
        let mut run = release.on_software_gpu(&program)?;
        let [ours, native] = medians(run.arg(work), 1)?.map(|seconds| 1000.0 * seconds);
        let [old, _] =
            medians(run.env("LD_PRELOAD", &released), 1)?.map(|seconds| 1000.0 * seconds);
        let (of_old, of_native) = (ours / old, ours / native);
        println!("| {label} | {ours:.1} ms ({of_old:.3} × that commit, {of_native:.1} × native) | {old:.0} ms | {native:.1} ms |");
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
