//! rocm-libs-sys beside cudarc, and beside rocm-hip-sys alone.

use anyhow::Result;
use testbed::downloads;
use testbed::package::{self, libraries_dependency, Package};
use testbed::process::Run;

use crate::measure::{clean_build, median, medians};

pub const PEER: &str = r#"cudarc = { version = "0.19", default-features = false, features = ["std", "cublas", "dynamic-loading", "cuda-12080"] }"#;

pub fn print_table() -> Result<()> {
    let dependencies = [
        libraries_dependency(&["hipblas"]),
        PEER.to_owned(),
        libraries_dependency(&[]),
        package::dependency(&[]),
    ];
    let mut seconds = [const { Vec::new() }; 4];
    for _ in 0..3 {
        for (seconds, dependency) in seconds.iter_mut().zip(&dependencies) {
            seconds.push(clean_build(dependency)?.0);
        }
    }
    let [hipblas, peer, none, hip] = seconds.map(median);
    let [library_call, hip_call] = calls()?;

    println!("\n| | rocm-libs-sys | Beside |\n|---|---|---|");
    println!(
        "| Clean debug build with `hipblas`, CPU time | {hipblas:.1} s ({:.2} ×) | cudarc 0.19 with `cublas`: {peer:.1} s |",
        hipblas / peer
    );
    println!(
        "| Likewise with no library | {none:.1} s ({:.2} ×) | rocm-hip-sys alone: {hip:.1} s |",
        none / hip
    );
    println!("| A call to hipBLAS | {library_call:.2} × a direct call | a call to HIP: {hip_call:.2} × |");
    Ok(())
}

fn calls() -> Result<[f64; 2]> {
    let package = Package::with_features(&[])?;
    package.add_dependency(&libraries_dependency(&["hipblas"]))?;
    package.add_program("tests/programs/src/bin/library_call.rs")?;
    package.cargo("build").arg("--release").succeeds()?;
    let program = package.keep("release/library_call")?;
    medians(&mut downloads::fetch("6.4-libs")?.command(program), 5)
}
