//! Systems that ROCm does not exist for. The search asks nothing of them.

use std::path::PathBuf;

pub fn is_privileged() -> bool {
    false
}

pub fn runs_python() -> bool {
    false
}

pub fn own_file() -> Option<PathBuf> {
    None
}

pub fn loaded_libraries() -> Vec<PathBuf> {
    Vec::new()
}

pub fn loader_dirs() -> Vec<PathBuf> {
    Vec::new()
}

pub fn dependency_dirs() -> Vec<PathBuf> {
    Vec::new()
}
