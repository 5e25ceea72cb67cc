//! The cache's files. They are replaced whole, so no process needs a lock.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use super::witness;

/// Only files that end so are ever removed, since the user may name a folder that has others.
const ENDING: &str = ".rocm-hip-kernels";

pub(super) fn name_for(hash: u64) -> String {
    format!("{hash:016x}{ENDING}")
}

pub(super) fn read(dir: &Path, name: &str) -> Option<Vec<u8>> {
    witness::content(&dir.join(name))
}

/// Puts the entry last in line for removal.
pub(super) fn mark_used(dir: &Path, name: &str) {
    let file = File::options().write(true).open(dir.join(name));
    let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
}

pub(super) fn write(dir: &Path, name: &str, bytes: &[u8], max_bytes: u64) -> io::Result<()> {
    let Some(room) = max_bytes.checked_sub(bytes.len() as u64) else {
        return Ok(());
    };
    let mut builder = DirBuilder::new();
    // An entry holds the source, and its code is run.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)?;
    shrink(dir, name, room)?;

    // What a killed process leaves under this name is removed in its turn, like an entry.
    let draft = dir.join(name_for(RandomState::new().hash_one(name)));
    let outcome = File::create_new(&draft)?.write_all(bytes);
    let outcome = outcome.and_then(|()| fs::rename(&draft, dir.join(name)));
    if outcome.is_err() {
        fs::remove_file(&draft)?;
    }
    outcome
}

/// Removes the entries that were used longest ago, until those other than `replaced` fit in `room`.
fn shrink(dir: &Path, replaced: &str, room: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(dir)?.flatten() {
        let name = entry.file_name();
        let is_other_entry = name.to_string_lossy().ends_with(ENDING) && name != replaced;
        if let (true, Ok(metadata)) = (is_other_entry, entry.metadata()) {
            entries.push((metadata.modified()?, metadata.len(), entry.path()));
        }
    }
    entries.sort();
    let mut total = 0;
    for (_, len, path) in entries.into_iter().rev() {
        total += len;
        if total > room {
            // Another process may have been faster.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
