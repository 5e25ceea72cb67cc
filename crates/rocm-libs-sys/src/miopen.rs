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

/// The calls that tools/generator/src/libraries/adapters.rs lists.
mod adapters {
    use super::*;
    use crate::translator::Table;

    /// Translates the id in each of `count` arguments. The caller's array stays as it is.
    pub unsafe fn with_tensor_arguments(
        table: &Table,
        arguments: *const miopenTensorArgument_t,
        count: usize,
        call: impl FnOnce(*const miopenTensorArgument_t) -> Result<miopenStatus_t, String>,
    ) -> Result<miopenStatus_t, String> {
        if arguments.is_null() || !table.changes("miopenTensorArgumentId_t") {
            return call(arguments);
        }
        // SAFETY: the caller vouches that MIOpen may read as many.
        let mut translated = unsafe { core::slice::from_raw_parts(arguments, count) }.to_vec();
        for argument in &mut translated {
            argument.id.0 = table.to_library("miopenTensorArgumentId_t", argument.id.0)?;
        }
        call(translated.as_ptr())
    }
}
