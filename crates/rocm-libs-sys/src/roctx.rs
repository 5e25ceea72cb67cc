//! roctx: named ranges and marks that show in a profiler's timeline, as NVTX has them.
//!
//! Its functions have no status. Where the library is absent they do nothing, and those that return a
//! nesting level return -1, so a program can always call them. It exists only for Linux.
//!
//! ```no_run
//! use rocm_libs_sys::roctx::*;
//!
//! // SAFETY: the name ends in a zero byte.
//! unsafe {
//!     roctxRangePush(b"forward pass\0".as_ptr().cast());
//!     roctxRangePop();
//! }
//! ```

include_library!("roctx");
