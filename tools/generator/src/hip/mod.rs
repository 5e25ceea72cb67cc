//! The sets of bindings of rocm-hip-sys, one for each release of HIP.

mod committed;
mod conflicts;
pub mod cubecl_hip_sys;
pub(crate) mod cuda_names;
mod docs;
pub mod exports;
mod merged;
mod only_adds;
mod prefixed;
pub mod set_proof;
pub mod sources;
mod tables;
mod update_sets;

pub use committed::{committed_dir, committed_view};
pub use update_sets::{check_derived_files, check_view, run, Options};
