//! What loading a runtime shows.

use std::ffi::OsStr;
use std::thread;
use std::time::Duration;

use rocm_hip_sys::discover::Environment;

use crate::driver::WslSupport;
use crate::gpu::Gpu;
use crate::probe::{self, Answer, Failure, Probe};
use crate::search_result::Search;
use crate::variables::FILTERS;

#[derive(Clone, Default)]
pub struct Listing {
    pub search: Search,
    pub failure: Option<Failure>,
    pub gpus: Vec<Gpu>,
    /// Only on WSL 2.
    pub wsl_support: Option<WslSupport>,
}

impl Listing {
    /// For the runtime that any program would load here.
    pub fn current(limit: Duration) -> Self {
        Self::without(&[], limit)
    }

    pub(super) fn without(variables: &[&str], limit: Duration) -> Self {
        let by_files = thread::spawn(|| Search::of(&Environment::current().search_all()));
        let (by_loading, mut this) = Self::ask(&Probe::List { runtime: None }, variables, limit);
        let by_files = by_files.join().unwrap_or_default();
        this.search = match by_loading {
            Some(search) => search.continued_by(by_files),
            None => by_files,
        };
        this
    }

    /// For the runtime in the file `library`, with no GPU hidden.
    pub(super) fn of_runtime(library: &OsStr, limit: Duration) -> Self {
        let runtime = Some(library.to_owned());
        let (search, mut this) = Self::ask(&Probe::List { runtime }, &FILTERS, limit);
        this.search = search.unwrap_or_default();
        this
    }

    /// The child's search is `None` if it died while loading.
    fn ask(probe: &Probe, unset: &[&str], limit: Duration) -> (Option<Search>, Self) {
        let (answers, result) = probe::ask(probe, unset, limit);
        let (mut search, mut this) = (None, Self::default());
        for answer in answers {
            match answer {
                Answer::Searched(by_loading) => search = Some(*by_loading),
                Answer::Version(version) => {
                    if let Some(Search {
                        installation: Some(hip),
                        ..
                    }) = &mut search
                    {
                        hip.version = version;
                    }
                }
                Answer::Gpus(gpus) => this.gpus = gpus,
                Answer::Wsl(support) => this.wsl_support = Some(support),
                _ => {}
            }
        }
        this.failure = result.err();
        (search, this)
    }
}
