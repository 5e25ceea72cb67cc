//! Work that is recorded once, and then replayed with one call.

use std::sync::Arc;
use std::{fmt, ptr};

use rocm_hip_sys::{self as sys, hipGraphExec, hipGraphExec_t, hipGraph_t, hipStream_t};

use crate::device::{DeviceId, Handle};
use crate::error::{check, Error, ErrorKind, Result};
use crate::order::{Held, Recording, Resource};
use crate::stream::{self, Stream, CAPTURE};

/// Work from [`Stream::capture`]. It keeps the buffers, modules and library handles that it uses.
pub struct Graph {
    // It comes first, so that HIP's graph goes before what it refers to.
    own: Arc<Resource>,
    executable: Handle<hipGraphExec>,
    held: Vec<Held>,
}

impl Stream {
    /// Records the work that `record` gives this stream, and runs none of it.
    ///
    /// A graph can hold launches, copies within the GPU, `clear`, `zeros`, BLAS and
    /// [`with_raw`](Self::with_raw). Whatever involves the host gives an error, as does work on
    /// another stream that conflicts with what was recorded. Arguments by value are fixed, so keep in a
    /// buffer what changes between replays.
    ///
    /// If `record` fails or panics, the stream is as it was. Other threads can go on using the
    /// stream meanwhile: their work is recorded only if they use the value that `record` gets.
    ///
    /// ```no_run
    /// # let stream = rocm_hip::Gpu::open_default()?.stream()?;
    /// let (mut input, mut output) = (stream.zeros::<i32>(2)?, stream.zeros(2)?);
    /// let graph = stream.capture(|stream| stream.copy(&input, &mut output))?;
    /// stream.write(&[4, 2], &mut input)?;
    /// stream.replay(&graph)?;
    /// assert_eq!(stream.download(&output)?, [4, 2]);
    /// # Ok::<(), rocm_hip::Error>(())
    /// ```
    pub fn capture(&self, record: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        self.refuse_in_capture("start a capture")?;
        if stream::capture().is_some() {
            let message = "this thread is capturing another stream; capture one after the other";
            return Err(Error::new(ErrorKind::Capture, message));
        }
        let mut capture = Capture::begin(self)?;
        let mut recorder = self.clone();
        recorder.recording = Some(capture.recording.clone());
        record(&recorder)?;
        let held = capture.recording.finish();
        instantiate(self.device(), capture.end()?, held)
    }

    /// Runs the work of `graph`, which may have been captured on any stream of this GPU.
    /// It is ordered like other work on the same buffers.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        self.refuse_in_capture("replay a graph")?;
        self.check_gpu_of(&graph.own, "the graph")?;
        let mut accesses = vec![self.access(&graph.own, true)];
        accesses.extend(
            graph
                .held
                .iter()
                .map(|(resource, writes)| self.access(resource, *writes)),
        );
        self.submit_now(&mut accesses, |stream| {
            // SAFETY: the graph keeps all that its work uses.
            check(
                unsafe { sys::hipGraphLaunch(graph.as_raw(), stream) },
                "replay a graph",
            )
        })
    }
}

impl Graph {
    /// HIP's handle.
    pub fn as_raw(&self) -> hipGraphExec_t {
        self.executable.get()
    }
}

/// Owns the stream that records, and ends the capture however its closure does.
struct Capture {
    device: DeviceId,
    stream: hipStream_t,
    recording: Arc<Recording>,
    is_open: bool,
}

impl Capture {
    fn begin(real: &Stream) -> Result<Self> {
        let device = real.device();
        let stream = stream::create(device)?;
        let mut this = Self {
            device,
            stream,
            recording: Recording::new(real.timeline().clone(), stream),
            is_open: false,
        };
        let _bound = device.bind()?;
        // In the other modes, to allocate or free anywhere in the thread or process breaks the capture.
        // SAFETY: the stream exists.
        let status =
            unsafe { sys::hipStreamBeginCapture(stream, sys::hipStreamCaptureModeRelaxed) };
        check(status, "start a capture")?;
        this.is_open = true;
        CAPTURE.set(Some(this.recording.clone()));
        Ok(this)
    }

    fn end(&mut self) -> Result<hipGraph_t> {
        self.is_open = false;
        CAPTURE.set(None);
        let _bound = self.device.bind()?;
        let mut graph = ptr::null_mut();
        // SAFETY: the stream exists, and it writes only the handle.
        let status = unsafe { sys::hipStreamEndCapture(self.stream, &mut graph) };
        check(
            status,
            "capture a graph, since HIP cannot record one of its calls",
        )?;
        Ok(graph)
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        let _held = self.recording.finish();
        let unwanted = self.is_open.then(|| self.end());
        let _bound = self.device.bind();
        // SAFETY: nothing else has the graph or the stream.
        unsafe {
            if let Some(Ok(graph)) = unwanted {
                let _ = sys::hipGraphDestroy(graph);
            }
            let _ = sys::hipStreamDestroy(self.stream);
        }
    }
}

fn instantiate(device: DeviceId, graph: hipGraph_t, held: Vec<Held>) -> Result<Graph> {
    let _bound = device.bind()?;
    let mut executable = ptr::null_mut();
    // SAFETY: the graph exists, and it writes only the handle.
    let status = unsafe {
        sys::hipGraphInstantiate(&mut executable, graph, ptr::null_mut(), ptr::null_mut(), 0)
    };
    let outcome = check(status, "prepare a graph");
    let (graph, executable) = (Handle::new(graph), Handle::new(executable));
    let own = Resource::new(device, move || {
        // SAFETY: both exist, if HIP made the second, and no work uses them.
        unsafe {
            if status == sys::hipSuccess {
                let _ = sys::hipGraphExecDestroy(executable.get());
            }
            let _ = sys::hipGraphDestroy(graph.get());
        }
    });
    outcome.map(|()| Graph {
        own,
        executable,
        held,
    })
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Graph({:?} on {})", self.executable, self.own.device)
    }
}
