//! Building and running programs as a user would: outside the checkout, from git, or for Windows.

pub mod build_dir;
pub mod cross;
pub mod package;
pub mod snapshot;
