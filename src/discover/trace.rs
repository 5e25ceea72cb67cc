//! The record of a search: every place, and its verdict.

use std::path::{Path, PathBuf};

use super::platform::Target;
use super::{Installation, Rejection, RejectionKind, Source};

/// The outcome for one place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// This is the installation to use.
    Chosen,
    /// A usable installation that comes later than the chosen one.
    /// Only [`search_all`](super::Environment::search_all) finds these.
    Shadowed(Box<Installation>),
    /// It leads to the same library as the candidate with this index.
    SameAs(usize),
    /// It is not usable.
    Rejected(Rejection),
}

/// One place that was tried. It displays as a line for people.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub(super) source: Source,
    pub(super) path: PathBuf,
    pub(super) library: Option<PathBuf>,
    pub(super) verdict: Verdict,
}

impl Candidate {
    /// What led here.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The path as its source gave it, without quotes or surrounding space.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The runtime library that was found there, usable or not, with its links followed.
    pub fn library(&self) -> Option<&Path> {
        self.library.as_deref()
    }

    /// Whether it was chosen, and if not, why.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    pub(super) fn rejection(&self) -> Option<&Rejection> {
        match &self.verdict {
            Verdict::Rejected(rejection) => Some(rejection),
            _ => None,
        }
    }
}

/// The outcome of a search. It displays as one line for each candidate.
#[derive(Clone, Debug)]
pub struct Trace {
    pub(super) target: Target,
    pub(super) is_cross_build: bool,
    pub(super) candidates: Vec<Candidate>,
    pub(super) chosen: Option<Installation>,
}

impl Trace {
    /// The installation to use, or the error that says what was tried and what to do.
    pub fn installation(&self) -> Result<&Installation, NotFound> {
        self.chosen
            .as_ref()
            .ok_or_else(|| NotFound::new(self.clone()))
    }

    /// Every place that was tried, in order.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The candidates of each variable, such as `ROCM_PATH`, that is set but leads to nothing usable.
    #[doc(hidden)]
    pub fn unusable_variables(&self) -> impl Iterator<Item = &Candidate> {
        let is_useless = |candidate: &Candidate| {
            let kind = self.rejection_of(candidate).map(Rejection::kind);
            kind.is_some_and(|kind| kind != RejectionKind::CompilerOnly)
        };
        self.candidates.iter().filter(move |candidate| {
            let mut same_variable = self
                .candidates
                .iter()
                .filter(|other| other.source == candidate.source);
            matches!(candidate.source, Source::Variable(_)) && same_variable.all(is_useless)
        })
    }

    fn rejection_of<'a>(&'a self, candidate: &'a Candidate) -> Option<&'a Rejection> {
        match candidate.verdict {
            Verdict::SameAs(index) => self.candidates.get(index)?.rejection(),
            _ => candidate.rejection(),
        }
    }
}

/// No usable installation was found. The message gives each place, its fault, and what to do.
#[derive(Clone)]
pub struct NotFound(Box<Trace>);

impl NotFound {
    pub(crate) fn new(trace: Trace) -> Self {
        Self(Box::new(trace))
    }

    /// Every place that was tried.
    pub fn trace(&self) -> &Trace {
        &self.0
    }
}
