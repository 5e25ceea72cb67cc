//! hipFFT: fast Fourier transforms, with the interface of cuFFT. It calls rocFFT.
//!
//! Make a plan, and run it with a function such as [`hipfftExecC2C`]. No transform is normalised. The
//! `hipfftXt` functions add half precision, callbacks and several GPUs.
//!
//! ```no_run
//! use rocm_libs_sys::hipfft::*;
//!
//! let mut plan = std::ptr::null_mut();
//! // SAFETY: the plan is destroyed once, after its last use.
//! unsafe {
//!     check(hipfftPlan1d(&mut plan, 1024, HIPFFT_C2C, 1))?;
//!     check(hipfftDestroy(plan))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("hipfft");
