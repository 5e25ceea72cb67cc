//! A piece of work that the program gave to HIP, and its place in the order of all work.

use super::branches::Branches;
use super::clock::{Clock, Moment};
use super::host_thread::HostThread;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stream {
    Null { device: i32 },
    PerThread { device: i32, thread: usize },
    Created { handle: usize },
}

/// Who called which function of HIP.
#[derive(Clone, Copy)]
pub struct Caller {
    pub function: &'static str,
    pub thread: &'static HostThread,
    /// The library of ROCm that made the call, if one did.
    pub library: Option<&'static str>,
}

pub struct Operation {
    pub caller: Caller,
    /// `hipFree` has none: it waits for all of them.
    pub stream: Option<Stream>,
    pub moment: Moment,
    /// The work that comes before it, and itself.
    pub clock: Clock,
    /// Rises with each call of the program.
    pub serial: u64,
    pub branches: Option<Arc<Branches>>,
}

impl Operation {
    pub fn follows(&self, other: &Self) -> bool {
        self.clock.knows(other.moment)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{}", self.caller.function)?;
        if let Some(library) = self.caller.library {
            write!(to, " in {library}")?;
        }
        match self.stream {
            Some(Stream::Null { device }) => write!(to, " on the null stream of device {device}")?,
            Some(Stream::PerThread { .. }) => write!(to, " on the thread's own stream")?,
            Some(Stream::Created { handle }) => write!(to, " on stream {handle:#x}")?,
            None => {}
        }
        write!(to, ", called by thread `{}`", self.caller.thread.name())
    }
}
