//! hipSOLVER: factorisations and eigenvalues. It calls rocSOLVER.
//!
//! The `hipsolverDn`, `hipsolverSp` and `hipsolverRf` functions have the interface of cuSOLVER. A function
//! such as [`hipsolverSpotrf`] takes a work buffer whose size its `_bufferSize` function gives. The enums that
//! it shares with hipBLAS are the same Rust types.
//!
//! ```no_run
//! use rocm_libs_sys::hipsolver::*;
//!
//! let mut handle = std::ptr::null_mut();
//! // SAFETY: the handle is destroyed once, after its last use.
//! unsafe {
//!     check(hipsolverCreate(&mut handle))?;
//!     check(hipsolverDestroy(handle))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("hipsolver");
