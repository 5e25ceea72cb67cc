//! The checks' side of the interpreter: it follows a block's accesses and its undefined values.

mod grounds;
mod purpose;
mod races;
mod spans;
pub mod trials;
pub mod undefined;
mod unset_values;
pub mod uses;
pub mod watch;
