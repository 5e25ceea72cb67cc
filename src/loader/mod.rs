//! Loads the runtime that the search finds, once for the whole process.

mod abi;
pub(crate) mod declare;
mod runtime;
#[cfg(not(feature = "link"))]
mod slot;
pub(crate) mod system;

use std::ffi::{c_int, c_void};
use std::io;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

pub use runtime::Runtime;
use system::Library;

use crate::discover::{
    self, Environment, ExtraMajors, Process, Rejection, RejectionKind, Search, Version,
};
use crate::text::shown;
use crate::{os_bytes, Error};

pub(crate) type Address = NonNull<c_void>;

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// The last search's failure. The lock is held during a search, so that there is one at a time.
static FAILURE: Mutex<Option<Error>> = Mutex::new(None);
static FAILED_SEARCHES: AtomicUsize = AtomicUsize::new(0);

/// Loads the HIP runtime, or says what was searched and what to do.
///
/// Any HIP function loads the runtime at its first call, so this is needed only for its result.
/// A success lasts for the life of the process. After a failure, only this function searches again.
/// [`Environment::search`] gives the order.
///
/// Loading starts the runtime, so set variables such as `HIP_VISIBLE_DEVICES` before. A variable
/// such as `ROCM_PATH` that had to be passed over is reported in one line on stderr.
pub fn load() -> Result<&'static Runtime, Error> {
    // A search that fails while this thread waits for the lock is as fresh as its own would be.
    load_unless_failures_exceed(FAILED_SEARCHES.load(Ordering::Relaxed))
}

/// Like `load`, but repeats an earlier failure without searching.
pub(crate) fn load_once() -> Result<&'static Runtime, Error> {
    load_unless_failures_exceed(0)
}

pub(crate) fn loaded() -> Option<&'static Runtime> {
    RUNTIME.get()
}

/// Whether the HIP runtime loads. That does not mean that there is a GPU: ask [`devices`](crate::devices).
///
/// After a failure it stays `false` until a call to [`load`] succeeds.
pub fn is_available() -> bool {
    load_once().is_ok()
}

/// The folder that holds `hip/`, for a compiler's `-I`.
///
/// It belongs to the loaded runtime or, before any load, to the first installation that passes the
/// file checks. This function loads nothing.
///
/// # Errors
///
/// [`io::ErrorKind::NotFound`] without an installation or without its headers;
/// [`io::ErrorKind::InvalidData`] if the path is not UTF-8, which
/// [`Installation::include_dir`](discover::Installation::include_dir) can still give.
pub fn get_hip_include_path() -> io::Result<String> {
    let trace;
    let installation = match loaded() {
        Some(runtime) => runtime.installation(),
        None => {
            let environment = Environment::current();
            trace = environment.search();
            trace.print_if_debugging(&environment);
            trace
                .installation()
                .map_err(|error| io::Error::new(io::ErrorKind::NotFound, error))?
        }
    };
    let dir = installation.include_dir().ok_or_else(|| {
        let message = format!(
            "HIP {} in {} has no headers of its version; install its development package \
             (hip-dev, libamdhip64-dev, rocm-hip-devel or the HIP SDK), or set HIP_PATH to a prefix that has them",
            installation.version(),
            shown(installation.prefix()),
        );
        io::Error::new(io::ErrorKind::NotFound, message)
    })?;
    dir.to_str().map(str::to_owned).ok_or_else(|| {
        let message = format!(
            "HIP's headers are in {}, whose name is not UTF-8; rename it",
            shown(dir)
        );
        io::Error::new(io::ErrorKind::InvalidData, message)
    })
}

fn load_unless_failures_exceed(failures: usize) -> Result<&'static Runtime, Error> {
    if let Some(runtime) = loaded() {
        return Ok(runtime);
    }
    let mut failure = FAILURE.lock().unwrap_or_else(PoisonError::into_inner);
    match (loaded(), &*failure) {
        (Some(runtime), _) => return Ok(runtime),
        (None, Some(error)) if FAILED_SEARCHES.load(Ordering::Relaxed) > failures => {
            return Err(error.clone())
        }
        (None, _) => {}
    }
    match search_and_open() {
        Ok(runtime) => Ok(RUNTIME.get_or_init(|| runtime)),
        Err(error) => {
            FAILED_SEARCHES.fetch_add(1, Ordering::Relaxed);
            Err(failure.insert(error).clone())
        }
    }
}

fn search_and_open() -> Result<Runtime, Error> {
    let environment = Environment::current();
    let mut opened = None;
    let mut open = |path: &Path| {
        let library = Library::open(path, "hipRuntimeGetVersion")
            .map_err(|reason| Rejection::of_library(RejectionKind::LoadFailed, path, &reason))?;
        opened = Some(library);
        Ok(reported_version(library))
    };
    let trace = Search::new(&environment).opening_with(&mut open).run();
    trace.print_if_debugging(&environment);

    let installation = trace.installation()?.clone();
    for candidate in trace.unusable_variables() {
        let prefix = shown(installation.prefix());
        crate::text::tell_stderr(format_args!("{candidate}. Using {prefix} instead."));
    }
    let library = opened.ok_or_else(|| discover::NotFound::new(trace.clone()))?;
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    system::exit_guard::install_if_needed(&installation);
    Ok(Runtime::new(library, installation, trace))
}

/// Files can mislead: on Windows the driver's runtime is not the SDK's.
fn reported_version(library: Library) -> Option<Version> {
    type GetVersion = unsafe extern "C" fn(*mut c_int) -> crate::hipError_t;
    let address = library.symbol("hipRuntimeGetVersion")?;
    let mut number = 0;
    // SAFETY: the function has had this signature in every HIP, and only writes the number.
    let status = unsafe { std::mem::transmute::<Address, GetVersion>(address)(&mut number) };
    Version::from_runtime(number).filter(|_| status == crate::hipSuccess)
}

impl Environment {
    /// The environment of this process, as [`load`] sees it.
    ///
    /// A setuid program, or one with capabilities, gets no variables: its caller could otherwise
    /// make it load any library.
    pub fn current() -> Self {
        let mut this = Self::for_target(env!("ROCM_HIP_SYS_TARGET"));
        if !system::is_privileged() {
            this = this.with_process_variables();
            this.working_dir = std::env::current_dir().ok();
        }
        let built: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library_dir"));
        this.extra_majors = ExtraMajors::Compiled(abi::COMPILED.major());
        this.process = Some(Process {
            loaded_runtime: system::loaded_library("amdhip64"),
            built_library_dir: Some(os_bytes::to_path(built)).filter(|dir| dir.is_absolute()),
            loader_dirs: system::loader_dirs(),
        });
        this
    }
}
