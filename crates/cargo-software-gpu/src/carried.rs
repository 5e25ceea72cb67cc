//! Puts the libraries that lie inside the program where the dynamic loader can open them.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;

/// Returns the path of a file below `scratch` with that name and content. Each content has its own
/// folder, so that a newer program never replaces a library under a running command.
pub fn write(scratch: &Path, name: &str, content: &[u8]) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(content);
    let dir = scratch.join(format!("preload/{:016x}", hasher.finish()));
    let (path, draft) = (dir.join(name), dir.join("draft"));
    let _turn = files::lock(&dir.join(".lock"))?;
    if !path.exists() {
        fs::write(&draft, content).with_context(|| format!("cannot write {draft:?}"))?;
        fs::rename(draft, &path)?;
    }
    Ok(path)
}
