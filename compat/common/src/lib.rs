//! The interface of cubecl-hip-sys, on top of rocm-hip-sys. docs/cubecl.md is its manual.

#![warn(missing_docs)]

pub mod hipconfig;

#[cfg(hip_6_4)]
mod nested;
#[rustfmt::skip]
mod prefixed;

// Only the C names: `Error`, `Device` or `Runtime` would clash with what a user of
// `cubecl_hip_sys::*` imports from CubeCL or Burn.
use rocm_hip_sys::__c_names as raw;

pub use hipconfig::*;
#[cfg(hip_6_4)]
pub use nested::*;
pub use prefixed::*;
pub use raw::*;
pub use rocm_hip_sys::is_available;
