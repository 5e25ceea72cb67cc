//! Why a part of a library does not serve a GPU.

use std::ffi::c_int;

/// With this variable, no fault refuses a call.
pub const OFF_SWITCH: &str = "ROCM_LIBS_SYS_NO_GPU_CHECK";

#[derive(Clone)]
pub struct Fault {
    /// What a program is told, with the ways out.
    pub message: String,
    pub evidence: Evidence,
}

#[derive(Clone)]
pub enum Evidence {
    /// `product` was built for `archs`, and not for `gpu`. That may be another GPU than the one that suffers.
    NotBuilt {
        product: &'static str,
        gpu: c_int,
        archs: Vec<String>,
    },
    /// This variable names a folder without the GPU's matrix kernels.
    Misdirected(&'static str),
    /// The index of the matrix kernels is there, and the files that it lists are not.
    Incomplete,
}
