//! Status codes as `Result`s.

use std::ffi::{c_char, c_int, c_uint, CStr};
use std::panic::Location;

use crate::discover::{Environment, Verdict};
use crate::loader::lazy::hip::{HIPRTC, RUNTIME};
use crate::loader::{self, refusal, Address, LazyLibrary};
use crate::text::shown;
use crate::{hipError_t, hiprtcResult, Error, ErrorKind};

type Names = &'static [(c_uint, &'static str)];

/// Those of the runtime and of hiprtc, so that a status has its name with no runtime to ask.
const NAMES: (Names, Names) = include!("../bindings/status_names.rs");

/// Turns the status of a HIP function into a `Result`.
///
/// The error gives HIP's name for the status. If this crate refused the call, it also says why.
/// Its `Debug` form, which `main` prints, begins with the file and line of this call.
///
/// ```
/// use rocm_hip_sys::{check, hipErrorOutOfMemory, hipSuccess};
///
/// assert!(check(hipSuccess).is_ok());
/// let error = check(hipErrorOutOfMemory).unwrap_err();
/// assert!(error.to_string().starts_with("hipErrorOutOfMemory (2)"));
/// assert_eq!(error.status(), Some(hipErrorOutOfMemory));
/// assert!(format!("{error:?}").starts_with(file!()));
/// ```
#[inline]
#[track_caller]
pub fn check(status: hipError_t) -> Result<(), Error> {
    match status {
        crate::hipSuccess => Ok(()),
        _ => Err(runtime_error(status)),
    }
}

/// Like [`check`], for the status of a hiprtc function. Both are plain integers, with different meanings.
#[inline]
#[track_caller]
pub fn check_hiprtc(status: hiprtcResult) -> Result<(), Error> {
    match status {
        crate::HIPRTC_SUCCESS => Ok(()),
        _ => Err(hiprtc_error(status)),
    }
}

#[cold]
#[track_caller]
fn runtime_error(status: hipError_t) -> Error {
    let ask = |function| {
        type Describe = unsafe extern "C" fn(hipError_t) -> *const c_char;
        // Describing an error must not be what loads the runtime.
        if loader::loaded().is_none() && !cfg!(feature = "link") {
            return None;
        }
        let address = loader::hip_function(function, loader::COMPILED).ok()?;
        // SAFETY: both functions take any number, and return null or a static C string.
        let text = unsafe {
            let text = std::mem::transmute::<Address, Describe>(address)(status);
            text.as_ref().map(|text| CStr::from_ptr(text))
        };
        Some(text?.to_string_lossy().into_owned())
    };
    let name = name(NAMES.0, status).or_else(|| ask("hipGetErrorName"));
    let name = name.unwrap_or_else(|| "unknown HIP status".to_owned());
    let description = ask("hipGetErrorString").filter(|text| *text != name);
    let description = description
        .map(|text| format!(": {text}"))
        .unwrap_or_default();
    let mut message = format!("{name} ({status}){description}");
    if cfg!(windows) && status == crate::hipErrorNoDevice {
        message.extend(older_runtime_advice());
    }
    let error = explained(ErrorKind::Hip, message, &RUNTIME, status as c_int);
    error.with(|details| details.status = Some(status))
}

/// On Windows the newest runtime is taken, though only an older one may support the GPU.
fn older_runtime_advice() -> Option<String> {
    let loaded = loader::loaded()?.installation().version();
    let trace = Environment::current().search_all();
    let older = trace
        .candidates()
        .iter()
        .find_map(|candidate| match candidate.verdict() {
            Verdict::Shadowed(other) if other.version().major() < loaded.major() => Some(other),
            _ => None,
        })?;
    Some(format!(
        ". HIP {loaded} sees no GPU, but the older HIP {} is installed too, and may support yours. \
         To use it, set HIP_PATH to {}",
        older.version(),
        shown(older.runtime_library())
    ))
}

#[cold]
#[track_caller]
fn hiprtc_error(status: hiprtcResult) -> Error {
    let name = name(NAMES.1, status).unwrap_or_else(|| "unknown hiprtc status".to_owned());
    let error = explained(
        ErrorKind::Hiprtc,
        format!("{name} ({status})"),
        &HIPRTC,
        status as c_int,
    );
    error.with(|details| details.hiprtc_status = Some(status))
}

impl LazyLibrary {
    /// Turns a status of this library into a `Result`, as [`check`] does for HIP. Success is 0.
    #[inline]
    #[track_caller]
    pub fn check(&self, status: c_int) -> Result<(), Error> {
        match status {
            0 => Ok(()),
            _ => Err(self.error(status)),
        }
    }

    #[cold]
    #[track_caller]
    fn error(&self, status: c_int) -> Error {
        let unknown = || format!("unknown {} status", self.description.name);
        let name = name(self.status_names, status).unwrap_or_else(unknown);
        let error = explained(
            ErrorKind::Library,
            format!("{name} ({status})"),
            self,
            status,
        );
        error.with(|details| details.library_status = Some(status))
    }
}

fn name<Status: PartialEq>(names: &[(Status, &str)], status: Status) -> Option<String> {
    let entry = names.iter().find(|(value, _)| *value == status);
    entry.map(|(_, name)| (*name).to_owned())
}

/// The error for a status of `library`, with the reason if the loader refused the call.
#[track_caller]
fn explained(kind: ErrorKind, message: String, library: &LazyLibrary, status: c_int) -> Error {
    let error = match refusal::take(&library.description, status) {
        None => match library.guard.and_then(|guard| guard.cause_of(status)) {
            Some(cause) => Error::new(kind, format!("{message}: {cause}")),
            None => Error::new(kind, message),
        },
        Some(reason) if reason.kind() == ErrorKind::UnsupportedGpu || !library.is_available() => {
            reason.with(|details| details.message = format!("{message}: {}", details.message))
        }
        // The library returns these statuses too, and the refusal may belong to an earlier call.
        Some(reason) => Error::new(
            kind,
            format!("{message}. This thread's last refused call: {reason}"),
        ),
    };
    let caller = Some(Location::caller());
    error.with(|details| details.caller = caller)
}
