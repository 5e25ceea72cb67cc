//! What the checks for faults know: allocations, the order of streams, and who accessed which byte.
//!
//! `preload` tells it what the program asks of HIP, and `isa::checked` what the kernels do.

pub mod actor;
pub mod allocations;
pub mod branches;
pub mod clock;
pub mod code;
pub mod definedness;
pub mod handover;
pub mod history;
pub mod host_thread;
pub mod operation;
pub mod pending;
pub mod report;
pub mod run;
pub mod selection;
pub mod shadow;
pub mod streams;
pub mod transfer;
