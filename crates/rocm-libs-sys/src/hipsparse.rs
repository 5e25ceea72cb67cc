//! hipSPARSE: sparse linear algebra, with the interface of cuSPARSE. It calls rocSPARSE.
//!
//! The generic functions, such as [`hipsparseSpMV`], take descriptors from functions such as
//! [`hipsparseCreateCsr`], and a work buffer whose size a `_bufferSize` function gives.
//!
//! ```no_run
//! use rocm_libs_sys::hipsparse::*;
//!
//! let mut handle = std::ptr::null_mut();
//! // SAFETY: the handle is destroyed once, after its last use.
//! unsafe {
//!     check(hipsparseCreate(&mut handle))?;
//!     check(hipsparseDestroy(handle))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("hipsparse");
