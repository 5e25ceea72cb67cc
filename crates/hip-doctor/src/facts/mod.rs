//! Everything that the diagnosis and the reports are made from.

mod cause;
mod listing;
mod overrides;
mod tools;

use std::path::Path;
use std::thread;
use std::time::Duration;

pub use cause::Cause;
pub use listing::Listing;
pub use tools::Tool;

use crate::child;
use crate::driver::{Driver, System};
use crate::gpu::Gpu;
use crate::library::Library;
use crate::probe::{Answer, Ending, Failure, Probe, Step};
use crate::search::Verdict;
use crate::variables::{Variables, FILTERS};

/// Every release of hiprtc knows it.
pub const REFERENCE_ARCH: &str = "gfx1030";

#[derive(Clone, Default)]
pub struct Facts {
    pub listing: Listing,
    /// The GPUs that HIP lists once the [`FILTERS`] are unset.
    pub unfiltered: Vec<Gpu>,
    /// How the test kernel failed on each listed GPU; then, if it compiled for none, how it failed
    /// for [`REFERENCE_ARCH`].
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

impl Facts {
    pub fn gather(limit: Duration) -> Self {
        let mut this = Self {
            listing: Listing::current(limit),
            variables: Variables::current(),
            driver: Driver::current(),
            ..Self::default()
        };
        let hip = this.listing.search.installation.as_ref();
        this.tools = tools::on_path(hip.map(|hip| Path::new(&hip.prefix)));
        match &this.listing.failure {
            None => this.try_runtime(limit),
            Some(failure) if matches!(failure.ending, Ending::NoRuntime | Ending::NotStarted) => {
                return this
            }
            Some(_) => {}
        }
        this.cause = cause::find(&this, limit);
        if this.cause.is_none() && this.may_lack_gpus() {
            this.better_runtime = this.find_better_runtime(limit);
        }
        this
    }

    fn try_runtime(&mut self, limit: Duration) {
        let failure_of = move |probe| child::ask(&probe, &[], limit).1.err();
        let start = |gpu: &Gpu| {
            let probe = Probe::RunKernel { device: gpu.index };
            thread::spawn(move || failure_of(probe))
        };
        let trials: Vec<_> = self.listing.gpus.iter().map(start).collect();

        let is_filtered = !self.variables.filters().is_empty();
        let unfiltered = is_filtered.then(|| Listing::without(&FILTERS, limit));
        // A GPU may be hidden because the runtime crashes on it.
        let unfiltered = unfiltered.filter(|listing| listing.failure.is_none());
        self.unfiltered = unfiltered.as_ref().unwrap_or(&self.listing).gpus.clone();
        for answer in child::ask(&Probe::Libraries, &[], limit).0 {
            if let Answer::Library(library) = answer {
                self.libraries.push(library);
            }
        }

        let finish = |trial: thread::JoinHandle<_>| trial.join().expect("asking does not panic");
        self.trials = trials.into_iter().map(finish).collect();
        // hiprtc also fails on an architecture that it does not know, so try one that it does.
        if !self.has_compiled() {
            self.trials.push(failure_of(Probe::CompileKernel));
        }
    }

    /// Only Linux's driver tells how many GPUs there are to list.
    fn may_lack_gpus(&self) -> bool {
        self.driver.system != System::Linux || self.unfiltered.len() < self.driver.gpus.len()
    }

    fn find_better_runtime(&self, limit: Duration) -> Option<Listing> {
        let others = self.listing.search.distinct(Verdict::Shadowed).into_iter();
        others
            .filter_map(|other| Some(Listing::of_runtime(other.library.as_ref()?, limit)))
            .find(|listing| listing.gpus.len() > self.unfiltered.len())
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
