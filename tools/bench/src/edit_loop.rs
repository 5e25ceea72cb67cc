//! The edit loop of a crate with many kernels: `cargo build` after one edit, beside a full build.

use std::time::Instant;

use anyhow::{ensure, Result};
use testbed::downloads;
use testbed::package::{dependency, Package};
use testbed::process::Run;

use crate::measure::median;

const SOURCES: usize = 20;
const ROUNDS: usize = 3;

const OUTPUTS: [(&str, &str); 2] = [
    ("static library", "load_at_run_time(true).compile"),
    ("code object", "code_object"),
];

/// Prints a row of the table for each kind of output.
pub fn rows() -> Result<()> {
    for (label, method) in OUTPUTS {
        let (full, edit) = measure(method)?;
        let ratio = edit / full;
        println!(
            "| One edit among {SOURCES} sources, {label} | {edit:.1} s ({ratio:.2} × the full \
             build's {full:.1} s) | compiles no kernels |"
        );
    }
    Ok(())
}

fn source(number: usize, revision: usize) -> String {
    format!(
        "#include <hip/hip_runtime.h>\n\
         extern \"C\" __global__ void kernel_{number}(const float* x, float* y, int n) {{\n\
             int i = blockIdx.x * blockDim.x + threadIdx.x;\n\
             if (i < n) y[i] = tanhf(x[i]) + {revision};\n\
         }}\n"
    )
}

/// The seconds that `cargo build` takes after an edit to every source, and after an edit to one.
fn measure(method: &str) -> Result<(f64, f64)> {
    let package = Package::with_manifest(&format!(
        "[dependencies]\n{}\n[build-dependencies]\n{}\n",
        dependency(&[]),
        dependency(&["build"])
    ))?;
    package.write("src/lib.rs", "use rocm_hip_sys as _;")?;
    let script = format!(
        "fn main() {{ rocm_hip_sys::build::Build::new()\
         .files((0..{SOURCES}).map(|n| format!(\"{{n}}.hip\"))).{method}(\"kernels\").unwrap(); }}"
    );
    package.write("build.rs", &script)?;
    let mut cargo = package.cargo("build");
    cargo
        .env("ROCM_PATH", downloads::fetch("6.4")?.prefix)
        .env(
            "HIP_CLANG_PATH",
            downloads::fetch(downloads::COMPILER)?.prefix,
        )
        .env("GPU_ARCHS", "gfx1100");

    // The first build also compiles the dependencies and the script.
    (0..SOURCES).try_for_each(|number| package.write(&format!("{number}.hip"), ""))?;
    cargo.succeeds()?;

    let mut revision = 0;
    let mut build_after_editing = |count: usize| {
        revision += 1;
        for number in 0..count {
            package.write(&format!("{number}.hip"), &source(number, revision))?;
        }
        let start = Instant::now();
        let output = cargo.succeeds()?;
        ensure!(output.mentions("Compiling dependent"), "{output}");
        Ok(start.elapsed().as_secs_f64())
    };
    let full = build_after_editing(SOURCES)?;
    let edits = (0..ROUNDS).map(|_| build_after_editing(1));
    Ok((full, median(edits.collect::<Result<_>>()?)))
}
