#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

#[cfg(feature = "blas")]
pub mod blas;
#[cfg(feature = "rand")]
pub mod rand;
#[cfg(feature = "rccl")]
pub mod rccl;

mod buffer;
mod cache;
mod compile;
mod device;
mod error;
mod event;
mod gpu;
mod graph;
mod kernel;
#[cfg(feature = "code-object")]
mod load;
mod lock;
mod order;
mod pinned;
mod raw;
mod stream;
mod transfer;

pub use buffer::{Buffer, Memory, MemoryMut, Slice, SliceMut};
pub use cache::Cache;
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use gpu::Gpu;
pub use graph::Graph;
pub use kernel::{Argument, Arguments, Dimensions, Kernel, Launch, Module, Null, Nullable};
pub use pinned::{Pinned, Transfer};
pub use raw::{RawMemories, RawMemory};
pub use rocm_hip_sys::rtc::Program;
pub use stream::Stream;

#[cfg(feature = "half")]
pub use half;
pub use {bytemuck, rocm_hip_sys};

#[cfg(doctest)]
#[doc = include_str!("../tests/rules.md")]
struct Rules;
