//! What one build reads from its surroundings, and what it has to tell them.

use std::env;
use std::path::{Path, PathBuf};

use super::{Build, Error, ErrorKind};
use crate::directives::Directives;
use crate::discover::Environment;

pub struct Context {
    pub environment: Environment,
    pub cargo: Directives,
    pub is_build_script: bool,
    pub tells_cargo: bool,
    /// What was passed over. These are warnings on success, and part of the error otherwise.
    pub notes: Vec<String>,
}

impl Context {
    pub fn new(build: &Build, out_dir: PathBuf) -> Self {
        let is_build_script = is_build_script();
        Self {
            environment: match is_build_script {
                true => Environment::of_build_script(),
                false => Environment::current(),
            },
            cargo: Directives::new(out_dir),
            is_build_script,
            tells_cargo: build.cargo_metadata.unwrap_or(is_build_script),
            notes: Vec::new(),
        }
    }

    /// Runs `make`, and tells Cargo if all went well.
    pub fn run(
        build: &Build,
        make: impl FnOnce(&mut Self) -> Result<PathBuf, Error>,
    ) -> Result<PathBuf, Error> {
        let mut this = Self::new(build, out_dir(build)?);
        let notes = |error, this: &Self| {
            let notes = this.notes.iter();
            notes.fold(error, |error: Error, note| error.with_note(note))
        };
        let made = make(&mut this).map_err(|error| notes(error, &this))?;
        if this.tells_cargo {
            for note in &this.notes {
                this.cargo.add("warning", note);
            }
            this.cargo.rerun_if_variables_change(&this.environment);
            let printed = this.cargo.print();
            printed.map_err(|message| Error::new(ErrorKind::Io, message))?;
        }
        Ok(made)
    }

    pub fn out_dir(&self) -> &Path {
        self.cargo.out_dir()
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
