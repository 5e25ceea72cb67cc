//! The parts of the build script that the library does not share.

#[cfg(feature = "__compat")]
mod cubecl;
#[cfg(feature = "bindgen")]
pub mod from_headers;
#[cfg(feature = "bindgen")]
mod generate;
pub mod metadata;
pub mod selection;
#[cfg(feature = "bindgen")]
mod shipped_functions;
pub mod watched;
