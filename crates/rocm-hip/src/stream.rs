//! A queue of work on one GPU, and the one way by which work enters it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::{fmt, ptr};

use rocm_hip_sys::{self as sys, hipStream_t, ihipStream_t};

use crate::device::{DeviceId, Handle};
use crate::error::{check, Error, ErrorKind, Result};
use crate::gpu::Gpu;
use crate::order::{in_order, Access, Recording, Resource, Timeline};

/// A queue of work on one GPU. A clone is the same queue.
///
/// Its work runs in order, while the host goes on. Work on different streams overlaps, except that
/// a write to a buffer waits for the earlier uses of that buffer, and a read for the earlier writes.
/// That goes by whole buffers, and by the order of your calls.
///
/// Dropping the last clone waits for the stream's work.
#[derive(Clone)]
pub struct Stream {
    shared: Arc<Shared>,
    /// Set in the stream that a capture's closure gets, so that it records on any thread.
    pub(crate) recording: Option<Arc<Recording>>,
}

struct Shared {
    gpu: Gpu,
    raw: Handle<ihipStream_t>,
    is_owned: bool,
    timeline: Arc<Timeline>,
}

thread_local! {
    /// The capture whose closure this thread is in.
    pub(crate) static CAPTURE: RefCell<Option<Arc<Recording>>> = const { RefCell::new(None) };
    /// Whether this thread is in the closure of `with_raw`, and so holds locks.
    pub(crate) static IS_IN_RAW_CALL: Cell<bool> = const { Cell::new(false) };
}

impl Gpu {
    /// Creates a stream.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::new(self, create(self.id())?, true))
    }
}

/// The stream never waits for the null stream, which would tie it to unrelated code.
pub(crate) fn create(device: DeviceId) -> Result<hipStream_t> {
    let _bound = device.bind()?;
    let mut raw = ptr::null_mut();
    // SAFETY: it writes only the handle.
    let status = unsafe { sys::hipStreamCreateWithFlags(&mut raw, sys::hipStreamNonBlocking) };
    check(status, format_args!("create a stream on {device}"))?;
    Ok(raw)
}

impl Stream {
    pub(crate) fn new(gpu: &Gpu, raw: hipStream_t, is_owned: bool) -> Self {
        let shared = Shared {
            gpu: gpu.clone(),
            raw: Handle::new(raw),
            is_owned,
            timeline: Timeline::new(gpu.id(), raw),
        };
        Self {
            shared: Arc::new(shared),
            recording: None,
        }
    }

    /// The GPU on which its work runs.
    pub fn gpu(&self) -> &Gpu {
        &self.shared.gpu
    }

    /// Blocks until all of its work has ended.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_in_capture("wait for a stream")?;
        self.timeline().synchronize()
    }

    /// HIP's handle. For work on buffers, or in a capture, use [`with_raw`](Self::with_raw).
    pub fn as_raw(&self) -> hipStream_t {
        self.shared.raw.get()
    }

    #[inline]
    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.shared.timeline
    }

    #[inline]
    pub(crate) fn device(&self) -> DeviceId {
        self.timeline().device
    }

    #[inline]
    pub(crate) fn access<'a>(&'a self, resource: &'a Arc<Resource>, writes: bool) -> Access<'a> {
        Access::new(self.timeline(), resource, writes)
    }

    /// Has `enqueue` put work that makes `accesses` on the stream, or in the graph that it captures.
    #[inline]
    pub(crate) fn submit<T>(
        &self,
        accesses: &mut [Access],
        enqueue: impl FnOnce(hipStream_t) -> Result<T>,
    ) -> Result<T> {
        refuse_in_raw_call()?;
        match self.active_recording() {
            None => self.submit_now(accesses, enqueue),
            Some(recording) => {
                let _bound = self.device().bind()?;
                recording.record(accesses, enqueue).unwrap_or_else(|| {
                    let message = "the capture ended during this call; \
                                   join the threads that record before its closure returns";
                    Err(Error::new(ErrorKind::Capture, message))
                })
            }
        }
    }

    /// Like [`submit`](Self::submit), but the work runs even during a capture.
    #[inline]
    pub(crate) fn submit_now<T>(
        &self,
        accesses: &mut [Access],
        enqueue: impl FnOnce(hipStream_t) -> Result<T>,
    ) -> Result<T> {
        may_run_now(accesses)?;
        let _bound = self.device().bind()?;
        in_order(accesses, || enqueue(self.as_raw()))
    }

    /// The capture that takes this stream's work, on this thread.
    #[inline]
    pub(crate) fn active_recording(&self) -> Option<Arc<Recording>> {
        match &self.recording {
            Some(own) if own.is_active() => Some(own.clone()),
            _ => capture().filter(|capture| Arc::ptr_eq(&capture.timeline, self.timeline())),
        }
    }

    pub(crate) fn refuse_in_capture(&self, action: &str) -> Result<()> {
        refuse_in_raw_call()?;
        match self.active_recording() {
            None => Ok(()),
            Some(_) => Err(Error::new(
                ErrorKind::Capture,
                format!("cannot {action} during a capture; do it before or after `capture`"),
            )),
        }
    }

    /// Fails unless `resource`, which the message calls `what`, is on this stream's GPU.
    pub(crate) fn check_gpu_of(&self, resource: &Resource, what: &str) -> Result<()> {
        if resource.device == self.device() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{what} is on {}, but the stream is on {}; use a stream of that GPU, or make it on this one",
            resource.device,
            self.device()
        )))
    }
}

#[inline]
pub(crate) fn capture() -> Option<Arc<Recording>> {
    // The variable is gone while the thread ends, and so is any capture.
    CAPTURE.try_with(|capture| capture.borrow().clone()).ok()?
}

/// Fails if this thread cannot give HIP work that makes `accesses` now.
#[inline]
pub(crate) fn may_run_now(accesses: &[Access]) -> Result<()> {
    refuse_in_raw_call()?;
    if capture().is_some_and(|capture| capture.conflicts_with(accesses)) {
        let message = "this work would run now, ahead of captured work on the same buffer; \
                       put it on the stream that is being captured, or do it after `capture`";
        return Err(Error::new(ErrorKind::Capture, message));
    }
    Ok(())
}

#[inline]
fn refuse_in_raw_call() -> Result<()> {
    if IS_IN_RAW_CALL.get() {
        return Err(Error::invalid(
            "the closure of `with_raw` cannot give a stream work through rocm-hip; do that before or after it",
        ));
    }
    Ok(())
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let (Ok(()), true, Ok(_bound)) = (
            self.timeline.close(),
            self.is_owned,
            self.timeline.device.bind(),
        ) {
            // SAFETY: the stream is idle, and its timeline no longer has it.
            let _ = unsafe { sys::hipStreamDestroy(self.raw.get()) };
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Stream({:?} on {})", self.as_raw(), self.device())
    }
}
