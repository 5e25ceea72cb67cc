//! hipRAND: random numbers, with the host interface of cuRAND. It calls rocRAND.
//!
//! A generator from [`hiprandCreateGenerator`] fills device memory, and one from
//! [`hiprandCreateGeneratorHost`] fills host memory. The C type `half` is [`__half`] here.
//!
//! ```no_run
//! use rocm_libs_sys::hiprand::*;
//!
//! let (mut generator, mut numbers) = (std::ptr::null_mut(), [0.0; 8]);
//! // SAFETY: the length is that of the array, and the generator writes before the device is idle.
//! unsafe {
//!     check(hiprandCreateGeneratorHost(&mut generator, HIPRAND_RNG_PSEUDO_PHILOX4_32_10))?;
//!     check(hiprandGenerateUniform(generator, numbers.as_mut_ptr(), numbers.len()))?;
//!     rocm_hip_sys::check(rocm_hip_sys::hipDeviceSynchronize())?;
//!     check(hiprandDestroyGenerator(generator))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("hiprand");
