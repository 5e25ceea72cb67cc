//! What on the machine lies behind a status that names no cause.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

/// MIOpen must be able to write the kernels that it compiles.
pub fn of_miopen(status: c_int) -> Option<String> {
    const INTERNAL_ERROR: c_int = 5;
    const UNKNOWN_ERROR: c_int = 7;
    if status != INTERNAL_ERROR && status != UNKNOWN_ERROR {
        return None;
    }
    Some(format!(
        "{}. Set MIOPEN_CUSTOM_CACHE_DIR and MIOPEN_USER_DB_PATH to a folder that it can write to",
        miopen_cache_fault()?
    ))
}

pub fn miopen_cache_fault() -> Option<String> {
    let home = env::var_os(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
    for (variable, usual) in [
        ("MIOPEN_CUSTOM_CACHE_DIR", ".cache/miopen"),
        ("MIOPEN_USER_DB_PATH", ".config/miopen"),
    ] {
        let named = env::var_os(variable).filter(|value| !value.is_empty());
        let usual = home.as_ref().map(|home| Path::new(home).join(usual));
        let Some(dir) = named.map(PathBuf::from).or(usual) else {
            continue;
        };
        if let Err(error) = try_writing_below(&dir) {
            return Some(format!("MIOpen cannot write to {dir:?}: {error}"));
        }
    }
    None
}

/// Tries the nearest part of `dir` that exists, and leaves nothing behind.
fn try_writing_below(dir: &Path) -> std::io::Result<()> {
    let existing = dir
        .ancestors()
        .find(|dir| dir.exists())
        .unwrap_or(Path::new("."));
    let trial = existing.join(format!(".rocm-libs-sys-{}", process::id()));
    fs::create_dir(&trial)?;
    fs::remove_dir(&trial)
}

/// Ranks on one machine exchange data through /dev/shm, unless their GPUs can reach each other.
pub fn of_rccl(status: c_int) -> Option<String> {
    const SYSTEM_ERROR: c_int = 2;
    const FIX: &str =
        "In Docker, pass --shm-size=1g or --ipc=host; or set NCCL_SHM_DISABLE=1, which is slower";

    if status != SYSTEM_ERROR {
        return None;
    }
    Some(format!("{}. {FIX}", shared_memory_fault()?))
}

pub fn shared_memory_fault() -> Option<String> {
    /// Two GPUs need more than 64 MiB, and have enough with this.
    const ENOUGH_MEBIBYTES: u64 = 1024;

    if let Err(error) = try_writing_below("/dev/shm".as_ref()) {
        return Some(format!(
            "RCCL needs /dev/shm, which cannot be written: {error}"
        ));
    }
    let size = shared_memory_size()? >> 20;
    (size < ENOUGH_MEBIBYTES)
        .then(|| format!("/dev/shm has only {size} MiB, which RCCL is likely to fill"))
}

/// The last mount there counts, as in `shm /dev/shm tmpfs rw,size=65536k 0 0`.
fn shared_memory_size() -> Option<u64> {
    let mounts = fs::read_to_string("/proc/self/mounts").ok()?;
    let (_, mount) = mounts.rsplit_once(" /dev/shm ")?;
    let (_, size) = mount.lines().next()?.split_once("size=")?;
    size.split_once('k')?
        .0
        .parse::<u64>()
        .ok()?
        .checked_mul(1024)
}
