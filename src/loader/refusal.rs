//! Calls that the loader answers in place of the library: their status, and the reason behind it.

use std::cell::Cell;
use std::ffi::c_int;

use super::last_error;
use super::load::loaded;
use crate::description::{Description, Packaging};
use crate::{Error, ErrorKind};

struct Refusal {
    library: &'static str,
    status: c_int,
    reason: Error,
}

thread_local! {
    // For MinGW, clippy does not see the `const`.
    #[allow(clippy::missing_const_for_thread_local)]
    static LAST: Cell<Option<Refusal>> = const { Cell::new(None) };
}

/// The status that a call to `library` returns when it is refused for `reason`, which is kept for [`take`].
pub fn record(library: &Description, reason: Error) -> c_int {
    let running = loaded().filter(|runtime| runtime.check_running().is_ok());
    let status = match reason.kind() {
        ErrorKind::MissingFunction => library.missing_function,
        ErrorKind::AbiMismatch => library.other_abi,
        _ if loaded().is_some() && running.is_none() => {
            library.shut_down.unwrap_or(library.unavailable)
        }
        _ => library.unavailable,
    };
    if let (Some(runtime), Packaging::Runtime) = (running, library.packaging) {
        last_error::set(runtime, status);
    }
    let library = library.name;
    // A thread that is ending has no storage left, and no use for the reason.
    let _ = LAST.try_with(|last| {
        last.set(Some(Refusal {
            library,
            status,
            reason,
        }))
    });
    status
}

/// The reason of this thread's last refusal, if that gave this status of this library.
pub fn take(library: &Description, status: c_int) -> Option<Error> {
    let refusal = LAST.try_with(Cell::take).ok()??;
    ((refusal.library, refusal.status) == (library.name, status)).then_some(refusal.reason)
}
