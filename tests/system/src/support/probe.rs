//! `tests/programs/src/bin/probe.rs`, built in a user's package.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;

use crate::harness::shared;
use testbed::clean_env::without_rocm;
use testbed::package::Package;
use testbed::process::Run;
use testbed::skip::Skip;

pub fn package(features: &[&str]) -> Result<Package> {
    let package = Package::with_features(features)?;
    package.add_dependency("libloading = \"0.8\"")?;
    package.add_program("tests/programs/src/bin/probe.rs")?;
    Ok(package)
}

pub struct Probe {
    _package: Package,
    pub path: PathBuf,
}

impl Probe {
    /// Builds it, after `configure` has set Cargo's variables.
    pub fn build(
        features: &[&str],
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        let package = package(features)?;
        configure(&mut package.cargo("build")).succeeds()?;
        let path = package.program("probe")?;
        Ok(Self {
            _package: package,
            path,
        })
    }

    /// The one that is built with no ROCm in sight. Skips on a machine that has one.
    pub fn without_rocm() -> Result<Arc<Self>> {
        let probe = shared(|| Probe::build(&[], |cargo| cargo))?;
        if probe
            .command(&["available"])
            .succeeds()?
            .mentions("available: true")
        {
            return Err(Skip::lacking("this test needs a machine without ROCm"));
        }
        Ok(probe)
    }

    pub fn command(&self, steps: &[&str]) -> Command {
        let mut command = without_rocm(&self.path);
        command.args(steps);
        command
    }
}

/// Skips on a machine with ROCm, where a search never comes up empty.
pub fn require_no_rocm() -> Result<()> {
    Probe::without_rocm().map(drop)
}
