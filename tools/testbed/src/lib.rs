//! What the tasks and tests share, to build and run programs as a user would: on real releases,
//! outside the checkout, from git, or for Windows.

pub mod build_dir;
pub mod clean_env;
pub mod cross;
pub mod downloads;
pub mod files;
pub mod package;
pub mod paths;
pub mod process;
pub mod skip;
pub mod snapshot;
pub mod version;
