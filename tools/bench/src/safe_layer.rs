//! rocm-hip beside the raw launch and rocmrc, and its kernel cache.

use std::env;
use std::process::Command;

use anyhow::Result;
use testbed::downloads;
use testbed::paths;
use testbed::process::Run;

use crate::measure::{median, medians};
use crate::programs::program;

pub fn print_table() -> Result<()> {
    println!("\n| | rocm-hip | Beside |\n|---|---|---|");
    launches()?;
    second_start()
}

fn launches() -> Result<()> {
    let (release, dir) = (downloads::fetch("6.3")?, tempfile::tempdir()?);
    let no_launch = dir.path().join("libno_launch.so");
    let source = paths::repository().join("benches/compare/no_launch.c");
    Command::new("cc")
        .args(["-O2", "-shared", "-fPIC", "-o"])
        .args([&no_launch, &source])
        .succeeds()?;
    let launch = |count: &str, devices: &str| {
        let mut command = release.on_software_gpu(program("launch"))?;
        command
            .arg(count)
            .env("LD_LIBRARY_PATH", release.library_dir());
        command.envs([("GPU_MODEL_DEVICES", devices), ("GPU_MODEL_CHECKS", "none")]);
        anyhow::Ok(command)
    };

    let [raw] = medians(&mut launch("50", "gfx1100")?, 3)?;
    let preloaded = env::join_paths([no_launch, downloads::software_gpu::library()?])?;
    for (devices, label) in [("gfx1100", "one GPU"), ("gfx1100,gfx1100", "two GPUs")] {
        let mut without_hip = launch("2000", devices)?;
        without_hip.env("LD_PRELOAD", &preloaded);
        let [_, _, peer] = medians(&mut without_hip, 3)?;
        let [_, ours, on_null] = medians(without_hip.arg("null"), 5)?;
        println!("| Host time added to a raw launch ({raw:.0} ns), with {label} | {ours:.0} ns | rocmrc 0.5: {peer:.0} ns, or {on_null:.0} ns on the null stream |");
    }
    Ok(())
}

fn second_start() -> Result<()> {
    let release = downloads::fetch("6.4")?;
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        let cache = tempfile::tempdir()?;
        let mut start = release.on_software_gpu(program("start"))?;
        start.env("ROCM_HIP_CACHE_DIR", cache.path());
        firsts.extend(medians::<1>(&mut start, 1)?);
        seconds.extend(medians::<1>(&mut start, 1)?);
    }
    let (first, second) = (median(firsts), median(seconds));
    println!("| `Gpu::compile` on a second start, HIP 6.4 | {second:.1} ms ({:.3} ×) | the first: {first:.0} ms |", second / first);
    Ok(())
}
