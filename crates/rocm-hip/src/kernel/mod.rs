//! Modules, their kernels, and checked launches.

mod argument;
pub(crate) mod describe;
mod elf;
mod launch;
mod message_pack;
pub(crate) mod metadata;
mod module;
mod signature;
mod sizes;
mod types;

pub use argument::{Argument, Arguments, Null, Nullable};
pub use module::{Kernel, Module};
pub use sizes::{Dimensions, Launch};
