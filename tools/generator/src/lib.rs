//! Generates the bindings from AMD's headers, and has C compilers prove them.

mod abi;
pub mod downloaded_libclang;
mod end_markers;
#[path = "../../../build_script/generate/mod.rs"]
pub mod generate;
pub mod hip;
mod layout;
pub mod libraries;
// The loader reads parts of a description that the generator does not.
#[allow(dead_code)]
#[path = "../../../src/description/mod.rs"]
mod description;
pub mod proof;
pub mod types;
pub mod wheel;
