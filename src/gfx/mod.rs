//! What is known about GPU architectures without asking HIP.
//!
//! It serves this crate's siblings, and is free to change. Programs use the module `arch`.

mod isa_version;
mod processors;
pub mod releases;
mod target_id;

pub use isa_version::{name_of_driver_version, name_of_override, OVERRIDE};
pub use processors::{is_integrated, override_for, Processor, PROCESSORS};
pub(crate) use target_id::{feature_of, TargetId};
