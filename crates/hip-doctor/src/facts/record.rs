//! Everything that the diagnosis and the reports are made from.

use std::path::PathBuf;

use super::listing::Listing;
use super::tools::Tool;
use crate::driver::{Driver, System};
use crate::gpu::Gpu;
use crate::library_fit::Library;
use crate::probe::{Failure, Step};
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

impl Facts {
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
