//! Medians of repeated runs, and the CPU time of a build.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use testbed::package::Package;
use testbed::process::Run;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs a program that prints `N` numbers, and returns the median of each.
pub fn medians<const N: usize>(command: &mut Command, runs: usize) -> Result<[f64; N]> {
    let mut columns = [const { Vec::new() }; N];
    for _ in 0..runs {
        for (column, number) in columns
            .iter_mut()
            .zip(command.succeeds()?.stdout.split_whitespace())
        {
            column.push(number.parse()?);
        }
    }
    Ok(columns.map(median))
}

/// The CPU seconds of all the children that this process has waited for.
fn children_cpu_time() -> Result<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = fs::read_to_string("/proc/self/stat")?;
    let (_, fields) = stat
        .rsplit_once(") ")
        .context("/proc/self/stat has an unknown format")?;
    // These are `cutime` and `cstime` in proc(5).
    let user_and_system = fields.split(' ').skip(13).take(2).map(str::parse::<f64>);
    Ok(user_and_system.sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}

/// The CPU seconds and the number of crates that a clean debug build of `dependency` takes.
pub fn clean_build(dependency: &str) -> Result<(f64, usize)> {
    let package = Package::with_manifest(&format!("[dependencies]\n{dependency}\n"))?;
    package.write("src/lib.rs", "")?;
    package.cargo("fetch").succeeds()?;
    let mut cargo = package.cargo("build");
    // Cargo's own defaults for a dependency from a registry.
    cargo
        .env("CARGO_TARGET_DIR", package.dir().join("target"))
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "true");
    let before = children_cpu_time()?;
    let crates = cargo.succeeds()?.stderr.matches("Compiling ").count() - 1;
    Ok((children_cpu_time()? - before, crates))
}
