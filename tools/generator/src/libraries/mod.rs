//! The modules of rocm-libs-sys, one for each library.

mod adapters;
pub mod catalog;
pub mod comparison;
mod enumerators;
pub mod headers;
mod item_docs;
pub mod module_proof;
pub mod modules;
pub mod newest_api;
mod read_module;
mod recorded_releases;
mod refused_result;
pub mod releases;
mod tidy;
pub mod update_modules;
mod write_module;

use std::path::PathBuf;

use testbed::paths;

pub fn crate_dir() -> PathBuf {
    paths::repository().join("crates/rocm-libs-sys")
}

pub fn committed_dir() -> PathBuf {
    crate_dir().join("bindings")
}

/// Whether `name`, a constant or the label of a fact about it, differs between patches of a release.
pub fn names_the_build(name: &str) -> bool {
    let endings = ["_PATCH", "Patch", "_VERSION", "_VERSION_CODE", ".version"];
    endings.iter().any(|ending| name.ends_with(ending))
}
