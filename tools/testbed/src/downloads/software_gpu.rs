//! Runs programs on a real HIP runtime above the software GPU of `crates/gpu-model`.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::Result;

use super::Release;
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

impl Release {
    /// Like [`Release::command`], with one gfx908. `GPU_MODEL_DEVICES` asks for others.
    pub fn on_software_gpu(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = self.command(program);
        command.env("LD_PRELOAD", library()?);
        Ok(command)
    }
}
