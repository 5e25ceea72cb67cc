//! The inside of `cargo software-gpu`, which the project's own tasks and tests share. It is no
//! interface for other packages, and is free to change.

#![doc(hidden)]

pub mod carried;
pub mod downloads;
pub mod files;
mod glibc;
pub mod gpus;
mod launch;
pub mod layout;
mod options;
mod variables;

pub use launch::{run, Setup};
