//! hipBLASLt: matrix products with a fused bias or activation, with the interface of cuBLASLt.
//!
//! Describe the product, ask [`hipblasLtMatmulAlgoGetHeuristic`] for a kernel, and run it with
//! [`hipblasLtMatmul`]. Its status and several of its enums are the same Rust types as hipBLAS's.
//!
//! ```no_run
//! use rocm_libs_sys::hipblaslt::*;
//!
//! let mut product = std::ptr::null_mut();
//! let epilogue = HIPBLASLT_EPILOGUE_RELU_BIAS;
//! // SAFETY: the attribute is read as the enum whose size is given.
//! unsafe {
//!     check(hipblasLtMatmulDescCreate(&mut product, HIPBLAS_COMPUTE_32F, rocm_hip_sys::HIP_R_32F))?;
//!     let (value, size) = (std::ptr::addr_of!(epilogue).cast(), std::mem::size_of_val(&epilogue));
//!     check(hipblasLtMatmulDescSetAttribute(product, HIPBLASLT_MATMUL_DESC_EPILOGUE, value, size))?;
//!     check(hipblasLtMatmulDescDestroy(product))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("hipblaslt");
