//! Each use of HIP is a probe in a child process, because a real runtime may crash, hang or print.
//! The parent never loads HIP.
//!
//! A new job is a variant of [`Probe`], an arm in `hip_jobs`, and a file like `test_kernel`.

mod child;
mod confinement;
mod hip_jobs;
mod hsa;
mod library_jobs;
mod parent;
mod protocol;
mod test_kernel;

pub use child::serve;
pub use confinement::can_confine_rccl;
pub use parent::ask;
pub use protocol::{Answer, Ending, Failure, Probe, Step, REFERENCE_ARCH};
