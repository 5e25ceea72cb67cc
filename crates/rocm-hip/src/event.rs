//! A point in a stream's work.

use std::fmt;
use std::time::Duration;

use rocm_hip_sys::{self as sys, hipEvent_t};

use crate::error::{check, Error, Result};
use crate::order::Marker;
use crate::stream::Stream;

/// A point in a stream's work, to wait for or to measure from. Buffers are ordered without one.
pub struct Event {
    marker: Marker,
    /// HIP looks at an event's stream.
    stream: Stream,
}

impl Stream {
    /// Marks the end of the work so far.
    pub fn record(&self) -> Result<Event> {
        self.refuse_in_capture("record an event")?;
        let marker = self.timeline().mark(sys::hipEventDefault)?;
        Ok(Event {
            marker: marker.expect("a stream is open until it is dropped"),
            stream: self.clone(),
        })
    }

    /// Makes the later work of this stream wait for `event`, which may be of another GPU.
    ///
    /// Without this, a stream that needs a buffer from another waits for all the work that the other
    /// has by then. With it, the stream waits only as far as the event, if that covers the buffer.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.refuse_in_capture("wait for an event")?;
        self.timeline().wait_for(&event.marker)
    }
}

impl Event {
    /// Blocks until the work before it has ended.
    pub fn synchronize(&self) -> Result<()> {
        self.marker.synchronize()
    }

    /// Whether the work before it has ended.
    pub fn is_done(&self) -> Result<bool> {
        self.marker.is_done()
    }

    /// Waits for both events, and gives the GPU's time between them. It is zero if `earlier` was later.
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        let (own, other) = (self.stream.device(), earlier.stream.device());
        if own != other {
            return Err(Error::invalid(format!(
                "the events are of {other} and {own}, which have no common clock; record both on one GPU"
            )));
        }
        earlier.synchronize()?;
        self.synchronize()?;
        let _bound = own.bind()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events exist, and it writes only the number.
        let status =
            unsafe { sys::hipEventElapsedTime(&mut milliseconds, earlier.as_raw(), self.as_raw()) };
        check(status, "measure the time between two events")?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }

    /// HIP's handle.
    pub fn as_raw(&self) -> hipEvent_t {
        self.marker.event()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Event({:?} on {})", self.as_raw(), self.stream.device())
    }
}
