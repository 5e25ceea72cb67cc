//! The crate cubecl-hip-sys, which ran bindgen on AMD's headers of releases that no registry has.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use testbed::package::Package;
use testbed::process::Run;

const VERSION: &str = "7.14.6085002";

/// The crate's `src` folder, which Cargo downloads.
pub fn source_dir() -> Result<PathBuf> {
    let manifest = format!("[dependencies]\ncubecl-hip-sys = \"={VERSION}\"\n");
    let package = Package::with_manifest(&manifest)?;
    package.write("src/lib.rs", "")?;
    let mut metadata = package.cargo("metadata");
    let metadata = metadata.arg("--format-version=1").succeeds()?.stdout;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let found = packages.find(|package| package["name"] == "cubecl-hip-sys");
    let manifest = found.and_then(|package| package["manifest_path"].as_str());
    Ok(
        Path::new(manifest.context("`cargo metadata` does not list cubecl-hip-sys")?)
            .with_file_name("src"),
    )
}

/// The text of its bindings for the release with this patch number.
pub fn bindings(patch: u32) -> Result<String> {
    let file = source_dir()?.join(format!("bindings/bindings_{patch}.rs"));
    fs::read_to_string(&file).with_context(|| format!("cannot read {file:?}"))
}
