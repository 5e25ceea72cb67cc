//! Raw bindings to AMD's HIP runtime (libamdhip64) and hiprtc.
//!
//! Every function, type and constant is here at the root under its C name, so [AMD's reference]
//! applies unchanged. The [`topics`] group the functions, and searching for a CUDA name such as
//! `cudaMalloc` finds HIP's. An enum is a `c_uint` with constants. A few safe functions cover what
//! differs between HIP versions. The crate rocm-hip adds owning types and checked launches.
//!
//! [AMD's reference]: https://rocm.docs.amd.com/projects/HIP/en/latest/
//!
//! ```no_run
//! use rocm_hip_sys::*;
//!
//! for device in devices()? {
//!     println!("{} is a {}", device.name(), device.arch());
//! }
//! let mut buffer = std::ptr::null_mut();
//! // SAFETY: `hipMalloc` writes only the pointer, which is freed once.
//! unsafe {
//!     check(hipMalloc(&mut buffer, 1 << 20))?;
//!     assert_eq!(memory_kind(buffer)?, MemoryKind::Device);
//!     check(hipFree(buffer))?;
//! }
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | turn a status into a `Result` | [`check`], [`check_hiprtc`] |
//! | list the GPUs | [`devices`] |
//! | compile a kernel at run time | [`compile_source`] or [`rtc::Program`], then [`hipModuleLoadData`] and [`hipModuleLaunchKernel`] |
//! | find the headers for a compiler | [`get_hip_include_path`] |
//! | tell host memory from device memory | [`memory_kind`] |
//! | choose the installation in code | [`load_from`], [`load_if_in_process`] |
//! | call hipBLAS or another library of ROCm | the crate rocm-libs-sys, or the module [`library`] |
//!
//! # With and without ROCm
//!
//! Building needs no ROCm, and neither does starting the program. The first call
//! [searches](discover::Environment::search) for the runtime and loads it. Set `ROCM_PATH` if it is
//! somewhere unusual, and `ROCM_HIP_SYS_DEBUG=1` to watch the search. Without a runtime, calls
//! return [`hipErrorInsufficientDriver`], and [`load`] says what was searched and what to do:
//!
//! ```
//! match rocm_hip_sys::load() {
//!     Ok(runtime) => println!("HIP {}", runtime.version()),
//!     Err(reason) => println!("using the CPU, because {reason}"),
//! }
//! ```
//!
//! # Versions
//!
//! The build takes the bindings of the installation that it finds, or of the version in
//! `ROCM_HIP_SYS_VERSION`, or else the newest of HIP 7. Each item says which versions have it.
//! Whichever bindings are compiled, the program loads any HIP 5, 6 or 7, and checks each function
//! at its first call:
//!
//! | In the loaded version, the function | The call returns |
//! |---|---|
//! | has the compiled ABI | what HIP returns |
//! | is missing | [`hipErrorSharedObjectSymbolNotFound`] |
//! | has a different ABI | [`hipErrorNotSupported`] |
//!
//! In hiprtc, every refusal is [`HIPRTC_ERROR_INTERNAL_ERROR`]. [`check`] adds the reason to its
//! error, and [`Runtime::check_function`] gives the reason without making the call.
//!
//! # Features
//!
//! | Feature | What it adds |
//! |---|---|
//! | `hip-5-7` … `hip-7-15` | The bindings are at least those of that version, whatever is installed. To follow the installation instead, use [`if_hip!`]. |
//! | `link` | The linker binds the functions. The program then needs ROCm to start, and has none of these checks. |
//! | `bindgen` | The bindings are generated from the installed headers, with libclang. |
//! | `build` | The module `build`, which compiles `.hip` files from a build script. |
//! | `code-object` | The modules `arch` and `code_object`, which tell what GPUs a file runs on. |

#![warn(missing_docs)]

#[cfg(feature = "code-object")]
pub mod arch;
#[cfg(feature = "build")]
pub mod build;
#[cfg(feature = "code-object")]
pub mod code_object;
pub mod discover;
#[doc(hidden)]
pub mod gfx;
pub mod library;
pub mod rtc;
pub mod topics;
#[doc(hidden)]
pub mod topology;

mod description;
mod device;
#[cfg(feature = "build")]
mod directives;
mod error;
mod files;
mod include_path;
mod interned;
mod kernel_host;
mod loader;
mod memory;
mod os_bytes;
mod process;
mod raw;
mod status;
mod text;

pub use device::{devices, Device};
pub use error::{Error, ErrorKind};
pub use include_path::get_hip_include_path;
pub use loader::{is_available, load, load_from, load_if_in_process, Library, Runtime};
pub use memory::{memory_kind, MemoryKind};
pub use raw::*;
pub use rtc::compile_source;
pub use status::{check, check_hiprtc};

/// The C names without the safe ones, for the replacements of cubecl-hip-sys.
#[cfg(feature = "__compat")]
#[doc(hidden)]
pub mod __c_names {
    pub use crate::raw::*;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1002),
        failure_persistence: None,
        ..Default::default()
    }
}
