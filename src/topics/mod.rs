//! HIP's functions by topic, each with CUDA's name for it.
//!
//! These pages exist only in the documentation. Every function is at the crate's root.
//!
//! A first program needs [`devices`](mod@devices), [`memory`], [`modules`] and [`launching`]. If you
//! know CUDA, type its name for something, such as `cudaMalloc`, into the search box.

// The pages link to the functions by their plain names.
#[cfg(doc)]
use crate::*;

#[cfg(doc)]
include!("../../bindings/topics.rs");
