//! A temporary folder that is removed on Ctrl-C too.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{env, fs, process, thread};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::outcome::Fallible;

const POLL: Duration = Duration::from_millis(20);
const TEMPORARY_DIR: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };

pub struct Scratch(Arc<Shared>);

struct Shared {
    dir: PathBuf,
    /// The signal that arrived, or 0.
    signal: Arc<AtomicUsize>,
    /// Held during work that a signal must wait for.
    busy: Mutex<()>,
}

impl Scratch {
    /// Call it before any thread starts, because it sets a variable.
    pub fn new() -> Fallible<Self> {
        let signal = Arc::<AtomicUsize>::default();
        for number in ending_signals() {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        let dir = tempfile::tempdir().map_err(|error| {
            format!("cannot make a temporary folder: {error}; set {TEMPORARY_DIR} to a usable one")
        })?;
        let (dir, busy) = (dir.keep(), Mutex::default());
        // An interrupted compiler leaves files of its own, so those go here too.
        env::set_var(TEMPORARY_DIR, &dir);

        let this = Self(Arc::new(Shared { dir, signal, busy }));
        let watched = this.0.clone();
        thread::spawn(move || loop {
            watched.end_if_signalled();
            thread::sleep(POLL);
        });
        Ok(this)
    }

    pub fn path(&self) -> &Path {
        &self.0.dir
    }

    pub fn uninterrupted<T>(&self, work: impl FnOnce() -> T) -> T {
        let _busy = self.0.busy.lock().unwrap_or_else(PoisonError::into_inner);
        work()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.0.remove();
        // Ctrl-C also ends the compiler, and that failure is no news to the user.
        self.0.end_if_signalled();
    }
}

impl Shared {
    /// A compiler that is still running may add a file meanwhile.
    fn remove(&self) {
        for _ in 0..50 {
            if fs::remove_dir_all(&self.dir).is_ok() || !self.dir.exists() {
                return;
            }
            thread::sleep(POLL);
        }
    }

    fn end_if_signalled(&self) {
        let signal = self.signal.load(Ordering::SeqCst) as c_int;
        if signal != 0 {
            let _busy = self.busy.lock();
            self.remove();
            // A shell stops its script only if the signal itself ended the program.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            process::exit(128 + signal);
        }
    }
}

#[cfg(unix)]
fn ending_signals() -> Vec<c_int> {
    // SAFETY: all zeroes are a `sigaction`, and the call only reads the present action into it.
    let is_under_nohup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    };
    let hang_up = (!is_under_nohup).then_some(libc::SIGHUP);
    [SIGINT, SIGTERM].into_iter().chain(hang_up).collect()
}

#[cfg(not(unix))]
fn ending_signals() -> Vec<c_int> {
    vec![SIGINT, SIGTERM]
}
