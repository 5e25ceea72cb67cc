//! Everything that the diagnosis and the reports are made from.

use std::path::PathBuf;

use rocm_hip_sys::gfx::releases::Release;

use super::listing::Listing;
use super::tools::Tool;
use crate::driver::{Driver, System};
use crate::gpu::Gpu;
use crate::library_fit::Library;
use crate::library_trial::{Job, Obstacle, Status};
use crate::probe::{Ending, Failure, Step};
use crate::variables::Variables;

#[derive(Clone, Default)]
pub struct Facts {
    pub listing: Listing,
    /// The GPUs that HIP lists once the filters are unset.
    pub unfiltered: Vec<Gpu>,
    /// How the test kernel failed on each listed GPU; then, if it compiled for none, how it failed
    /// for the reference architecture.
    pub trials: Vec<Option<Failure>>,
    /// What explains those failures, if it is neither the release nor a GPU.
    pub cause: Option<Cause>,
    /// Another runtime on this machine that lists more GPUs.
    pub better_runtime: Option<Listing>,
    pub libraries: Vec<Library>,
    /// In the order of [`Job::ALL`], then of the GPUs.
    pub library_trials: Vec<LibraryTrial>,
    /// Whether the slow jobs were asked for.
    pub is_full: bool,
    pub variables: Variables,
    pub tools: Vec<Tool>,
    pub driver: Driver,
}

#[derive(Clone)]
pub enum Cause {
    /// The compiler library, which both the runtime and hiprtc need, does not load. With the reason.
    NoComgr(String),
    NoTempDir {
        dir: PathBuf,
        exists: bool,
        /// The variable that names it, or else the one that could name another.
        variable: &'static str,
        /// Unsetting these leads to a usable folder. It is empty if none would be usable.
        to_unset: Vec<&'static str>,
    },
    NoWorkingDir,
    /// HIP works once these are unset.
    Variables(Vec<String>),
}

/// One library on one GPU.
#[derive(Clone)]
pub struct LibraryTrial {
    pub job: Job,
    pub device: i32,
    pub obstacles: Vec<Obstacle>,
    /// Whether the job gave the right values.
    pub has_passed: bool,
    pub failure: Option<Failure>,
    /// It succeeds once these are unset.
    pub guilty_variables: Vec<String>,
}

impl LibraryTrial {
    pub fn new(job: Job, device: i32, obstacles: Vec<Obstacle>) -> Self {
        Self {
            job,
            device,
            obstacles,
            has_passed: false,
            failure: None,
            guilty_variables: Vec::new(),
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.obstacles.iter().any(Obstacle::is_fatal)
    }

    /// The failure, unless it is only that the bindings do not fit.
    pub fn error(&self) -> Option<&Failure> {
        self.failure
            .as_ref()
            .filter(|failure| failure.ending != Ending::OtherAbi)
    }

    pub fn status(&self) -> Status {
        match self.obstacles.first() {
            _ if self.has_passed => Status::Ok,
            Some(Obstacle::NotBuilt { .. }) => Status::NoCode,
            Some(Obstacle::Misdirected(_) | Obstacle::Incomplete { .. }) => Status::NoFiles,
            Some(Obstacle::NoCache(_)) => Status::NoCache,
            _ if self.error().is_some() => Status::Failed,
            _ if self.failure.is_some() => Status::Untried,
            _ => Status::Checked,
        }
    }
}

impl Facts {
    pub fn library(&self, job: Job) -> Option<&Library> {
        self.libraries
            .iter()
            .find(|library| library.name == job.name())
    }

    pub fn library_failures(&self) -> impl Iterator<Item = &LibraryTrial> {
        self.library_trials
            .iter()
            .filter(|trial| trial.status().is_failure())
    }

    pub fn obstacles(&self) -> impl Iterator<Item = (&LibraryTrial, &Obstacle)> {
        let trials = self.library_trials.iter();
        trials.flat_map(|trial| {
            trial
                .obstacles
                .iter()
                .map(move |obstacle| (trial, obstacle))
        })
    }

    pub fn is_at_least(&self, release: Release) -> bool {
        let hip = self.listing.search.installation.as_ref();
        hip.is_some_and(|hip| hip.release >= release)
    }

    pub fn has_compiled(&self) -> bool {
        let got_further =
            |trial: &Option<Failure>| trial.iter().all(|failure| failure.step > Step::Compile);
        self.trials.iter().any(got_further)
    }

    /// Each listed GPU, and how the test kernel failed on it.
    pub fn tried(&self) -> impl Iterator<Item = (&Gpu, &Option<Failure>)> {
        self.listing.gpus.iter().zip(&self.trials)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let trials = self.trials.iter().flatten();
        self.listing.failure.iter().chain(trials)
    }

    /// Whether a failure is its GPU's fault, and not the installation's.
    pub fn blames_gpu(&self, failure: &Failure) -> bool {
        failure.step > Step::Compile || failure.step == Step::Compile && self.has_compiled()
    }

    pub fn is_ready(&self) -> bool {
        self.tried().any(|(_, failure)| failure.is_none())
    }

    pub fn is_windows(&self) -> bool {
        self.driver.system == System::Windows
    }

    pub fn hidden_count(&self) -> usize {
        let (all, visible) = (self.unfiltered.len(), self.listing.gpus.len());
        all.saturating_sub(visible)
    }
}
