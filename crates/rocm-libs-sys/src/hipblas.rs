//! hipBLAS: dense linear algebra, with the interface of cuBLAS. It calls rocBLAS and rocSOLVER.
//!
//! Matrices are column-major, and a name is `hipblas`, a type letter and the BLAS routine: [`hipblasSgemm`].
//! [`hipblasGemmEx`] mixes precisions.
//!
//! ```no_run
//! use rocm_libs_sys::hipblas::*;
//!
//! let mut handle = std::ptr::null_mut();
//! // SAFETY: the handle is destroyed once, after its last use.
//! unsafe {
//!     check(hipblasCreate(&mut handle))?;
//!     check(hipblasSetPointerMode(handle, HIPBLAS_POINTER_MODE_HOST))?;
//!     check(hipblasDestroy(handle))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("hipblas");
