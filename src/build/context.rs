//! The environment of one build, and the directives and warnings that it prints.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::error::{Error, ErrorKind};
use super::settings::Build;
use crate::directives::Directives;
use crate::discover::shipped::PIN;
use crate::discover::{Environment, Version};

/// Upstream's clang 19 says this of the version that generic targets need, and no flag stops it.
/// HIP 6.4 loads the result.
const VERSION_6_WARNING: &str = "code object v6 is still in development";

/// What Cargo has been warned of, so that a script with several builds says each thing once.
static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub struct Context {
    pub environment: Environment,
    pub cargo: Directives,
    pub is_build_script: bool,
    pub tells_cargo: bool,
    /// The paths that `watch` has dealt with.
    pub watched: HashSet<OsString>,
    out_dir: PathBuf,
    /// What was passed over. These are warnings on success, and part of the error otherwise.
    pub notes: Vec<String>,
    /// What the compiler said in the runs that succeeded.
    logs: Vec<String>,
}

impl Context {
    pub fn new(build: &Build, out_dir: PathBuf) -> Self {
        let is_build_script = is_build_script();
        let cargos = Directives::for_build_script()
            .ok()
            .filter(|_| is_build_script);
        Self {
            environment: if is_build_script {
                Environment::of_build_script()
            } else {
                Environment::current()
            },
            cargo: cargos.unwrap_or_else(|| Directives::new(out_dir.clone())),
            is_build_script,
            tells_cargo: build.cargo_metadata.unwrap_or(is_build_script),
            watched: HashSet::new(),
            out_dir,
            notes: Vec::new(),
            logs: Vec::new(),
        }
    }

    /// Runs `make`, and tells Cargo if all went well.
    pub fn run(
        build: &Build,
        make: impl FnOnce(&mut Self) -> Result<PathBuf, Error>,
    ) -> Result<PathBuf, Error> {
        let mut this = Self::new(build, out_dir(build)?);
        let made = this.attempt(make)?;
        this.give_warnings(build);
        this.tell_cargo().map(|()| made)
    }

    /// Runs `question`. Whatever the answer, Cargo reruns the script when it may have changed.
    pub fn ask(
        build: &Build,
        question: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut this = Self::new(build, out_dir(build)?);
        let answer = this.attempt(question);
        this.tell_cargo().and(answer)
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let result = work(self);
        self.notes.dedup();
        result.map_err(|error| (self.notes.iter()).fold(error, |error, note| error.with_note(note)))
    }

    fn give_warnings(&mut self, build: &Build) {
        if build.print_warnings {
            let notes = self.notes.iter().map(|note| format!("warning: {note}"));
            for text in self.logs.iter().cloned().chain(notes) {
                // A closed stderr is no reason to fail a build.
                let _ = writeln!(io::stderr(), "{text}");
            }
        }
        if self.tells_cargo {
            let mut warned = WARNED.lock().unwrap_or_else(PoisonError::into_inner);
            self.notes.retain(|note| warned.insert(note.clone()));
            for line in self.logs.iter().flat_map(|log| log.lines()) {
                self.cargo.add("warning", line);
            }
            for note in &self.notes {
                self.cargo.add("warning", note);
            }
        }
    }

    fn tell_cargo(mut self) -> Result<(), Error> {
        if !self.tells_cargo {
            return Ok(());
        }
        self.cargo.rerun_if_variables_change(&self.environment);
        let printed = self.cargo.print();
        printed.map_err(|message| Error::new(ErrorKind::Io, message))
    }

    /// Passes on what the compiler said.
    pub fn warn(&mut self, log: &str) {
        let lines = log.lines().filter(|line| !line.contains(VERSION_6_WARNING));
        let log = lines.collect::<Vec<_>>().join("\n");
        if !log.is_empty() && !self.logs.contains(&log) {
            self.logs.push(log);
        }
    }

    /// Where the outputs go. What only Cargo reads is in `OUT_DIR`, which no other build shares.
    pub fn out_dir(&self) -> &Path {
        &self.out_dir
    }

    /// The HIP that the build is meant for, if the user names one.
    pub fn pinned_hip(&self) -> Option<Version> {
        Version::parse_setting(&self.environment.text(PIN)?)
    }
}

/// The name under which `name` is set: with the target as a suffix, else plain. The plain name
/// serves a cross build too, which is right for all that runs on the host or on the GPU.
pub fn name_in_use(environment: &Environment, name: &str) -> String {
    let for_target = environment.name_for_target(name);
    for_target.unwrap_or_else(|| name.to_owned())
}

/// `cargo run` sets `OUT_DIR` too, conda sets `HOST`, and CI jobs often set `TARGET`.
fn is_build_script() -> bool {
    let names = ["OUT_DIR", "TARGET", "HOST", "CARGO_CFG_TARGET_ARCH"];
    names.iter().all(|name| env::var_os(name).is_some())
}

fn out_dir(build: &Build) -> Result<PathBuf, Error> {
    let dir = match &build.out_dir {
        Some(dir) => dir.clone(),
        None => match Directives::for_build_script() {
            Ok(cargo) if is_build_script() => cargo.out_dir().to_owned(),
            _ => {
                let message = "outside a build script, name a folder with Build::out_dir";
                return Err(Error::invalid(message));
            }
        },
    };
    std::path::absolute(&dir).map_err(|error| Error::io("write to", &dir, error))
}
