//! Refuses calls to a library that the process's exit has torn down.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod os;
#[cfg(target_os = "linux")]
mod thread_storage;

pub use os::{is_unloading, note_own_runtime, watch, Watch};
