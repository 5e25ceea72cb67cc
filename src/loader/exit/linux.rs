//! Exit handlers and C++ destructors run in the reverse order of their registration, and a library
//! registers its destructors as it is loaded. So a handler that is registered just after the load
//! runs just before the teardown. It changes no other handler's place in that order.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, process};

use super::thread_storage;
use crate::discover::layout::is_runtime_name;
use crate::discover::{Environment, Version};
use crate::files;
use crate::loader::kernels::Kernels;
use crate::loader::{slot, system};
use crate::process::loaded_libraries;

const OFF_SWITCH: &str = "ROCM_HIP_SYS_NO_EXIT_GUARD";

/// Tells when the teardown of some libraries is about to begin.
pub struct Watch {
    libraries: Vec<PathBuf>,
    has_runtime: bool,
    is_armed: AtomicBool,
    has_shut_down: AtomicBool,
}

static WATCHES: Mutex<Vec<&'static Watch>> = Mutex::new(Vec::new());
static IS_UNLOADING: AtomicBool = AtomicBool::new(false);
static RESETS_THREAD: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HAS_LOADED_RUNTIME: Cell<bool> = const { Cell::new(false) };
}

impl Watch {
    pub fn has_shut_down(&self) -> bool {
        self.has_shut_down.load(Ordering::SeqCst)
    }
}

/// The watch over the library at `path`. Call it as soon as that has been opened.
pub fn watch(path: &Path, environment: &Environment) -> &'static Watch {
    let is_it = |other: &PathBuf| other == path || files::is_same_file(other, path);
    let known = (watches().iter().copied()).find(|watch| watch.libraries.iter().any(is_it));
    let watch = known.unwrap_or_else(|| start_watching(vec![path.to_owned()]));
    let is_armed = !environment.is_on(OFF_SWITCH);
    watch.is_armed.store(is_armed, Ordering::SeqCst);
    watch
}

/// Call it on the thread that has just brought HIP `version` into the process.
pub fn note_own_runtime(version: Version, environment: &Environment) {
    if environment.is_on(OFF_SWITCH) || !thread_storage::dangles_in(version) {
        return;
    }
    HAS_LOADED_RUNTIME.with(|has| has.set(true));
    RESETS_THREAD.store(true, Ordering::SeqCst);
    if !is_main_thread() {
        // An ordinary exit needs the handler then, also after a plugin that holds it is closed.
        system::pin_own_file();
    }
}

/// Whether the shared library that holds this code is being closed, in a process that goes on.
pub fn is_unloading() -> bool {
    IS_UNLOADING.load(Ordering::SeqCst)
}

fn watches() -> MutexGuard<'static, Vec<&'static Watch>> {
    WATCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start_watching(libraries: Vec<PathBuf>) -> &'static Watch {
    #[allow(improper_ctypes)] // C only hands `watch` back.
    extern "C" {
        /// Identifies the program or shared library that holds this code.
        static __dso_handle: *mut c_void;
        fn __cxa_atexit(
            handler: extern "C" fn(&'static Watch),
            watch: &'static Watch,
            owner: *mut c_void,
        ) -> c_int;
    }
    let watch = Box::leak(Box::new(Watch {
        has_runtime: has_runtime(&libraries),
        libraries,
        is_armed: AtomicBool::new(false),
        has_shut_down: AtomicBool::new(false),
    }));
    watches().push(watch);
    // SAFETY: the linker defines the handle, which ends the registration before this code is
    // unloaded. The argument is never freed.
    unsafe { __cxa_atexit(before_teardown, watch, __dso_handle) };
    watch
}

fn has_runtime(libraries: &[PathBuf]) -> bool {
    (libraries.iter()).any(|path| is_runtime_name(&files::name(path)))
}

extern "C" fn before_teardown(watch: &'static Watch) {
    if is_unloading() || !watch.is_armed.load(Ordering::SeqCst) {
        return;
    }
    if watch.has_runtime {
        if RESETS_THREAD.load(Ordering::SeqCst) && !HAS_LOADED_RUNTIME.with(Cell::get) {
            thread_storage::forget_exiting_thread();
        }
        if let Some(kernels) = Kernels::installed() {
            (kernels.release)();
        }
    }
    watch.has_shut_down.store(true, Ordering::SeqCst);
    slot::unbind_all();
}

fn is_main_thread() -> bool {
    let thread = fs::read_link("/proc/thread-self");
    thread.is_ok_and(|thread| files::name(&thread) == process::id().to_string())
}

/// A runtime that was loaded before this code is torn down after all of this code's own handlers.
/// The number puts this ahead of the constructors that register them.
#[cfg(not(miri))]
#[used]
#[link_section = ".init_array.00100"]
static WATCH_EARLIER_RUNTIME: extern "C" fn() = {
    extern "C" fn at_start() {
        let libraries = loaded_libraries();
        if has_runtime(&libraries) {
            start_watching(libraries);
        }
    }
    at_start
};

/// `dlclose` runs this before the library's exit handlers, and `exit` after them.
#[used]
#[link_section = ".fini_array"]
static NOTE_UNLOADING: extern "C" fn() = {
    extern "C" fn at_end() {
        IS_UNLOADING.store(true, Ordering::SeqCst);
    }
    at_end
};
