//! Locks and links.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_dir as symlink;

/// Opens a file whose lock keeps other threads and processes out of something.
pub fn lock_file(path: &Path) -> Result<File> {
    let dir = path.parent().context("a file lies in a folder")?;
    fs::create_dir_all(dir).with_context(|| format!("cannot create {dir:?}"))?;
    File::create(path).with_context(|| format!("cannot create {path:?}"))
}

/// Waits for the lock at `path`, and holds it until the result is dropped or the process ends.
pub fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    file.lock()?;
    Ok(file)
}
