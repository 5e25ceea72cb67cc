//! Generates the bindings from AMD's headers, and has C compilers prove them.

mod abi;
#[path = "../../../build_script/generate/mod.rs"]
pub mod generate;
pub mod hip;
pub mod layout;
pub mod proof;
pub mod types;
