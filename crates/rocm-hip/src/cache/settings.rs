//! Where the cache is, and how large.

use std::env;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const DEFAULT_MEGABYTES: u64 = 1024;

/// Where [`Gpu::compile`](crate::Gpu::compile) keeps what it has compiled.
///
/// By default that is `rocm-hip` in the user's cache folder: `$XDG_CACHE_HOME`, `~/.cache` or
/// `%LOCALAPPDATA%`. [`Gpu::with_cache`](crate::Gpu::with_cache) or these variables change it:
///
/// | Variable | Meaning |
/// |---|---|
/// | `ROCM_HIP_CACHE_DIR` | Another folder. What lies there is run on the GPU, so no stranger may write to it. |
/// | `ROCM_HIP_CACHE_MAX_MB` | The size limit, 1024 by default, past which the entries that were used longest ago go. 0 turns the cache off. |
///
/// An entry is used only if the source, the options, the target, the compiler and its variables are
/// the same, and so is every file that an `#include` could have found. A program is compiled every time
/// if that cannot be told: if it includes a file by a macro, embeds one, uses the time, or has an
/// option that names a file other than a header.
///
/// A damaged entry is replaced, a folder that cannot be written is only read, and any number of
/// processes can share one. You can delete it at any time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    dir: Option<PathBuf>,
    pub(super) max_bytes: u64,
}

impl Cache {
    /// A cache in `dir`, which is made when it is first needed.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: Some(dir.into()),
            max_bytes: DEFAULT_MEGABYTES << 20,
        }
    }

    /// No cache: every call compiles.
    pub fn off() -> Self {
        Self {
            dir: None,
            max_bytes: 0,
        }
    }

    /// The same cache with another size limit.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// The cache that the variables describe, which a `Gpu` has by default. It is off if the user has no cache folder.
    pub fn from_variables() -> Result<Self> {
        let limit = env::var_os("ROCM_HIP_CACHE_MAX_MB").unwrap_or_default();
        let megabytes: u64 = match limit.to_string_lossy().trim() {
            "" => DEFAULT_MEGABYTES,
            text => text.parse().map_err(|_| {
                Error::invalid(format!(
                    "ROCM_HIP_CACHE_MAX_MB is {text:?}; set it to a whole number of megabytes, or to 0 for no cache"
                ))
            })?,
        };
        Ok(Self {
            dir: path_in("ROCM_HIP_CACHE_DIR")
                .or_else(|| Some(users_cache_dir()?.join("rocm-hip"))),
            max_bytes: megabytes.saturating_mul(1 << 20),
        })
    }

    /// Its folder, unless it is off.
    pub fn dir(&self) -> Option<&Path> {
        self.dir.as_deref().filter(|_| self.max_bytes > 0)
    }
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
}

fn users_cache_dir() -> Option<PathBuf> {
    let absolute = |variable| path_in(variable).filter(|path| path.is_absolute());
    if cfg!(windows) {
        return absolute("LOCALAPPDATA");
    }
    absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))
}
