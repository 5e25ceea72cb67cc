//! Packages from conda-forge.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{progress, tool};

/// Creates the environment `dir/prefix`.
pub fn create(downloads: &Path, dir: &Path, packages: &[&str]) -> Result<()> {
    // All environments share one package cache, which keeps what an interrupted run has finished.
    let root = downloads.join("mamba");
    let _turn = progress::wait_for_turn(&downloads.join(".mamba.lock"))?;
    let mut micromamba = Command::new("micromamba");
    micromamba
        .env("MAMBA_ROOT_PREFIX", &root)
        .args(["create", "--yes", "--channel", "conda-forge", "--prefix"])
        .arg(dir.join("prefix"))
        .args(packages);
    let _spinner = progress::spinner()?;
    tool::run(&mut micromamba).map(drop)
}
