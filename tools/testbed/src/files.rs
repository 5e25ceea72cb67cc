//! Writing, copying and locking files, with their folders made as needed.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub use cargo_software_gpu::files::{lock, lock_file, symlink};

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
