//! The evidence behind the errors, for hip-doctor. It is no stable interface.

use std::ffi::c_int;
use std::path::PathBuf;

pub use super::causes::{miopen_cache_fault, shared_memory_fault};
use super::fault::OFF_SWITCH;
pub use super::fault::{Evidence, Fault};
use super::needs;

/// Every fault of the library `title` on `device`, where `check_device` gives the first.
pub fn faults(title: &str, device: c_int) -> Vec<Fault> {
    let is_on = |_: &_| !rocm_hip_sys::discover::is_switched_on(OFF_SWITCH);
    let parts = needs::of_library(title).iter().filter(is_on);
    parts.filter_map(|part| part.fault_on(device)).collect()
}

/// The file that lists the matrix kernels which the library `title` uses on `device`.
pub fn kernel_index(title: &str, device: c_int) -> Option<PathBuf> {
    let mut parts = needs::of_library(title).iter();
    parts.find_map(|part| part.index_on(device))
}
