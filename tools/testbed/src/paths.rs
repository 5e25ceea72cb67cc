//! Where the tasks read and write.

use std::env;
use std::path::{Path, PathBuf};

pub fn repository() -> &'static Path {
    let mut above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    above.nth(2).expect("this package lies in tools/")
}

pub fn target() -> PathBuf {
    repository().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Unpacked releases and tools. `XTASK_DOWNLOADS` lets several checkouts share them.
pub fn downloads() -> PathBuf {
    match env::var_os("XTASK_DOWNLOADS") {
        Some(dir) if !dir.is_empty() => repository().join(dir),
        _ => target().join("downloads"),
    }
}

/// Stands in for the user's cache folder.
pub fn cache() -> PathBuf {
    target().join("cache")
}
