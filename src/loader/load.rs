//! Loads the runtime that the search finds, once for the process.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::kernels::Kernels;
use super::runtime::Runtime;
use super::{exit, open, turn};
use crate::discover::{
    Environment, NotFound, Place, Rejection, RejectionKind, Search, Source, Trace,
};
use crate::text::{shown, tell_stderr};
use crate::{files, Error, ErrorKind};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// The last search's failure. It is read and written only within a turn.
static FAILURE: Mutex<Option<Error>> = Mutex::new(None);
static FAILED_SEARCHES: AtomicUsize = AtomicUsize::new(0);

/// Loads the HIP runtime, or says what was searched and what to do.
///
/// Any HIP function loads the runtime at its first call, so this is needed only for its result.
/// A success lasts for the life of the process. After a failure, only this function searches again.
/// [`Environment::search`] gives the order.
///
/// Loading may start the runtime, so set variables such as `HIP_VISIBLE_DEVICES` first. If a variable
/// such as `ROCM_PATH` leads to nothing usable and another installation is loaded, one line on stderr says so.
pub fn load() -> Result<&'static Runtime, Error> {
    // A search that fails while this thread waits for its turn is as fresh as its own would be.
    load_unless_failures_exceed(FAILED_SEARCHES.load(Ordering::Relaxed))
}

/// Loads the installation at `path`, and no other. Call it before any HIP function.
///
/// `path` is a prefix, as `ROCM_PATH` would name it, or the runtime's own file. No variable can
/// overrule it. If it fails, HIP's functions report that failure until [`load`] or another call
/// to this function succeeds.
///
/// ```no_run
/// let bundled = rocm_hip_sys::load_from("/opt/my-program/rocm");
/// let runtime = bundled.or_else(|_| rocm_hip_sys::load())?;
/// # Ok::<(), rocm_hip_sys::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::NoRuntime`] if no usable runtime is there, and [`ErrorKind::OtherRuntime`] if the
/// process already holds another one.
pub fn load_from(path: impl AsRef<Path>) -> Result<&'static Runtime, Error> {
    turn::take(|| load_from_in_turn(path.as_ref())).map(with_kernels)
}

fn load_from_in_turn(path: &Path) -> Result<&'static Runtime, Error> {
    let environment = Environment::current();
    let place = Place::chosen_by_program(path, &environment);
    let held = loaded().map(|runtime| runtime.installation().runtime_library());
    let Some(held) = held.or(environment.loaded_runtime().map(AsRef::as_ref)) else {
        return publish(search_and_open(&environment, |search| {
            search.run_in(&place)
        }));
    };
    if !place
        .runtimes(&environment)
        .any(|runtime| files::is_same_file(&runtime, held))
    {
        let (path, held) = (shown(&place.path), shown(held));
        let message = format!(
            "cannot load HIP from {path}: this process has already loaded {held}, and two runtimes cannot \
             share a process. Call `load_from` before anything uses HIP, or use the loaded runtime"
        );
        return Err(Error::new(ErrorKind::OtherRuntime, message));
    }
    loaded().map_or_else(
        || publish(search_and_open(&environment, |search| search.run())),
        Ok,
    )
}

/// The HIP runtime if this process holds one already, whoever loaded it; otherwise `None`.
///
/// It never brings a runtime into the process, so a plugin or a profiler can use HIP only where its
/// host does.
///
/// # Errors
///
/// If the process holds a runtime that this crate cannot use, such as one of an unknown major.
pub fn load_if_in_process() -> Result<Option<&'static Runtime>, Error> {
    let is_held = || turn::take(|| Ok(Environment::current().loaded_runtime().is_some()));
    (loaded().is_some() || is_held()?).then(load).transpose()
}

/// Whether the HIP runtime loads. That does not mean that there is a GPU: ask [`devices`](crate::devices).
///
/// After a failure it stays `false` until a call to [`load`] succeeds.
pub fn is_available() -> bool {
    load_once().is_ok()
}

/// Like `load`, but repeats an earlier failure without searching.
pub(crate) fn load_once() -> Result<&'static Runtime, Error> {
    load_unless_failures_exceed(0)
}

pub(crate) fn loaded() -> Option<&'static Runtime> {
    RUNTIME.get()
}

fn load_unless_failures_exceed(failures: usize) -> Result<&'static Runtime, Error> {
    if let Some(runtime) = loaded() {
        return Ok(with_kernels(runtime));
    }
    turn::take(|| {
        let failure = FAILURE
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        match (loaded(), failure) {
            (Some(runtime), _) => Ok(runtime),
            (None, Some(error)) if FAILED_SEARCHES.load(Ordering::Relaxed) > failures => Err(error),
            (None, _) => publish(search_and_open(&Environment::current(), |search| {
                search.run()
            })),
        }
    })
    .map(with_kernels)
}

fn with_kernels(runtime: &'static Runtime) -> &'static Runtime {
    if let Some(kernels) = Kernels::installed() {
        (kernels.register)();
    }
    runtime
}

/// Makes the outcome of a search that of the process.
fn publish(outcome: Result<Runtime, Error>) -> Result<&'static Runtime, Error> {
    match outcome {
        Ok(runtime) => Ok(RUNTIME.get_or_init(|| runtime)),
        Err(error) => {
            FAILED_SEARCHES.fetch_add(1, Ordering::Relaxed);
            *FAILURE.lock().unwrap_or_else(PoisonError::into_inner) = Some(error.clone());
            Err(error)
        }
    }
}

fn search_and_open(
    environment: &Environment,
    run: impl FnOnce(Search) -> Trace,
) -> Result<Runtime, Error> {
    let mut opened = None;
    let mut open = |path: &Path, from_files| {
        let (library, version) = open::runtime(path, from_files, environment)
            .map_err(|reason| Rejection::of_library(RejectionKind::LoadFailed, path, &reason))?;
        opened = Some(library);
        Ok(version)
    };
    let trace = run(Search::new(environment).opening_with(&mut open));
    trace.print_if_debugging(environment);

    let installation = trace.installation()?.clone();
    for candidate in trace.unusable_variables() {
        let prefix = shown(installation.prefix());
        tell_stderr(format_args!("{candidate}. Using {prefix} instead."));
    }
    let library = opened.ok_or_else(|| NotFound::new(trace.clone()))?;
    if *installation.source() != Source::InProcess {
        exit::note_own_runtime(installation.version(), environment);
    }
    Ok(Runtime::new(library, installation, trace))
}
