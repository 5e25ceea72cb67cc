//! Which GPUs a code object was built for.
//!
//! A code object is what `hipModuleLoad` and `hipModuleLoadData` take. When they report that
//! there is no binary for the GPU, this module says why. Nothing here loads HIP. Needs the
//! feature `code-object`.
//!
//! ```no_run
//! use rocm_hip_sys::code_object::CodeObject;
//!
//! let code = CodeObject::read("saxpy.hsaco")?;
//! let devices = ["gfx90c:xnack-".parse()?, "gfx1031".parse()?];
//! if !code.runs_on(&devices[0]) {
//!     // built for gfx1031; device 0 is gfx90c:xnack-, device 1 is gfx1031
//!     eprintln!("{}", code.explain(&devices));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Limits
//!
//! [`CodeObject`] reads only headers and metadata, and checks that the input is as long as they
//! say. [`verify`] also checks what a bundle holds. Neither notices damage to the machine code itself.
//!
//! | What | Limit |
//! |---|---|
//! | the input | 2 GiB |
//! | the metadata of an ELF file | 64 MiB |
//! | a bundle's table | 256 entries, with IDs of 256 bytes |
//! | what [`CodeObject`] decompresses | the first 256 KiB at most |
//! | a compressed bundle of version 1, which states no length and so is decompressed to its end | 256 MiB, decompressed |
//! | what [`verify`] decompresses | 1 GiB |

mod arch_encoding;
mod bundle;
mod checked_bytes;
mod compressed;
mod elf;
mod error;
mod extract;
mod foreign;
mod summary;
mod verify;

pub use error::{Error, ErrorKind};
pub use extract::extract;
pub use summary::{CodeObject, Format};
pub use verify::verify;
#[doc(hidden)]
pub use verify::Versions;
