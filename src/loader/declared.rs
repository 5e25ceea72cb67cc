//! The libraries that the program has declarations for, and when they must be opened early.
//!
//! A library registers its GPU code as it is loaded. If HIP 6.4 has started by then, it drops code
//! that does not serve every GPU, and aborts at the first use of it, even on a GPU that it serves.
//! A linked library is loaded before HIP starts, and works.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::description::Description;
use crate::discover::Version;
use crate::gfx;
use crate::topology;

static DECLARED: Mutex<Vec<&'static Description>> = Mutex::new(Vec::new());

/// Notes that the program may call `library`. It runs before `main`, and loads nothing.
pub fn declare_library(library: &'static Description) {
    let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
    if declared.iter().all(|other| other.name != library.name) {
        declared.push(library);
    }
}

/// Keeps all but the library `name` from being opened early, in a process that will call no other.
pub fn declare_only(name: Option<&str>) {
    let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
    declared.retain(|library| Some(library.name) == name);
}

/// Those that must be opened before HIP `version` starts. The others wait for their first call.
pub fn to_open_early(version: Version) -> Vec<&'static Description> {
    let declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
    if declared.is_empty() || !may_drop_late_code(version) || !may_have_unlike_gpus() {
        return Vec::new();
    }
    declared.clone()
}

/// 6.3 and 7.2 keep it. 7.0 and 7.1 could not be tried.
fn may_drop_late_code(version: Version) -> bool {
    matches!(
        (version.major(), version.minor()),
        (6, None | Some(4..)) | (7, None | Some(..=1))
    )
}

/// Windows and WSL tell their GPUs only to a HIP that has started.
fn may_have_unlike_gpus() -> bool {
    if cfg!(windows) || Path::new("/dev/dxg").exists() {
        return true;
    }
    let gpus = topology::gpus("/".as_ref()).unwrap_or_default();
    gpus.windows(2).any(|pair| pair[0].name != pair[1].name)
}

/// Those of the driver's GPUs, the discrete ones first. Asking HIP would start it.
pub fn architectures() -> Vec<String> {
    let mut names = Vec::new();
    for gpu in topology::gpus("/".as_ref()).unwrap_or_default() {
        let is_integrated = gfx::is_integrated(&gpu.name);
        names.insert(if is_integrated { names.len() } else { 0 }, gpu.name);
    }
    names
}
