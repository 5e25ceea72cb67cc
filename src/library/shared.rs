//! The part of this module that the build script compiles too.

pub mod description;
pub mod hip;
