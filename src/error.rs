//! The error of every safe function that needs HIP.

use std::ffi::c_int;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use crate::discover::{NotFound, Trace};
use crate::{hipError_t, hiprtcResult};

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable runtime was found; [`Error::trace`] has the search.
    NoRuntime,
    /// The runtime is there, but no hiprtc.
    NoHiprtc,
    /// The loaded version lacks the function.
    MissingFunction,
    /// The function's ABI in the loaded version differs from the compiled one.
    AbiMismatch,
    /// A HIP function returned [`Error::status`].
    Hip,
    /// A hiprtc function returned [`Error::hiprtc_status`].
    Hiprtc,
    /// An argument is not valid, such as an architecture that the compiler does not know.
    InvalidInput,
    /// Another library of ROCm is not installed.
    NoLibrary,
    /// Another library of ROCm is installed, but is damaged, lacks a dependency or does not load.
    BrokenLibrary,
    /// A library or [`load_from`](crate::load_from) needs a different HIP runtime from the one in the process.
    OtherRuntime,
    /// A function of another library returned [`Error::library_status`].
    Library,
    /// The process cannot use HIP now: it is exiting, or was forked while HIP was being loaded.
    ProcessState,
    /// A library such as rocBLAS has no code or data for the GPU, or there is no GPU.
    UnsupportedGpu,
}

/// Why HIP cannot be used, or what it reported. The message says what to do, where that is known.
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
pub(crate) struct Details {
    pub kind: ErrorKind,
    pub message: String,
    pub status: Option<hipError_t>,
    pub hiprtc_status: Option<hiprtcResult>,
    pub library_status: Option<c_int>,
    pub log: Option<String>,
    pub caller: Option<&'static Location<'static>>,
    not_found: Option<NotFound>,
}

impl Error {
    /// The kind of error, for a program to act on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The status that a HIP function returned.
    pub fn status(&self) -> Option<hipError_t> {
        self.0.status
    }

    /// The status that a hiprtc function returned.
    pub fn hiprtc_status(&self) -> Option<hiprtcResult> {
        self.0.hiprtc_status
    }

    /// The status that a function of another library, such as hipBLAS, returned.
    pub fn library_status(&self) -> Option<c_int> {
        self.0.library_status
    }

    /// The compiler's log, if a [compilation](crate::rtc) failed. The message includes it.
    pub fn log(&self) -> Option<&str> {
        self.0.log.as_deref()
    }

    /// The search that found no runtime.
    pub fn trace(&self) -> Option<&Trace> {
        self.0.not_found.as_ref().map(NotFound::trace)
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: String) -> Self {
        Self(Arc::new(Details {
            kind,
            message,
            status: None,
            hiprtc_status: None,
            library_status: None,
            log: None,
            caller: None,
            not_found: None,
        }))
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

impl From<NotFound> for Error {
    fn from(error: NotFound) -> Self {
        Self::new(ErrorKind::NoRuntime, error.to_string())
            .with(|details| details.not_found = Some(error))
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// What `main` and `unwrap` print: the message, after the place of the `check` that failed.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.caller {
            Some(caller) => write!(f, "{caller}: {self}"),
            None => write!(f, "{self}"),
        }
    }
}
