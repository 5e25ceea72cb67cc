//! Runs bindgen on the downloaded libclang, from any thread.

use std::env;
use std::path::PathBuf;

use anyhow::{anyhow, Result};
use testbed::downloads;
use testbed::paths;
use testbed::skip::{require_tool, Skip};

use crate::generate::api::Api;
use crate::generate::libclang::{self, VARIABLE};
use crate::generate::{self, Subject};

/// Any host generates for this target; the proof checks the result for the others.
const TARGET: &str = "x86_64-unknown-linux-gnu";

/// Points `LIBCLANG_PATH` at the download, if this machine can fetch it and the variable is unset.
///
/// The variable is the only way to give clang-sys a folder. Call this before the program starts a thread.
pub fn prefer_the_download() {
    let is_available = cfg!(all(target_os = "linux", target_arch = "x86_64"))
        && (downloaded_dir().exists() || require_tool("micromamba").is_ok());
    if is_available && env::var_os(VARIABLE).unwrap_or_default().is_empty() {
        env::set_var(VARIABLE, downloaded_dir());
    }
}

pub fn bindgen(subject: &Subject, include_dirs: &[PathBuf]) -> Result<Api> {
    if env::var_os(VARIABLE).is_some_and(|dir| dir == downloaded_dir()) {
        downloads::fetch(downloads::COMPILER)?;
    }
    libclang::load().map_err(Skip::lacking)?;
    let scratch = tempfile::tempdir()?;
    generate::generate(subject, include_dirs, TARGET, scratch.path())
        .map_err(|error| anyhow!(error))
}

fn downloaded_dir() -> PathBuf {
    paths::downloads()
        .join(downloads::COMPILER)
        .join("prefix/lib")
}

/// The folder of the downloaded libclang; `None` leaves the search to the machine's.
pub fn dir() -> Result<Option<PathBuf>> {
    match downloads::fetch(downloads::COMPILER) {
        Ok(compiler) => Ok(Some(compiler.prefix.join("lib"))),
        Err(error) if error.is::<Skip>() => Ok(None),
        Err(error) => Err(error),
    }
}
