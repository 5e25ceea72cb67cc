//! The real crate, cross-built for Windows and run under Wine against mock DLLs.

mod doctor;
mod loading;
mod machine;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;
use testbed::skip::require_tool;

use crate::harness::{shared, Test};
use crate::support::probe;

pub fn tests() -> Vec<Test> {
    let mut tests = loading::tests();
    tests.extend(doctor::tests());
    tests
}

/// Built with no HIP for the target, so with the newest bindings.
struct Programs {
    _package: Package,
    probe: PathBuf,
    devices: PathBuf,
    load_code_object: PathBuf,
    doctor: PathBuf,
}

fn programs() -> Result<Arc<Programs>> {
    shared(|| {
        let package = probe::package(&["code-object"])?;
        package.add_program("examples/devices.rs")?;
        package.add_program("examples/load_code_object.rs")?;
        for selection in [&[][..], &crate::doctor::selection()] {
            let mut cargo = package.cargo_for_windows("build")?;
            // This also lints the code that only Windows has, at no cost of another build.
            cargo.env("RUSTC_WRAPPER", require_tool("clippy-driver")?);
            cargo.args(selection).succeeds()?.never_says("warning")?;
        }
        Ok(Programs {
            probe: package.windows_program("probe")?,
            devices: package.windows_program("devices")?,
            load_code_object: package.windows_program("load_code_object")?,
            doctor: package.windows_program("hip-doctor")?,
            _package: package,
        })
    })
}

/// An offload bundle whose table names `arch` and gfx90a. The mock reads no further.
fn bundle_for(arch: &str) -> Result<Vec<u8>> {
    let bundle = fs::read(paths::repository().join("tests/code_object/fixtures/bundle.hsaco"))?;
    Ok(regex::bytes::Regex::new("gfx1030")?
        .replace_all(&bundle, arch.as_bytes())
        .into_owned())
}
