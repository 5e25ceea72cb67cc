//! The temporary folder in which hiprtc works.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs, io, process};

use crate::text::shown;

/// In LLVM's order, which on Linux has more names than `env::temp_dir` reads.
pub const VARIABLES: &[&str] = if cfg!(windows) {
    &["TMP", "TEMP", "USERPROFILE"]
} else {
    &["TMPDIR", "TMP", "TEMP", "TEMPDIR"]
};

/// The folder that hiprtc takes once the variables `unset` are gone, and the variable that names it.
pub fn location(unset: &[&str]) -> (Option<&'static str>, PathBuf) {
    for &name in VARIABLES {
        match env::var_os(name) {
            Some(dir) if !unset.contains(&name) => return (Some(name), dir.into()),
            _ => {}
        }
    }
    let default = if cfg!(windows) {
        env::temp_dir()
    } else {
        "/tmp".into()
    };
    (None, default)
}

/// A new folder inside hiprtc's temporary folder. It is removed with all that it holds.
pub struct Folder(PathBuf);

impl Folder {
    /// The error says what to change.
    pub fn new() -> Result<Self, String> {
        let (variable, dir) = location(&[]);
        Self::inside(&dir).map_err(|error| {
            format!(
                "hiprtc cannot write to the temporary folder {}: {error}; \
                 set {} to a folder that exists and is writable",
                shown(&dir),
                variable.unwrap_or(VARIABLES[0])
            )
        })
    }

    /// Does what comgr does: it makes a folder, and a file in that.
    pub fn inside(dir: &Path) -> io::Result<Self> {
        static MADE: AtomicUsize = AtomicUsize::new(0);

        // Containers that share a temporary folder may have the same process IDs.
        let time = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let (id, number) = (process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let path = dir.join(format!("rocm-hip-sys-{id}-{number}-{}", time.as_nanos()));
        fs::create_dir(&path)?;
        let this = Self(path);
        fs::write(this.path().join("test"), "test")?;
        Ok(this)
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
