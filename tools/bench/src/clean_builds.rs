//! The CPU time of each crate's clean debug build, beside a peer's.

use std::fs;

use anyhow::{Context, Result};
use testbed::package::{self, libraries_dependency, Package};
use testbed::paths;
use testbed::process::Run;

const CUDARC: &str = r#"cudarc = { version = "0.19", default-features = false, features = ["std", "cublas", "dynamic-loading", "cuda-12080"] }"#;
const ROUNDS: usize = 5;

pub fn print_table(peer_version: &str) -> Result<()> {
    let path = paths::repository().join("crates/rocm-hip");
    let safe_layer = |with_half| {
        format!("rocm-hip = {{ path = {path:?}, default-features = {with_half}, features = [\"blas\"] }}")
    };
    let [hip, peer, hipblas, without_half, with_half, cudarc, cudarc_with_half] = least_seconds([
        package::dependency(&[]),
        format!("cubecl-hip-sys = \"={peer_version}\""),
        libraries_dependency(&["hipblas"]),
        safe_layer(false),
        safe_layer(true),
        CUDARC.to_owned(),
        CUDARC.replace("\"std\"", "\"std\", \"f16\""),
    ])?;

    println!("\n| Clean debug build | CPU time | Beside |\n|---|---|---|");
    let row = |label: &str, ours: f64, other_label: &str, other: f64| {
        let ratio = ours / other;
        println!("| {label} | {ours:.1} s ({ratio:.2} ×) | {other_label}: {other:.1} s |");
    };
    let cublas = "cudarc 0.19 with `cublas`";
    row("rocm-hip-sys", hip, "cubecl-hip-sys", peer);
    row("rocm-libs-sys with `hipblas`", hipblas, cublas, cudarc);
    row("rocm-hip with `blas`", with_half, cublas, cudarc);
    row("The same", with_half, "with `f16` too", cudarc_with_half);
    row("The same without `half`", without_half, cublas, cudarc);
    Ok(())
}

/// The builds take turns, so that a busy moment hits them all alike. It can only add time.
fn least_seconds<const N: usize>(dependencies: [String; N]) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (least, dependency) in least.iter_mut().zip(&dependencies) {
            *least = least.min(clean_build(dependency)?);
        }
    }
    Ok(least)
}

fn clean_build(dependency: &str) -> Result<f64> {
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
    cargo.succeeds()?;
    Ok(children_cpu_time()? - before)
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
