//! How far a stream has got, and how to wait for it.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};
use std::{ffi::c_uint, ptr};

use rocm_hip_sys::{self as sys, hipEvent_t, hipStream_t, ihipEvent_t, ihipStream_t};

use crate::device::{DeviceId, Handle};
use crate::error::{check, Result};
use crate::lock::lock;

/// The work on one stream, numbered from 1. It outlives the stream.
pub(crate) struct Timeline {
    pub device: DeviceId,
    /// `None` once the stream is closed.
    stream: RwLock<Option<Handle<ihipStream_t>>>,
    /// Work gets its number after HIP has it, so an event covers every number that was read before.
    submitted: AtomicU64,
    completed: AtomicU64,
    /// The number on each other timeline that this stream already waits for.
    awaited: Mutex<Vec<(Weak<Timeline>, u64)>>,
}

impl Timeline {
    pub fn new(device: DeviceId, stream: hipStream_t) -> Arc<Self> {
        Arc::new(Self {
            device,
            stream: RwLock::new(Some(Handle::new(stream))),
            submitted: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            awaited: Mutex::default(),
        })
    }

    /// Numbers the work that was just given to HIP.
    #[inline]
    pub fn advance(&self) -> u64 {
        self.submitted.fetch_add(1, SeqCst) + 1
    }

    /// Whether the host has seen that work end.
    #[inline]
    pub fn has_completed(&self, number: u64) -> bool {
        number <= self.completed.load(SeqCst)
    }

    /// Blocks until all work so far has ended.
    pub fn synchronize(&self) -> Result<()> {
        let number = self.submitted.load(SeqCst);
        self.with_stream(|stream| {
            // SAFETY: the stream is open.
            let status = unsafe { sys::hipStreamSynchronize(stream) };
            check(status, format_args!("wait for a stream of {}", self.device))?;
            self.completed.fetch_max(number, SeqCst);
            Ok(())
        })
        .map(drop)
    }

    /// Waits for all work, after which the stream is never used again.
    pub fn close(&self) -> Result<()> {
        let outcome = self.synchronize();
        *self.stream.write().unwrap_or_else(PoisonError::into_inner) = None;
        outcome
    }

    /// Marks the end of the work so far. It is `None` if the stream is closed.
    pub fn mark(self: &Arc<Self>, flags: c_uint) -> Result<Option<Marker>> {
        self.with_stream(|stream| {
            let mut event = ptr::null_mut();
            // SAFETY: it writes only the handle.
            let status = unsafe { sys::hipEventCreateWithFlags(&mut event, flags) };
            check(status, "create an event")?;
            let marker = Marker {
                event: Handle::new(event),
                timeline: self.clone(),
                number: self.submitted.load(SeqCst),
            };
            // SAFETY: the event exists, and the stream is open.
            let status = unsafe { sys::hipEventRecord(event, stream) };
            check(status, "record an event")?;
            Ok(marker)
        })
    }

    /// Makes later work on this stream wait for the work `number` of `other`.
    pub fn follow(&self, other: &Arc<Self>, number: u64) -> Result<()> {
        let covers = |(timeline, awaited): &(Weak<Self>, u64)| {
            timeline.as_ptr() == Arc::as_ptr(other) && *awaited >= number
        };
        if other.has_completed(number) || lock(&self.awaited).iter().any(covers) {
            return Ok(());
        }
        match other.mark(sys::hipEventDisableTiming)? {
            Some(marker) => self.wait_for(&marker),
            None => Ok(()),
        }
    }

    pub fn wait_for(&self, marker: &Marker) -> Result<()> {
        if ptr::eq(self, &*marker.timeline) {
            return Ok(());
        }
        // The caller keeps this stream open, so the inner lock never waits.
        marker.timeline.with_stream(|_| {
            self.with_stream(|stream| {
                // SAFETY: the event exists, and both streams are open.
                let status = unsafe { sys::hipStreamWaitEvent(stream, marker.event(), 0) };
                check(status, "make one stream wait for another")
            })
        })?;
        let other = Arc::downgrade(&marker.timeline);
        let mut awaited = lock(&self.awaited);
        awaited.retain(|(timeline, _)| timeline.strong_count() > 0);
        match awaited.iter_mut().find(|(known, _)| known.ptr_eq(&other)) {
            Some((_, number)) => *number = marker.number.max(*number),
            None => awaited.push((other, marker.number)),
        }
        Ok(())
    }

    fn with_stream<T>(&self, call: impl FnOnce(hipStream_t) -> Result<T>) -> Result<Option<T>> {
        let stream = self.stream.read().unwrap_or_else(PoisonError::into_inner);
        let Some(stream) = *stream else {
            return Ok(None);
        };
        let _bound = self.device.bind()?;
        call(stream.get()).map(Some)
    }
}

/// A recorded event, and its place on a timeline.
pub(crate) struct Marker {
    event: Handle<ihipEvent_t>,
    pub timeline: Arc<Timeline>,
    number: u64,
}

impl Marker {
    pub fn event(&self) -> hipEvent_t {
        self.event.get()
    }

    pub fn synchronize(&self) -> Result<()> {
        // HIP asks the event's stream whether it is capturing, so it must not go meanwhile.
        // A stream that is closed has ended its work.
        self.timeline.with_stream(|_| {
            // SAFETY: the event exists.
            let status = unsafe { sys::hipEventSynchronize(self.event()) };
            check(status, "wait for an event")?;
            self.timeline.completed.fetch_max(self.number, SeqCst);
            Ok(())
        })?;
        Ok(())
    }

    pub fn is_done(&self) -> Result<bool> {
        let is_done = self.timeline.with_stream(|_| {
            // SAFETY: the event exists.
            match unsafe { sys::hipEventQuery(self.event()) } {
                sys::hipErrorNotReady => Ok(false),
                status => check(status, "query an event").map(|()| true),
            }
        })?;
        Ok(is_done.unwrap_or(true))
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the event exists. HIP keeps what a waiting stream needs of it.
        let _ = unsafe { sys::hipEventDestroy(self.event()) };
    }
}
