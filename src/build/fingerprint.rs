//! Numbers that change whenever a file does.

use std::collections::hash_map::DefaultHasher;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A larger file, such as a compiler, counts by its [`stamp`]. A build script hashes slowly.
const MAX_HASHED_BYTES: u64 = 4 << 20;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Changes when `file` is written or replaced, even with the same content.
pub fn stamp(file: &Path) -> Option<u64> {
    fs::metadata(file).ok().as_ref().map(stamp_of)
}

fn stamp_of(file: &Metadata) -> u64 {
    // No program can set these back, as `cp -p` does the time of modification.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = file.created().ok();
    hash((file.len(), file.modified().ok(), identity))
}

#[derive(Clone, Copy, PartialEq)]
struct State {
    stamp: u64,
    content: u64,
}

impl State {
    fn of(file: &Path) -> Option<Self> {
        let metadata = fs::metadata(file).ok()?;
        let stamp = stamp_of(&metadata);
        let content = match metadata.len() {
            _ if !metadata.is_file() => 0,
            ..=MAX_HASHED_BYTES => hash(fs::read(file).ok()?),
            _ => stamp,
        };
        Some(Self { stamp, content })
    }
}

/// Each file as it was when this build first looked at it.
#[derive(Default)]
pub struct Snapshot(Mutex<HashMap<OsString, Option<State>>>);

impl Snapshot {
    /// The fingerprint of the content of `file`, or `None` if it cannot be read.
    pub fn of(&self, file: &Path) -> Option<u64> {
        let mut states = self.states();
        let state = states.entry(file.into()).or_insert_with(|| State::of(file));
        state.map(|state| state.content)
    }

    /// The files that were written since, even if they have their old content again.
    pub fn changed(&self) -> Vec<PathBuf> {
        let states = self.states();
        let changed = (states.iter()).filter(|(file, state)| State::of(file.as_ref()) != **state);
        changed.map(|(file, _)| file.into()).collect()
    }

    fn states(&self) -> MutexGuard<'_, HashMap<OsString, Option<State>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
