//! The checkout's build of the software GPU.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;

use crate::clean_env::cargo_in;
use crate::paths;
use crate::process::Run;

/// The library to preload.
pub fn library() -> Result<PathBuf> {
    static BUILT: OnceLock<()> = OnceLock::new();
    if BUILT.get().is_none() {
        cargo_in(paths::repository())
            .args(["build", "--package", "gpu-model"])
            .succeeds()?;
        BUILT.get_or_init(|| ());
    }
    Ok(paths::target().join("debug/libgpu_model.so"))
}
