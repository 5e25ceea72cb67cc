//! The error of every call that can fail.

use std::fmt;

use rocm_hip_sys as sys;

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an [`Error`], for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no HIP runtime, no GPU, or none of that number.
    NoGpu,
    /// The GPU, or the host's pinned memory, has no room.
    OutOfMemory,
    /// A program does not compile. The message has the compiler's log.
    Compilation,
    /// The arguments or the sizes of a launch do not fit its kernel.
    Launch,
    /// Lengths or shapes do not agree, a name is unknown, or a value belongs to another GPU.
    InvalidInput,
    /// The call cannot be part of a graph.
    Capture,
    /// HIP or a library failed, is absent or lacks code for the GPU; [`Error::cause`] tells which.
    Hip,
    /// Made by [`Error::other`].
    Other,
}

/// What failed, and what to do about it where that is known.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    cause: Option<sys::Error>,
}

impl Error {
    /// An error of your own, for example to give up a [capture](crate::Stream::capture).
    pub fn other(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, message.to_string())
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The error of rocm-hip-sys behind this one, with HIP's status or the compiler's log.
    /// The message includes its text.
    pub fn cause(&self) -> Option<&sys::Error> {
        self.cause.as_ref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            cause: None,
        }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// Names the `action` that failed, which goes on from "cannot".
    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        self.message = format!("cannot {action}: {}", self.message);
        self
    }
}

/// Turns the status of the HIP function that was to do `action` into a `Result`.
#[inline]
pub(crate) fn check(status: sys::hipError_t, action: impl fmt::Display) -> Result<()> {
    sys::check(status).map_err(|cause| failure(cause, &action))
}

#[cold]
pub(crate) fn failure(cause: sys::Error, action: &dyn fmt::Display) -> Error {
    // HIP 7 keeps the error, and ROCm's libraries would report it as that of their next launch.
    // SAFETY: it takes nothing.
    let _ = unsafe { sys::hipGetLastError() };
    Error::from(cause).during(action)
}

impl From<sys::Error> for Error {
    fn from(cause: sys::Error) -> Self {
        let (kind, advice) = match (cause.kind(), cause.status()) {
            (sys::ErrorKind::NoRuntime, _) => (ErrorKind::NoGpu, ""),
            (sys::ErrorKind::Hiprtc, _) => (ErrorKind::Compilation, ""),
            (sys::ErrorKind::InvalidInput, _) => (ErrorKind::InvalidInput, ""),
            (_, Some(sys::hipErrorOutOfMemory)) => (
                ErrorKind::OutOfMemory,
                "; ask for less, or drop buffers and the graphs that hold them",
            ),
            (_, Some(sys::hipErrorIllegalAddress | sys::hipErrorLaunchFailure)) => (
                ErrorKind::Hip,
                "; an earlier kernel has failed, and `cargo software-gpu` can tell which and where",
            ),
            _ => (ErrorKind::Hip, ""),
        };
        Self {
            kind,
            message: format!("{cause}{advice}"),
            cause: Some(cause),
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The message, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}
