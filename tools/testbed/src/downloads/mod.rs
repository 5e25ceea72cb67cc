//! Real HIP releases and tools, unpacked on demand with no root and nothing installed.

mod catalog;
mod release;
pub mod software_gpu;
mod wheel;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use cargo_software_gpu::downloads::apt::{self, Extent};
use cargo_software_gpu::downloads::{self, conda, unpack_once, Unavailable};
use cargo_software_gpu::gpus;

use crate::paths;
use crate::skip::Skip;

pub use catalog::{Origin, COMPILER, RUNTIMES};
pub use release::Release;

/// Returns the download that the catalog calls `name`, which the first call unpacks. Its libraries
/// have their data for the GPUs of the ordinary tests, since each later addition reads the archives again.
pub fn fetch(name: &str) -> Result<Release> {
    fetch_for(name, &[gpus::DEFAULT, "gfx900", "gfx1100"])
}

/// Like [`fetch`], with the libraries' data for `architectures`.
pub fn fetch_for(name: &str, architectures: &[&str]) -> Result<Release> {
    unpack(name, catalog::origin(name)?, architectures)
}

/// Like [`fetch`], for a download that one tool or test alone needs.
pub fn fetch_from(name: &str, origin: Origin) -> Result<Release> {
    unpack(name, origin, &[])
}

/// Returns the prefix of a tool from conda-forge, such as `rust=1.71.1`.
pub fn fetch_conda_tool(package: &str) -> Result<PathBuf> {
    let name = package.replace('=', "-");
    or_skip(&name, |store| {
        unpack_once(store, &name, |dir| conda::create(store, dir, &[package]))
    })
}

fn unpack(name: &str, origin: Origin, architectures: &[&str]) -> Result<Release> {
    let prefix = or_skip(name, |store| match origin {
        Origin::Published(origin) => downloads::fetch(store, name, origin, architectures),
        Origin::DebianAlone { suites, packages } => unpack_once(store, name, |dir| {
            apt::unpack(store, dir, suites, packages, Extent::Named)
        }),
        Origin::Conda(packages) => {
            unpack_once(store, name, |dir| conda::create(store, dir, packages))
        }
        Origin::Wheel {
            requirement,
            folder,
            part,
        } => unpack_once(store, name, |dir| {
            wheel::unpack(dir, requirement, folder, part)
        }),
    })?;
    Ok(Release { prefix })
}

/// Calls `fetch` with the folder of downloads. What is unavailable becomes a skip, and is not tried
/// again.
fn or_skip(name: &str, fetch: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
    static SKIPPED: Mutex<BTreeMap<String, Skip>> = Mutex::new(BTreeMap::new());

    let skipped = || SKIPPED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(skip) = skipped().get(name) {
        return Err(skip.clone().into());
    }
    fetch(&paths::downloads()).map_err(|error| {
        let error = match error.downcast() {
            Ok(Unavailable::Lacking(reason)) => Skip::lacking(reason),
            Ok(Unavailable::Gone(reason)) => Skip::gone(reason),
            Err(other) => other,
        };
        if let Some(skip) = error.downcast_ref::<Skip>() {
            skipped().insert(name.to_owned(), skip.clone());
        }
        error
    })
}
