//! Faults that make a sound release fail on a supported GPU, and so must be ruled out first.

use std::env;
use std::time::Duration;

use rocm_hip_sys::rtc::temporary::{self, Folder};

use super::record::{Cause, Facts};
use crate::driver::System;
use crate::probe::{self, Ending, Probe};
use crate::variables::DXG_DETECTION;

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

fn variables(facts: &Facts, probe: &Probe, limit: Duration) -> Option<Cause> {
    let mut suspects = facts.variables.suspects();
    // Without it, HIP on WSL 2 starts only because it looks for no GPU.
    suspects.retain(|&name| name != DXG_DETECTION || facts.driver.system != System::Wsl);
    guilty_among(suspects, probe, limit).map(Cause::Variables)
}

/// The fewest of these variables without which `probe` succeeds.
pub fn guilty_among(mut guilty: Vec<&str>, probe: &Probe, limit: Duration) -> Option<Vec<String>> {
    let works_without = |names: &[&str]| probe::ask(probe, names, limit).1.is_ok();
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
    Some(guilty.into_iter().map(str::to_owned).collect())
}

fn temp_dir() -> Option<Cause> {
    let (variable, dir) = temporary::location(&[]);
    Folder::inside(&dir).err()?;
    Some(Cause::NoTempDir {
        exists: dir.exists(),
        dir,
        variable: variable.unwrap_or(temporary::VARIABLES[0]),
        to_unset: variables_before_usable_temp_dir().unwrap_or_default(),
    })
}

fn variables_before_usable_temp_dir() -> Option<Vec<&'static str>> {
    let mut unset = Vec::new();
    loop {
        let (variable, dir) = temporary::location(&unset);
        if Folder::inside(&dir).is_ok() {
            return Some(unset);
        }
        unset.push(variable?);
    }
}
