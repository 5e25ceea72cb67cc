//! Collective operations over several GPUs, through RCCL. Needs the feature `rccl`, and Linux.
//!
//! Each GPU is a *rank*, with a [`Communicator`]. Every rank must make the same calls in the same
//! order. A thread that has one rank [runs](Call::run) each call, and one that has several
//! [runs them together](run_together).
//!
//! ```no_run
//! use rocm_hip::rccl::{run_together, Communicator, Reduction};
//!
//! let streams: Vec<_> = rocm_hip::Gpu::all()?.iter().map(|gpu| gpu.stream()).collect::<Result<_, _>>()?;
//! let ranks = Communicator::for_streams(&streams)?;
//! let mut gradients: Vec<_> = streams.iter().map(|stream| stream.upload(&[1.0f32; 8])).collect::<Result<_, _>>()?;
//! let calls = ranks.iter().zip(&mut gradients);
//! run_together(calls.map(|(rank, gradient)| rank.all_reduce_in_place(gradient, Reduction::Sum)))?;
//! # Ok::<(), rocm_hip::Error>(())
//! ```
//!
//! For ranks in several processes or machines, one makes an [`Id`] and sends its bytes to the others
//! by any means. Each then calls [`Communicator::join`].
//!
//! A call that differs from that of another rank in this process is refused. Ranks in other processes
//! cannot be compared: there RCCL hangs or gives wrong values, as it does if a rank leaves a call out.

mod agreement;
mod call;
mod collectives;
mod communicator;
mod operation;

pub use call::{run_together, Call};
pub use communicator::{Communicator, Id};
pub use operation::{Element, Reduction};
/// The raw functions, for [`Communicator::as_raw`].
pub use rocm_libs_sys::rccl as raw;
