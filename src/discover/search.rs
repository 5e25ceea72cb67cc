//! Walks the places in order and judges each library.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::place::{self, Place, Shape};
use super::places::{self, nix};
use super::platform::Platform;
use super::{binary, headers, hipconfig, layout, look_alike};
use super::{
    Candidate, Environment, Installation, Rejection, RejectionKind, Source, Trace, Verdict, Version,
};
use crate::files;

impl Environment {
    /// Finds the first usable installation. The order is:
    ///
    /// 0. a runtime that is in the process already;
    /// 1. `ROCM_PATH`, `HIP_PATH`, `ROCM_HOME`, `HIP_CLANG_PATH`; then, in a Python process,
    ///    the wheels that it would import;
    /// 2. `LD_LIBRARY_PATH`, `VIRTUAL_ENV`, `CONDA_PREFIX`, `NIX_LDFLAGS`;
    /// 3. the installation that the build found;
    /// 4. the prefix that `hipconfig` lives in, else the one that it prints;
    /// 5. `/opt/rocm` and its numbered siblings, Nix and Guix profiles, `/usr/local`, `/usr`, the
    ///    system loader's folders, PyTorch's wheel;
    /// 6. the Nix store's `clr` of the version that a variable names.
    ///
    /// On Windows, `HIP_PATH_62` and the like follow step 1, and steps 4 to 6 are Program Files,
    /// `PATH` and the driver's System32.
    pub fn search(&self) -> Trace {
        Search::new(self).run()
    }

    /// Like [`search`](Self::search), but visits every place, to show the other installations too.
    pub fn search_all(&self) -> Trace {
        let mut search = Search::new(self);
        search.exhaustive = true;
        search.run()
    }
}

/// Loads a library that passed the file checks, given its version as far as files tell. It returns the
/// version that the library reports, if it had to be asked.
type Open<'a> = &'a mut dyn FnMut(&Path, Option<Version>) -> Result<Option<Version>, Rejection>;

pub(crate) struct Search<'a> {
    environment: &'a Environment,
    open: Option<Open<'a>>,
    exhaustive: bool,
    /// Whether the process holds a runtime. A second one would fight it over the driver.
    is_committed: bool,
    hipconfig_deadline: Option<Instant>,
    trace: Trace,
}

