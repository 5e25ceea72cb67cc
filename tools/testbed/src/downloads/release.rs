//! A download, and how to start a program on it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use cargo_software_gpu::layout::{self, Glibc};

use super::software_gpu;
use crate::clean_env::without_rocm;
use crate::paths;
use crate::version::Version;

pub struct Release {
    /// What `ROCM_PATH` should name.
    pub prefix: PathBuf,
}

impl Release {
    pub fn include_dir(&self) -> PathBuf {
        self.prefix.join("include")
    }

    pub fn library_dir(&self) -> PathBuf {
        layout::library_dir(&self.prefix)
    }

    pub fn runtime_library(&self) -> Result<PathBuf> {
        layout::runtime_library(&self.prefix)
    }

    /// The version that was unpacked, which for a moving suite need not be the download's name.
    pub fn version(&self) -> Result<Version> {
        layout::runtime_version(&self.prefix)?.parse()
    }

    /// A command that starts `program` so that it can load this release, with `ROCM_PATH` set.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // Debian's libraries may need a newer glibc than the machine's, so they run on their own.
        let mut command = match layout::own_glibc(&self.prefix) {
            Some(Glibc { loader, dirs }) => {
                let mut command = without_rocm(loader);
                let search = std::env::join_paths(dirs).expect("the checkout's path has no colon");
                command.arg("--library-path").arg(search).arg(program);
                command
            }
            None => without_rocm(program),
        };
        command.env("ROCM_PATH", &self.prefix);
        // comgr would otherwise fill the home folder with a gigabyte of compiled test kernels.
        command.env("XDG_CACHE_HOME", paths::cache());
        command
    }

    /// Like [`Release::command`], with one gfx908. `GPU_MODEL_DEVICES` asks for others.
    pub fn on_software_gpu(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = self.command(program);
        command.env("LD_PRELOAD", software_gpu::library()?);
        Ok(command)
    }
}
