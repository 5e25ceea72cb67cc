//! Packages from conda-forge.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::paths;
use crate::process::Run;
use crate::skip::require_tool;

/// Creates the environment `dir/prefix`.
pub fn create(dir: &Path, packages: &[&str]) -> Result<()> {
    let micromamba = require_tool("micromamba")?;
    // All environments share one package cache.
    let _turn = crate::files::lock(&paths::downloads().join(".mamba.lock"))?;
    Command::new(micromamba)
        // Keeps the package cache out of the home folder.
        .env("MAMBA_ROOT_PREFIX", paths::downloads().join("mamba"))
        .args(["create", "--yes", "--channel", "conda-forge", "--prefix"])
        .arg(dir.join("prefix"))
        .args(packages)
        .succeeds()
        .map(drop)
}
