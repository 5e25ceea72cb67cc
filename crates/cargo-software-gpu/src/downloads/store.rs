//! The folder of downloads, which several runs may use at once and any of them may leave halfway.
//!
//! A download is a folder with `prefix` in it. It counts once it has the file `complete`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::progress;
use super::tool::check_machine;

/// The folder in a download that outlives an interruption, so that the next run can go on from it.
pub const PARTIAL: &str = "partial";

/// Returns the prefix of the download `name`. Unless an earlier run did, it calls `unpack`, which
/// must make `prefix` in the folder that it is given.
pub fn unpack_once(
    downloads: &Path,
    name: &str,
    unpack: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    check_machine()?;
    let dir = downloads.join(name);
    let complete = dir.join("complete");
    if !complete.exists() {
        let _turn = progress::wait_for_turn(&downloads.join(format!(".{name}.lock")))?;
        // Another process may have unpacked it while this one waited.
        if !complete.exists() {
            clear_all_but_partial(&dir).with_context(|| format!("cannot clear {dir:?}"))?;
            let shown = dir.display();
            eprintln!("Downloading {name} into {shown} (nothing is installed)");
            unpack(&dir)?;
            fs::write(complete, "")?;
        }
    }
    let prefix = dir.join("prefix").canonicalize();
    prefix.with_context(|| format!("{dir:?} is damaged; delete it to download it again"))
}

fn clear_all_but_partial(dir: &Path) -> std::io::Result<()> {
    fs::create_dir_all(dir)?;
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            fs::remove_file(entry.path())?;
        } else if entry.file_name() != PARTIAL {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}
