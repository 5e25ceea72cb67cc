//! The child's side: answers one probe.

use std::io::{self, Write};
use std::time::Duration;
use std::{process, thread};

use super::hip_jobs;
use super::protocol::{Probe, MARK};

/// Ends a child together with whatever the runtime started in it.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn kill_group(leader: u32) {
    #[cfg(unix)]
    // SAFETY: it takes numbers only. No group has this number unless that child leads it.
    unsafe {
        libc::kill(-(leader as libc::pid_t), libc::SIGKILL);
    }
}

/// Runs `probe`, and outlives neither its answer nor the parent.
pub fn serve(probe: &Probe) {
    #[cfg(unix)]
    // SAFETY: the limit is only read. An expected crash must leave no core file.
    unsafe {
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
    }
    thread::spawn(|| {
        // Writing fails once the parent is gone. To wait on stdin would block LoadLibrary on Windows.
        while io::stdout().write_all(b"\n").is_ok() {
            thread::sleep(Duration::from_millis(200));
        }
        kill_group(process::id());
        process::abort();
    });
    hip_jobs::run(probe, |answer| {
        // The runtime may have left a line unfinished.
        let line = format!("\n{MARK}{}\n", serde_json::json!(answer));
        let _ = io::stdout().write_all(line.as_bytes());
    });
}
