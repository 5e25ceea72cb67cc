//! What all of the project's tools need.

pub mod clean_env;
pub mod files;
pub mod paths;
pub mod process;
pub mod skip;
pub mod version;
