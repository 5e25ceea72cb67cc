//! MIOpen: convolutions, normalisations and the other layers of neural networks, as cuDNN has them.
//!
//! It compiles kernels at their first use, and caches them under the home folder unless
//! `MIOPEN_USER_DB_PATH` and `MIOPEN_CUSTOM_CACHE_DIR` name another. Its beta functions are included.
//!
//! ```no_run
//! use rocm_libs_sys::miopen::*;
//!
//! let mut tensor = std::ptr::null_mut();
//! // SAFETY: the descriptor is destroyed once, after its last use.
//! unsafe {
//!     check(miopenCreateTensorDescriptor(&mut tensor))?;
//!     check(miopenSet4dTensorDescriptor(tensor, miopenFloat, 1, 3, 224, 224))?;
//!     check(miopenDestroyTensorDescriptor(tensor))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("miopen");
