//! The programs of benches/compare.

use std::path::PathBuf;

use anyhow::Result;
use testbed::clean_env::cargo_in;
use testbed::process::Run;
use testbed::{downloads, paths};

/// Those that link to HIP get 6.3.
pub fn build() -> Result<()> {
    cargo_in(&paths::repository().join("benches/compare"))
        .env("CARGO_TARGET_DIR", paths::target().join("bench"))
        .env("ROCM_PATH", downloads::fetch("6.3")?.prefix)
        .args(["build", "--release"])
        .show()
}

pub fn program(name: &str) -> PathBuf {
    paths::target().join("bench/release").join(name)
}
