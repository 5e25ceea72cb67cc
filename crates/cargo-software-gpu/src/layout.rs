//! Where a release keeps its files, below the prefix that `ROCM_PATH` names.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const LOADER: &str = "ld-linux-x86-64.so.2";
const DEBIAN_LIBRARIES: &str = "lib/x86_64-linux-gnu";

/// The file of HIP's runtime, with links resolved.
pub fn runtime_library(prefix: &Path) -> Result<PathBuf> {
    let dirs = [DEBIAN_LIBRARIES, "lib64", "lib"].map(|dir| prefix.join(dir));
    let mut entries = dirs.iter().flat_map(fs::read_dir).flatten().flatten();
    let is_runtime = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        name.as_encoded_bytes().starts_with(b"libamdhip64.so")
    };
    let library = entries.find(is_runtime).with_context(|| {
        format!("{prefix:?} has no libamdhip64.so in lib, lib64 or {DEBIAN_LIBRARIES}")
    })?;
    Ok(library.path().canonicalize()?)
}

/// Such as `6.4.43484`. For a moving suite it need not be the download's name.
pub fn runtime_version(prefix: &Path) -> Result<String> {
    let library = runtime_library(prefix)?;
    let (_, numbers) = (library.to_str().and_then(|path| path.rsplit_once(".so.")))
        .context("the runtime's name has no version")?;
    Ok(numbers.to_owned())
}

/// The folder of a download's libraries.
pub fn library_dir(prefix: &Path) -> PathBuf {
    let debian = prefix.join(DEBIAN_LIBRARIES);
    if debian.exists() {
        debian
    } else {
        prefix.join("lib")
    }
}

/// The glibc that a download from Debian brings.
pub struct Glibc {
    pub loader: PathBuf,
    /// They hold the download's other libraries too.
    pub dirs: [PathBuf; 2],
}

/// `None` for conda-forge's libraries, which run on any glibc and find each other.
pub fn own_glibc(prefix: &Path) -> Option<Glibc> {
    // Before Debian 13, glibc lay in /lib and the rest in /usr/lib.
    let dirs = [
        library_dir(prefix),
        prefix.join("..").join(DEBIAN_LIBRARIES),
    ];
    let mut loaders = dirs.iter().map(|dir| dir.join(LOADER));
    let loader = loaders.find(|loader| loader.exists())?;
    Some(Glibc { loader, dirs })
}
