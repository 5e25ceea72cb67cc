//! Faults that make a sound release fail on a supported GPU, and so must be ruled out first.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use super::record::{Cause, Facts};
use crate::probe::{self, Ending, Probe};

/// The variables that name the temporary folder, in the order in which LLVM reads them.
const TEMP_VARIABLES: &[&str] = if cfg!(windows) {
    &["TMP", "TEMP"]
} else {
    &["TMPDIR", "TMP", "TEMP", "TEMPDIR"]
};

pub fn find_cause(facts: &Facts, limit: Duration) -> Option<Cause> {
    if facts.is_ready() {
        return None;
    }
    if facts.has_compiled() {
        // With no GPU in the machine, no variable is to blame.
        let may_run = !facts.listing.gpus.is_empty() || !facts.driver.gpus.is_empty();
        let probe = Probe::RunKernel { device: 0 };
        return may_run.then(|| variables(facts, &probe, limit)).flatten();
    }
    let no_hiprtc = facts
        .failures()
        .find(|failure| failure.ending == Ending::NoHiprtc);
    if let Some(failure) = no_hiprtc {
        let is_about_comgr = failure.detail.contains("amd_comgr");
        return is_about_comgr.then(|| Cause::NoComgr(failure.detail.clone()));
    }
    temp_dir()
        .or_else(|| env::current_dir().is_err().then_some(Cause::NoWorkingDir))
        .or_else(|| variables(facts, &Probe::CompileKernel, limit))
}

/// The fewest variables without which `probe` succeeds.
fn variables(facts: &Facts, probe: &Probe, limit: Duration) -> Option<Cause> {
    let works_without = |names: &[&str]| probe::ask(probe, names, limit).1.is_ok();
    let mut guilty = facts.variables.suspects();
    // A fault that comes and goes must not be blamed on a variable.
    if guilty.is_empty() || !works_without(&guilty) || works_without(&[]) {
        return None;
    }
    for name in guilty.clone() {
        let others: Vec<_> = guilty
            .iter()
            .copied()
            .filter(|&other| other != name)
            .collect();
        if !others.is_empty() && works_without(&others) {
            guilty = others;
        }
    }
    Some(Cause::Variables(
        guilty.into_iter().map(str::to_owned).collect(),
    ))
}

fn temp_dir() -> Option<Cause> {
    let mut named = TEMP_VARIABLES
        .iter()
        .filter_map(|&name| Some((name, PathBuf::from(env::var_os(name)?))))
        .peekable();
    let default = if cfg!(windows) {
        env::temp_dir()
    } else {
        "/tmp".into()
    };
    let (variable, dir) = (named.peek().cloned()).unwrap_or((TEMP_VARIABLES[0], default.clone()));
    try_writing_in(&dir).err()?;

    let mut to_unset = Vec::new();
    while let Some((name, _)) = named.next_if(|(_, dir)| try_writing_in(dir).is_err()) {
        to_unset.push(name);
    }
    if named.peek().is_none() && try_writing_in(&default).is_err() {
        to_unset.clear();
    }
    Some(Cause::NoTempDir {
        exists: dir.exists(),
        dir,
        variable,
        to_unset,
    })
}

fn try_writing_in(dir: &Path) -> io::Result<()> {
    let own = tempfile::tempdir_in(dir)?;
    fs::write(own.path().join("test"), "test")
}
