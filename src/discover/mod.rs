//! Where HIP is, and why each other place is not it.
//!
//! The build script, [`load`](crate::load) and hip-doctor all run this one search. It reads files
//! and may run `hipconfig`, but loads no library and prints nothing.
//!
//! ```
//! use rocm_hip_sys::discover::Environment;
//!
//! let trace = Environment::current().search();
//! match trace.installation() {
//!     Ok(hip) => println!("HIP {} in {}", hip.version(), hip.prefix().display()),
//!     Err(not_found) => println!("{not_found}"),
//! }
//! for candidate in trace.candidates() {
//!     println!("{candidate}");
//! }
//! ```

// The build script compiles this module too, so it uses the standard library only and never asks
// `cfg!` for the platform: there, that would be the host.

pub(crate) mod binary;
mod environment;
pub(crate) mod headers;
mod hipconfig;
mod installation;
pub(crate) mod layout;
mod look_alike;
mod path_list;
mod place;
pub(crate) mod places;
pub(crate) mod platform;
mod rejection;
mod report;
mod search;
pub(crate) mod shipped;
mod source;
pub(crate) mod toolchain;
mod trace;
mod version;

#[doc(hidden)]
pub use environment::is_switched_on;
pub use environment::Environment;
pub(crate) use environment::{ExtraMajors, Process};
pub use installation::Installation;
pub(crate) use place::Place;
pub use rejection::{Rejection, RejectionKind};
pub(crate) use search::Search;
pub use source::Source;
pub use trace::{Candidate, NotFound, Trace, Verdict};
pub use version::Version;
