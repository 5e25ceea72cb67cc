//! Lets a program exit as safely as one that is linked to HIP.
//!
//! A linked library is torn down after all of the program's exit handlers. One that is loaded later
//! is torn down before the handlers that were registered earlier, which may still call it.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, ErrorKind};

static HAS_SHUT_DOWN: AtomicBool = AtomicBool::new(false);

/// Fails once the runtime's teardown has begun.
pub fn check_running() -> Result<(), Error> {
    if HAS_SHUT_DOWN.load(Ordering::SeqCst) {
        let message =
            "the process is exiting, and HIP has shut down; the driver frees what is left";
        return Err(Error::new(ErrorKind::ProcessState, message.to_owned()));
    }
    Ok(())
}

pub use guard::{install_guard, renew_guard};

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod guard {
    use std::ffi::{c_int, c_void};

    use super::*;
    use crate::discover::{Environment, Installation, Source};
    use crate::loader::function;
    use crate::loader::system::{self, thread_storage};

    const OFF_SWITCH: &str = "ROCM_HIP_SYS_NO_EXIT_GUARD";

    static IS_ARMED: AtomicBool = AtomicBool::new(false);
    static RESETS_THREAD: AtomicBool = AtomicBool::new(false);

    extern "C" {
        /// Identifies the program or shared library that holds this code, or is null.
        static __dso_handle: *mut c_void;
        fn atexit(handler: extern "C" fn()) -> c_int;
        fn __cxa_finalize(handle: *mut c_void);
    }

    /// Call it when the runtime of `installation` has just been loaded.
    pub fn install_guard(installation: &Installation, environment: &Environment) {
        // A runtime that other code has loaded is that code's to look after.
        if environment.is_on(OFF_SWITCH) || *installation.source() == Source::InProcess {
            return;
        }
        if thread_storage::may_dangle_in(installation.version()) {
            RESETS_THREAD.store(true, Ordering::SeqCst);
            // The handler would otherwise run when a plugin is closed, and be gone at exit.
            system::pin_own_file();
        }
        IS_ARMED.store(true, Ordering::SeqCst);
        renew_guard();
    }

    /// Call it after each further library is loaded, so that the guard runs before its teardown too.
    pub fn renew_guard() {
        if IS_ARMED.load(Ordering::SeqCst) {
            // SAFETY: the handler takes nothing. It runs after the exiting thread's destructors,
            // and, being registered later, before the teardown of what has been loaded.
            unsafe { atexit(before_teardown) };
        }
    }

    extern "C" fn before_teardown() {
        if !IS_ARMED.swap(false, Ordering::SeqCst) {
            return;
        }
        if RESETS_THREAD.load(Ordering::SeqCst) {
            thread_storage::forget_exiting_thread();
        }
        // SAFETY: the linker defines the handle. The call runs, in their order, the exit handlers
        // that this program or library still has, and marks each as done. Null would mean those of
        // every library.
        unsafe {
            if !__dso_handle.is_null() {
                __cxa_finalize(__dso_handle);
            }
        }
        // Any other handler gets a status in place of a crash.
        HAS_SHUT_DOWN.store(true, Ordering::SeqCst);
        function::unbind_all();
    }
}

/// Windows unloads DLLs after the program's exit handlers, however they were loaded.
#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
mod guard {
    use crate::discover::{Environment, Installation};

    pub fn install_guard(_: &Installation, _: &Environment) {}

    pub fn renew_guard() {}
}
