//! GPU architectures: their names, lists of them, and which code runs where.
//!
//! Nothing here loads HIP. Needs the feature `code-object`.
//!
//! ```
//! use rocm_hip_sys::arch::{self, Arch};
//!
//! let built = arch::parse_list("gfx90a:xnack-; GFX11-generic")?;
//! let device: Arch = "gfx1101".parse()?;
//! assert!(built.iter().any(|code| code.runs_on(&device)));
//! # Ok::<(), arch::ParseError>(())
//! ```

mod lists;
mod name;
mod native;
mod parse;

pub use lists::parse_list;
#[doc(hidden)]
pub use lists::Request;
pub use name::Arch;
#[doc(hidden)]
pub use native::native;
pub use parse::ParseError;
