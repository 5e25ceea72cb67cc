//! A software GPU: a library for `LD_PRELOAD` that takes the place of AMD's kernel driver.
//!
//! Calls travel one way. [`preload`] catches what the runtime asks of libc and libdrm, `driver`
//! answers the ioctls, `gpu` works through the queues, and `isa` interprets the machine code.
//! `checks` keeps what it takes to find faults.

#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

/// Ends the process with a message, for anything that the model does not cover.
macro_rules! stop {
    ($($message:tt)*) => {
        $crate::checks::report::stop(format_args!($($message)*), None)
    };
}

mod checks;
mod device;
mod driver;
mod gpu;
mod isa;
pub mod preload;
mod settings;
mod topology;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Writes a line to stderr in one piece, so that the lines of several queues do not mix.
fn log(message: std::fmt::Arguments) {
    let line = format!("gpu-model: {message}\n");
    // There is nowhere to report a closed stderr.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Otherwise the program would wait forever for the thread that panicked.
fn stop_on_panic(work: impl FnOnce()) {
    if std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err() {
        stop!("a thread of the model panicked");
    }
}

/// Locks without regard to poisoning: any panic in this library ends the process.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
