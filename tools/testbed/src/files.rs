//! Writing, copying and locking files, with their folders made as needed.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_dir as symlink;

pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file lies in a folder")?)?;
    Ok(fs::write(path, content)?)
}

pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        fs::create_dir_all(to.parent().context("a file lies in a folder")?)?;
        return fs::copy(from, to)
            .map(drop)
            .with_context(|| format!("cannot copy {from:?}"));
    }
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy_tree(&from.join(&name), &to.join(name))
    })
}

/// Opens a file whose lock keeps other threads and processes out of something.
pub fn lock_file(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().context("a file lies in a folder")?)?;
    File::create(path).with_context(|| format!("cannot create {path:?}"))
}

/// Waits for the lock at `path`, and holds it until the result is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    file.lock()?;
    Ok(file)
}
