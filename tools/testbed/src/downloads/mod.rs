//! Real HIP releases and tools, unpacked on demand with no root and nothing installed.

mod apt;
mod catalog;
mod conda;
pub mod software_gpu;
mod wheel;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use crate::skip::Skip;
use crate::version::Version;
use crate::{files, paths};

pub use catalog::{Origin, COMPILER, RUNTIMES};

const DEBIAN_LIBRARIES: &str = "lib/x86_64-linux-gnu";

pub struct Release {
    /// What `ROCM_PATH` should name.
    pub prefix: PathBuf,
}

/// Returns the download that the catalog calls `name`, which the first call unpacks.
pub fn fetch(name: &str) -> Result<Release> {
    fetch_from(name, catalog::origin(name)?)
}

/// Like [`fetch`], for a download that one tool or test alone needs.
pub fn fetch_from(name: &str, origin: Origin) -> Result<Release> {
    let prefix = unpack_once(name, |dir| match origin {
        Origin::Debian { suites, packages } => apt::unpack_with_dependencies(dir, suites, packages),
        Origin::DebianAlone { suites, packages } => apt::unpack_alone(dir, suites, packages),
        Origin::Conda(packages) => conda::create(dir, packages),
        Origin::Wheel {
            requirement,
            folder,
            part,
        } => wheel::unpack(dir, requirement, folder, part),
    })?;
    Ok(Release { prefix })
}

/// Returns the prefix of a tool from conda-forge, such as `rust=1.71.1`.
pub fn fetch_conda_tool(package: &str) -> Result<PathBuf> {
    unpack_once(&package.replace('=', "-"), |dir| {
        conda::create(dir, &[package])
    })
}

/// Calls `unpack`, unless an earlier run did. It must make `prefix` in the folder that it is given.
fn unpack_once(name: &str, unpack: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    static SKIPPED: Mutex<BTreeMap<String, Skip>> = Mutex::new(BTreeMap::new());

    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        return Err(Skip::lacking("the downloads run on x86-64 Linux only"));
    }
    let dir = paths::downloads().join(name);
    let complete = dir.join("complete");
    let prefix = || Ok(dir.join("prefix").canonicalize()?);
    if complete.exists() {
        return prefix();
    }

    let _turn = files::lock(&paths::downloads().join(format!(".{name}.lock")))?;
    let skipped = || SKIPPED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(skip) = skipped().get(name) {
        return Err(skip.clone().into());
    }
    // Another process may have unpacked it while this one waited for the lock.
    if !complete.exists() {
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        fs::create_dir(&dir)?;
        eprintln!(
            "Downloading {name} into {} (nothing is installed)",
            dir.display()
        );
        unpack(&dir).inspect_err(|error| {
            if let Some(skip) = error.downcast_ref::<Skip>() {
                skipped().insert(name.to_owned(), skip.clone());
            }
        })?;
        fs::write(complete, "")?;
    }
    prefix()
}

impl Release {
    pub fn include_dir(&self) -> PathBuf {
        self.prefix.join("include")
    }

    pub fn library_dir(&self) -> PathBuf {
        let debian = self.prefix.join(DEBIAN_LIBRARIES);
        if debian.exists() {
            debian
        } else {
            self.prefix.join("lib")
        }
    }

    pub fn runtime_library(&self) -> Result<PathBuf> {
        Ok(self.library_dir().join("libamdhip64.so").canonicalize()?)
    }

    /// The version that was unpacked, which for a moving suite need not be the download's name.
    pub fn version(&self) -> Result<Version> {
        let library = self.runtime_library()?;
        let (_, numbers) = (library.to_str().and_then(|path| path.rsplit_once(".so.")))
            .context("the runtime's name has no version")?;
        numbers.parse()
    }

    /// A command that starts `program` so that it can load this release, with `ROCM_PATH` set.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // Debian's libraries may need a newer glibc than the machine's, so they run on their own.
        let dirs = [
            self.library_dir(),
            self.prefix.join("..").join(DEBIAN_LIBRARIES),
        ];
        let mut loaders = dirs.iter().map(|dir| dir.join("ld-linux-x86-64.so.2"));
        let mut command = match loaders.find(|loader| loader.exists()) {
            Some(loader) => {
                let mut command = crate::clean_env::without_rocm(loader);
                let search = std::env::join_paths(&dirs).expect("the checkout's path has no colon");
                command.arg("--library-path").arg(search).arg(program);
                command
            }
            None => crate::clean_env::without_rocm(program),
        };
        command.env("ROCM_PATH", &self.prefix);
        // comgr would otherwise fill the home folder with a gigabyte of compiled test kernels.
        command.env("XDG_CACHE_HOME", paths::target().join("cache"));
        command
    }
}
