//! rocBLAS: AMD's own BLAS, on which hipBLAS is built.
//!
//! Matrices are column-major, and a name is `rocblas_`, a type letter and the BLAS routine:
//! [`rocblas_sgemm`]. The beta functions, such as [`rocblas_gemm_ex_get_solutions`], are included.
//!
//! ```no_run
//! use rocm_libs_sys::rocblas::*;
//!
//! let mut handle = std::ptr::null_mut();
//! // SAFETY: the handle is destroyed once, after its last use.
//! unsafe {
//!     check(rocblas_create_handle(&mut handle))?;
//!     check(rocblas_set_pointer_mode(handle, rocblas_pointer_mode_host))?;
//!     check(rocblas_destroy_handle(handle))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("rocblas");
