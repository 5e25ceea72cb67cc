//! The library's search, in a form that passes from a child to the parent.

use std::ffi::OsString;
use std::path::Path;

use rocm_hip_sys::discover::{self, RejectionKind, Source, Trace};
use rocm_hip_sys::gfx::releases::{self, Release};
use serde::{Deserialize, Serialize};

/// Paths are `OsString`s because serde refuses a `PathBuf` that is not UTF-8.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Installation {
    pub version: String,
    pub release: Release,
    pub source: String,
    pub prefix: OsString,
    pub runtime: OsString,
    pub hiprtc: Option<OsString>,
    pub headers: Option<OsString>,
    pub compiler: Option<OsString>,
    pub device_libraries: Option<OsString>,
    /// The runtime that Windows' graphics driver brings, which no variable should name.
    pub is_from_driver: bool,
}

impl Installation {
    fn of(hip: &discover::Installation) -> Self {
        Self {
            version: hip.version().to_string(),
            release: releases::of(hip.version()),
            source: hip.source().to_string(),
            prefix: hip.prefix().into(),
            runtime: hip.runtime_library().into(),
            hiprtc: hip.hiprtc_library().map(Into::into),
            headers: hip.include_dir().map(Into::into),
            compiler: hip.compiler().map(Into::into),
            device_libraries: hip.device_library_dir().map(Into::into),
            is_from_driver: cfg!(windows) && *hip.source() == Source::SystemLoader,
        }
    }

    /// The right value of the variable `name`, or `None` if it is better unset.
    pub fn value_of(&self, name: &str) -> Option<&Path> {
        let prefix = Some(Path::new(&self.prefix)).filter(|_| !self.is_from_driver);
        match name {
            "HIP_CLANG_PATH" => {
                let compiler = Path::new(self.compiler.as_ref()?);
                // A folder would not lead back to `clang++-19`.
                let is_plain = ["clang", "clang++"].contains(&compiler.file_stem()?.to_str()?);
                compiler.parent().filter(|_| is_plain).or(Some(compiler))
            }
            // Headers that lie in another prefix would be lost without it.
            "HIP_PATH" => self.headers_prefix().or(prefix),
            _ => prefix,
        }
    }

    /// Whether it is one of AMD's wheels for Python.
    pub fn is_wheel(&self) -> bool {
        let name = Path::new(&self.prefix).file_name().unwrap_or_default();
        name.to_string_lossy().starts_with("_rocm_sdk_")
    }

    pub fn headers_prefix(&self) -> Option<&Path> {
        Path::new(self.headers.as_ref()?).parent()
    }
}

/// Best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Chosen,
    /// Another way to the chosen runtime.
    Same,
    Shadowed,
    /// It holds a runtime that cannot be used.
    Broken,
    /// It holds the compiler or the headers, and no runtime.
    Part,
    #[default]
    Rejected,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Candidate {
    pub source: String,
    /// Whether `source` is a variable that is meant to name ROCm.
    pub is_variable: bool,
    /// Whether it is a package in the Nix store that only the user can vouch for.
    pub is_untrusted: bool,
    pub path: OsString,
    pub library: Option<OsString>,
    pub verdict: Verdict,
    /// The rest of a sentence that begins with the path.
    pub reason: String,
    pub fix: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Search {
    pub installation: Option<Installation>,
    pub candidates: Vec<Candidate>,
}

impl Search {
    pub fn of(trace: &Trace) -> Self {
        let installation = trace.installation().ok().map(Installation::of);
        let mut this = Self {
            installation,
            candidates: Vec::new(),
        };
        for candidate in trace.candidates() {
            let (verdict, reason, fix) = match candidate.verdict() {
                discover::Verdict::Chosen => (Verdict::Chosen, "is in use".to_owned(), None),
                discover::Verdict::Shadowed(other) => {
                    let reason = format!("holds HIP {}, which is not in use", other.version());
                    (Verdict::Shadowed, reason, None)
                }
                discover::Verdict::Rejected(rejection)
                    if rejection.kind() == RejectionKind::CompilerOnly =>
                {
                    (Verdict::Part, "holds the compiler".to_owned(), None)
                }
                discover::Verdict::Rejected(rejection) => {
                    let verdict = candidate
                        .library()
                        .map_or(Verdict::Rejected, |_| Verdict::Broken);
                    (verdict, rejection.reason().to_owned(), rejection.fix())
                }
                // `add` takes the verdict from the first candidate with this library.
                _ => Default::default(),
            };
            this.add(Candidate {
                source: candidate.source().to_string(),
                is_variable: matches!(candidate.source(), Source::Variable(_)),
                is_untrusted: *candidate.source() == Source::NixStore
                    && verdict == Verdict::Rejected,
                path: candidate.path().into(),
                library: candidate.library().map(Into::into),
                verdict,
                reason,
                fix: fix.map(str::to_owned),
            });
        }
        this
    }

    /// A search that loaded its libraries stops at the winner; `complete` adds the places after it.
    pub fn continued_by(mut self, complete: Self) -> Self {
        for later in complete.candidates {
            // One folder may hold several runtimes, as System32 does.
            let is_known = |place: &Candidate| {
                place.source == later.source
                    && place.path == later.path
                    && place.library == later.library
            };
            if !self.candidates.iter().any(is_known) {
                self.add(later);
            }
        }
        self
    }

    fn add(&mut self, mut new: Candidate) {
        let headers = self
            .installation
            .as_ref()
            .and_then(Installation::headers_prefix);
        let has_same_library =
            |place: &&Candidate| place.library.is_some() && place.library == new.library;
        if let Some(first) = self.candidates.iter().find(has_same_library) {
            (new.reason, new.fix) = (first.reason.clone(), first.fix.clone());
            new.verdict = match first.verdict {
                Verdict::Chosen => Verdict::Same,
                verdict => verdict,
            };
        } else if new.verdict == Verdict::Rejected && headers == Some(new.path.as_ref()) {
            (new.verdict, new.reason, new.fix) =
                (Verdict::Part, "holds the headers in use".into(), None);
        }
        self.candidates.push(new);
    }

    /// The first candidate for each library that has this verdict.
    pub fn distinct(&self, verdict: Verdict) -> Vec<&Candidate> {
        let mut found = Vec::<&Candidate>::new();
        for candidate in self
            .candidates
            .iter()
            .filter(|place| place.verdict == verdict)
        {
            if found.iter().all(|place| place.library != candidate.library) {
                found.push(candidate);
            }
        }
        found
    }

    /// The best candidate of a variable, which may list several paths.
    pub fn named_by(&self, variable: &str) -> Option<&Candidate> {
        let named = self
            .candidates
            .iter()
            .filter(|place| place.is_variable && place.source == variable);
        named.min_by_key(|place| place.verdict as u8)
    }
}
