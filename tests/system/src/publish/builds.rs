//! Every way of building that a user may choose.

use anyhow::{ensure, Result};
use testbed::clean_env::cargo_in;
use testbed::downloads;
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;

use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![
        the_default_builds_need_only_libloading,
        the_features_build_in_combination,
        it_builds_for_targets_without_rocm,
        unit_tests_pass_with_hip_5_bindings,
    ]
}

fn the_default_builds_need_only_libloading() -> Result<()> {
    let package = Package::with_features(&[])?;
    let libraries = paths::repository().join("crates/rocm-libs-sys");
    package.add_dependency(&format!(
        "rocm-libs-sys = {{ path = {libraries:?}, features = [\"hipblas\"] }}"
    ))?;
    package.write("src/lib.rs", "")?;
    let tree = package
        .cargo("tree")
        .args(["--prefix", "none"])
        .succeeds()?
        .stdout;
    let crates: Vec<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    ensure!(
        crates
            == [
                "dependent",
                "rocm-hip-sys",
                "libloading",
                "cfg-if",
                "rocm-libs-sys",
                "rocm-hip-sys"
            ],
        tree
    );
    Ok(())
}

/// `build` implies `code-object`. The suite `features` builds `link` and
/// `bindgen` alone, and `cargo xtask lint` builds those two together and all features at once.
fn the_features_build_in_combination() -> Result<()> {
    for features in [
        "code-object,hip-6-4",
        "code-object,link",
        "build",
        "build,link",
        "build,bindgen",
        "build,hip-7-15",
    ] {
        let mut cargo = cargo_in(paths::repository());
        cargo.args(["check", "--features", features]);
        let output = cargo.env("DOCS_RS", "1").succeeds()?;
        output.never_says("warning")?;
    }
    Ok(())
}

fn it_builds_for_targets_without_rocm() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_program("examples/saxpy.rs")?;
    package.write(
        "build.rs",
        "fn main() { assert_eq!(std::env::var_os(\"DEP_ROCM_HIP_PREFIX\"), None); }",
    )?;
    let mut cargo = package.cargo_for(
        "check",
        &["aarch64-apple-darwin", "x86_64-unknown-linux-musl"],
    )?;
    let output = cargo
        .env("ROCM_PATH", downloads::fetch("5.7")?.prefix)
        .succeeds()?;
    output
        .says("describes the host, not the target")?
        .never_says("-->")
        .map(drop)
}

fn unit_tests_pass_with_hip_5_bindings() -> Result<()> {
    cargo_in(paths::repository())
        .env("ROCM_HIP_SYS_VERSION", "5.2")
        .args(["test", "--lib"])
        .succeeds()?
        .says("the_form_is_that_of_the_compiled_bindings ... ok")?
        .says("the_layout_is_that_of_the_compiled_bindings ... ok")?;
    Ok(())
}
