//! The state of a file when a program was compiled.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Witness {
    pub path: PathBuf,
    /// The system has many headers, which only an installation changes, so their stamps will do.
    pub is_by_stamp: bool,
    /// 0 if there is no such file.
    pub state: u64,
}

impl Witness {
    pub fn of(path: PathBuf, is_by_stamp: bool) -> Self {
        let state = state(&path, is_by_stamp);
        Self {
            path,
            is_by_stamp,
            state,
        }
    }

    /// Whether the file is still the same, or still absent.
    pub fn holds(&self) -> bool {
        self.state == state(&self.path, self.is_by_stamp)
    }
}

fn state(path: &Path, is_by_stamp: bool) -> u64 {
    if is_by_stamp {
        stamp(path)
    } else {
        content(path).map_or(0, |bytes| hash(&bytes))
    }
}

/// The bytes of an ordinary file. To open any other kind might block.
pub(super) fn content(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}

/// A hash of the file's size and times.
pub(super) fn stamp(path: &Path) -> u64 {
    let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        return 0;
    };
    let mut hasher = DefaultHasher::new();
    (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
    // Package managers set the time of modification, and Nix to the same for all. None can set this one.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
    }
    hasher.finish()
}

/// Another version of Rust may give other hashes, which only makes entries miss.
pub(super) fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