impl<'a> Search<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self {
            environment,
            open: None,
            exhaustive: false,
            is_committed: false,
            hipconfig_deadline: None,
            trace: Trace {
                target: environment.target.clone(),
                is_cross_build: environment.is_cross_build,
                candidates: Vec::new(),
                chosen: None,
            },
        }
    }

    pub fn opening_with(self, open: Open<'a>) -> Self {
        let open = Some(open);
        Self { open, ..self }
    }

    pub fn run(mut self) -> Trace {
        let environment = self.environment;
        for step in places::steps(environment) {
            // A step reads variables, so none is taken after the search has ended.
            if !self.is_done() {
                self.visit_all(step(environment));
            }
        }
        let has_store =
            environment.target.platform == Platform::Linux && !environment.is_cross_build;
        if has_store && !self.is_done() {
            self.visit_all(nix::store(environment));
        }
        self.trace
    }

    /// Looks at `place` and nowhere else.
    pub fn run_in(mut self, place: &Place) -> Trace {
        self.visit(place);
        self.trace
    }

    fn is_done(&self) -> bool {
        !self.exhaustive && (self.is_committed || self.trace.chosen.is_some())
    }

    fn visit_all(&mut self, places: Vec<Place>) {
        for place in &places {
            if !self.is_done() {
                self.visit(place);
            }
        }
    }

    fn visit(&mut self, place: &Place) {
        if let Some(refusal) = &place.refusal {
            return self.record(place, None, Verdict::Rejected(refusal.clone()));
        }
        self.is_committed |= place.shape == Shape::Loaded;
        let (before, mut is_usable) = (self.trace.candidates.len(), false);
        for runtime in place.runtimes(self.environment) {
            is_usable |= self.judge(place, &runtime);
            if self.is_done() {
                return;
            }
        }
        if place.shape == Shape::Hipconfig && !is_usable {
            self.ask_hipconfig(place);
        } else if self.trace.candidates.len() == before {
            let rejection = look_alike::explain(place, self.environment);
            self.record(place, None, Verdict::Rejected(rejection));
        }
    }

    fn ask_hipconfig(&mut self, program: &Place) {
        let deadline = self
            .hipconfig_deadline
            .get_or_insert_with(|| Instant::now() + hipconfig::TIME_LIMIT);
        match hipconfig::ask(&program.path, self.environment, *deadline) {
            Ok(paths) => self.visit_all(place::all(&Source::Hipconfig, paths, Shape::Named)),
            Err(rejection) => self.record(program, None, Verdict::Rejected(rejection)),
        }
    }

    /// Records the verdict on one library, and returns whether it is usable.
    fn judge(&mut self, place: &Place, path: &Path) -> bool {
        let library = files::real_path(path).unwrap_or_else(|_| path.to_owned());
        let candidates = &self.trace.candidates;
        let is_known = |candidate: &Candidate| candidate.library() == Some(&library);
        if let Some(index) = candidates.iter().position(is_known) {
            let is_usable = candidates[index].rejection().is_none();
            let is_recorded = |other: &Candidate| {
                is_known(other) && other.source == place.source && other.path == place.path
            };
            if !candidates.iter().any(is_recorded) {
                self.record(place, Some(library), Verdict::SameAs(index));
            }
            return is_usable;
        }

        // The loader knows a runtime that it holds by its old name, even if the file was replaced.
        let path = if place.shape == Shape::Loaded {
            path
        } else {
            &library
        };
        let verdict = match self.version_if_usable(path, &library, place.shape) {
            Ok(version) => {
                let found =
                    Installation::around(&library, version, &place.source, self.environment);
                match self.trace.chosen {
                    Some(_) => Verdict::Shadowed(Box::new(found)),
                    None => {
                        self.trace.chosen = Some(found);
                        Verdict::Chosen
                    }
                }
            }
            Err(rejection) => Verdict::Rejected(rejection),
        };
        let is_usable = !matches!(verdict, Verdict::Rejected(_));
        self.record(place, Some(library), verdict);
        is_usable
    }

    fn version_if_usable(
        &mut self,
        path: &Path,
        library: &Path,
        shape: Shape,
    ) -> Result<Version, Rejection> {
        let environment = self.environment;
        let from_files = match check_file(library, environment) {
            Err(_) if shape == Shape::Loaded => layout::version_in_name(library),
            checked => checked?,
        };
        let known = |version| check_major(library, version, environment);
        if let Some(version) = from_files {
            known(version)?;
        }
        let mut reported = None;
        if let Some(open) = &mut self.open {
            reported = open(path, from_files)?;
            self.is_committed = true;
        }
        let unknown = || {
            Rejection::of_library(
                RejectionKind::UnknownVersion,
                library,
                "does not tell its version",
            )
            .with_fix("install the headers beside it")
        };
        known(reported.or(from_files).ok_or_else(unknown)?)
    }

    fn record(&mut self, place: &Place, library: Option<PathBuf>, verdict: Verdict) {
        self.trace.candidates.push(Candidate {
            source: place.source.clone(),
            path: place.path.clone(),
            library,
            verdict,
        });
    }
}

/// Checks that `library` is intact and for the target, and returns its version as far as files tell.
fn check_file(library: &Path, environment: &Environment) -> Result<Option<Version>, Rejection> {
    let linkage = binary::inspect(library, &environment.target)
        .map_err(|flaw| Rejection::flawed(library, flaw))?;
    // People rename and link libraries to please other programs; the soname stays true.
    let by_soname = Version::from_library_name(&linkage.soname.unwrap_or_default());
    let by_name = layout::version_in_name(library)
        .filter(|version| version.fits(by_soname))
        .or(by_soname);
    Ok(headers::stated_version(&prefix_of(library, environment), by_name).or(by_name))
}

fn check_major(
    library: &Path,
    version: Version,
    environment: &Environment,
) -> Result<Version, Rejection> {
    let has_headers =
        || headers::for_runtime(&prefix_of(library, environment), version, environment).is_some();
    if !environment.knows_major(version.major(), has_headers) {
        return Err(Rejection::unknown_major(version));
    }
    Ok(version)
}

fn prefix_of(library: &Path, environment: &Environment) -> PathBuf {
    layout::prefix_of(library.parent().unwrap_or(library), &environment.target)
}
