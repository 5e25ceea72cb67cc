//! `library_probe` and `enumerator_probe` of tests/programs, built in a user's package with every library.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use generator::libraries::catalog;
use testbed::build_dir::with_named;
use testbed::clean_env::without_rocm;
use testbed::package::{libraries_dependency, Package};
use testbed::process::Run;

use crate::harness::shared;

/// The target folders in which the crate is compiled once for all of this suite's tests.
pub const FOR_LINUX: &str = "libraries";
pub const FOR_WINDOWS: &str = "cross";

fn all_features() -> Vec<&'static str> {
    catalog::ALL.iter().map(|library| library.name()).collect()
}

/// `hip_features` are those of rocm-hip-sys.
pub fn package(hip_features: &[&str]) -> Result<Package> {
    let package = Package::with_features(hip_features)?;
    package.add_dependency(&libraries_dependency(&all_features()))?;
    package.add_program("tests/programs/src/bin/library_probe.rs")?;
    Ok(package)
}

pub struct Probe {
    _package: Package,
    pub path: PathBuf,
    pub of_enumerators: PathBuf,
}

/// Built once, with no ROCm.
pub fn built() -> Result<Arc<Probe>> {
    shared(|| {
        with_named(FOR_LINUX, || {
            let package = package(&[])?;
            package.add_program("tests/programs/src/bin/enumerator_probe.rs")?;
            package.cargo("build").succeeds()?.never_says("warning")?;
            Ok(Probe {
                path: package.program("library_probe")?,
                of_enumerators: package.program("enumerator_probe")?,
                _package: package,
            })
        })
    })
}

pub fn command(steps: &[&str]) -> Result<Command> {
    let mut command = without_rocm(&built()?.path);
    command.args(steps);
    Ok(command)
}
