//! The order in which the facts are gathered.

use std::path::Path;
use std::thread;
use std::time::Duration;

use super::listing::Listing;
use super::record::Facts;
use super::{experiments, libraries, tools};
use crate::driver::{Driver, System};
use crate::gpu::Gpu;
use crate::probe::{self, Answer, Ending, Probe};
use crate::progress::Progress;
use crate::search_result::Verdict;
use crate::variables::{Variables, FILTERS};

impl Facts {
    pub fn gather(limit: Duration, is_full: bool) -> Self {
        let progress = Progress::default();
        let mut this = Self::of_runtime(limit, &progress);
        this.is_full = is_full;
        if this.cause.is_none() {
            this.library_trials = libraries::try_all(&this, limit, &progress);
        }
        this
    }

    fn of_runtime(limit: Duration, progress: &Progress) -> Self {
        let _step = progress.step("Trying HIP");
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
        this.cause = experiments::find_cause(&this, limit);
        if this.cause.is_none() && this.may_lack_gpus() {
            this.better_runtime = this.find_better_runtime(limit);
        }
        this
    }

    fn try_runtime(&mut self, limit: Duration) {
        let failure_of = move |probe| probe::ask(&probe, &[], limit).1.err();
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
        for answer in probe::ask(&Probe::Libraries, &[], limit).0 {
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
}
