// The README's example needs hipBLAS.
#![cfg_attr(feature = "hipblas", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "hipblas"),
    doc = "Raw bindings to ROCm's libraries, each in the module and behind the feature of its name."
)]
#![doc(test(attr(deny(warnings))))]
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

pub use rocm_hip_sys;
#[doc(hidden)]
pub use support::inspection;

// Which parts of these five are used depends on the features.
#[macro_use]
#[allow(dead_code, unused_macros)]
mod declare;
#[allow(dead_code)]
pub mod shared;
#[allow(dead_code)]
mod support;
#[allow(dead_code)]
mod translator;
#[allow(dead_code)]
mod versions;

#[cfg(feature = "hipblaslt")]
mod ignored_settings;

#[cfg(feature = "hipblas")]
pub mod hipblas;
#[cfg(feature = "hipblaslt")]
pub mod hipblaslt;
#[cfg(feature = "hipfft")]
pub mod hipfft;
#[cfg(feature = "hiprand")]
pub mod hiprand;
#[cfg(feature = "hipsolver")]
pub mod hipsolver;
#[cfg(feature = "hipsparse")]
pub mod hipsparse;
#[cfg(feature = "miopen")]
pub mod miopen;
#[cfg(feature = "rccl")]
pub mod rccl;
#[cfg(feature = "rocblas")]
pub mod rocblas;
#[cfg(feature = "roctx")]
pub mod roctx;
