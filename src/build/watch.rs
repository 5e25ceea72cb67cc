//! Tells Cargo to rerun the build script when a file that the compiler read changes.
//!
//! A file that the script itself writes must not be watched. It is newer than the script's start,
//! so Cargo would rerun the script for ever.

use std::env;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::context::Context;
use super::fingerprint::stamp;
use crate::files::real_path;

/// When this process was inside an earlier build. A file saved then was saved by someone else.
static BUILDS: Mutex<Vec<Range<SystemTime>>> = Mutex::new(Vec::new());

/// How far a file's time may lag behind the system's clock.
const CLOCK_LAG: Duration = Duration::from_millis(20);

pub fn note_end_of_build(context: &Context) {
    let mut builds = BUILDS.lock().unwrap_or_else(PoisonError::into_inner);
    builds.push(context.started..SystemTime::now() - CLOCK_LAG);
}

pub fn files<'a>(files: impl IntoIterator<Item = &'a Path>, context: &mut Context) {
    if !context.tells_cargo {
        return;
    }
    let script = Script::of(context);
    for file in files.into_iter().filter(|file| !script.wrote(file)) {
        context.cargo.rerun_if_changed(file);
    }
}

/// Where and when this build script may have written files.
struct Script {
    cargos_dir: Option<PathBuf>,
    out_dir: Option<PathBuf>,
    /// From Cargo's start of the script to the start of this build.
    time: Option<Range<SystemTime>>,
}

impl Script {
    fn of(context: &Context) -> Self {
        let cargos_dir = env::var_os("OUT_DIR").and_then(|dir| real_path(dir.as_ref()).ok());
        // Cargo touches this file as it starts the script, and compares watched files with it.
        let started = ["../invoked.timestamp", "../run/invoked.timestamp"]
            .iter()
            .find_map(|file| stamp(&cargos_dir.as_ref()?.join(file)));
        Self {
            time: started.map(|(_, started)| started..context.started),
            out_dir: real_path(context.out_dir()).ok(),
            cargos_dir,
        }
    }

    fn wrote(&self, file: &Path) -> bool {
        let lies_in = |dir: &Option<PathBuf>| {
            let holds = |dir| real_path(file).is_ok_and(|real| real.starts_with(dir));
            dir.as_ref().is_some_and(holds)
        };
        let (Some(time), Some((_, saved))) = (&self.time, stamp(file)) else {
            return lies_in(&self.cargos_dir);
        };
        if saved < time.start {
            return false;
        }
        let builds = BUILDS.lock().unwrap_or_else(PoisonError::into_inner);
        let by_script = time.contains(&saved) && !builds.iter().any(|span| span.contains(&saved));
        lies_in(&self.cargos_dir) || by_script && lies_in(&self.out_dir)
    }
}
