//! The temporary folder in which hiprtc works.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs, process};

use crate::text::shown;

/// In LLVM's order, which on Linux has more names than `env::temp_dir` reads.
const VARIABLES: &[&str] = if cfg!(windows) {
    &["TMP", "TEMP", "USERPROFILE"]
} else {
    &["TMPDIR", "TMP", "TEMP", "TEMPDIR"]
};

/// A new folder inside hiprtc's temporary folder. It is removed with all that it holds.
pub struct Folder(PathBuf);

impl Folder {
    /// Does what comgr does: it makes a folder, and a file in that. The error says what to change.
    pub fn new() -> Result<Self, String> {
        static MADE: AtomicUsize = AtomicUsize::new(0);

        let (variable, dir) = (VARIABLES.iter())
            .find_map(|&name| Some((name, PathBuf::from(env::var_os(name)?))))
            .unwrap_or_else(|| (VARIABLES[0], env::temp_dir()));
        // Containers that share a temporary folder may have the same process IDs.
        let time = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let (id, number) = (process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let path = dir.join(format!("rocm-hip-sys-{id}-{number}-{}", time.as_nanos()));
        let made = fs::create_dir(&path).and_then(|()| {
            let this = Self(path);
            fs::write(this.path().join("test"), "test").map(|()| this)
        });
        made.map_err(|error| {
            format!(
                "hiprtc cannot write to the temporary folder {}: {error}; \
                 set {variable} to a folder that exists and is writable",
                shown(&dir)
            )
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // There is nobody to tell, and nothing else to try.
        let _ = fs::remove_dir_all(&self.0);
    }
}
