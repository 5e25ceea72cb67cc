//! Talking to Cargo from a build script: this crate's own, or a dependent's under feature `build`.

pub mod link;
mod settings;

use std::collections::hash_map::DefaultHasher;
use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::discover::{Candidate, Environment, Trace};
use crate::text::shown;

/// Lines for Cargo. They are held back until all went well, so that a failure shows its error alone.
pub struct Directives {
    out_dir: PathBuf,
    lines: Vec<String>,
}

impl Directives {
    pub fn for_build_script() -> Result<Self, String> {
        let out_dir = std::env::var_os("OUT_DIR");
        let out_dir = out_dir.ok_or("OUT_DIR is not set; this runs only in a build script")?;
        Ok(Self::new(out_dir.into()))
    }

    pub fn new(out_dir: PathBuf) -> Self {
        let lines = Vec::new();
        Self { out_dir, lines }
    }

    pub fn out_dir(&self) -> &Path {
        &self.out_dir
    }

    /// A line break in `value` would begin a directive of its own, so it is written as `\n`.
    pub fn add(&mut self, key: &str, value: &str) {
        let value = value.replace('\n', r"\n").replace('\r', r"\r");
        let line = format!("cargo:{key}={value}\n");
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    pub fn print(self) -> Result<(), String> {
        let written = io::stdout().write_all(self.lines.concat().as_bytes());
        written.map_err(|error| format!("cannot write to Cargo: {error}"))
    }

    /// `path` as a directive's value. One that no directive can carry is reached through a link.
    pub fn path_text(&self, path: &Path) -> Option<String> {
        if let Some(text) = as_plain_text(path) {
            return Some(text.to_owned());
        }
        let mut hasher = DefaultHasher::new();
        path.hash(&mut hasher);
        let link = self.out_dir.join(format!("link-{:016x}", hasher.finish()));
        if !link.is_symlink() {
            symlink(path, &link).ok()?;
        }
        as_plain_text(&link).map(str::to_owned)
    }

    pub fn write_file(&self, name: &str, content: &[u8]) -> Result<(), String> {
        let path = self.out_dir.join(name);
        let dir = path.parent().unwrap_or(&self.out_dir);
        let written = fs::create_dir_all(dir).and_then(|()| fs::write(&path, content));
        written.map_err(|error| format!("cannot write {}: {error}", shown(&path)))
    }

    /// Returns whether Cargo can watch `path`. It takes a missing file, or a link made just now,
    /// for a change on every build.
    pub fn rerun_if_changed(&mut self, path: &Path) -> bool {
        let text = as_plain_text(path).filter(|_| path.exists());
        text.map(|text| self.add("rerun-if-changed", text))
            .is_some()
    }

    pub fn rerun_if_variables_change(&mut self, environment: &Environment) {
        for name in environment.variables_read().iter() {
            self.add("rerun-if-env-changed", name);
        }
    }

    /// Warns of variables that were passed over, and watches the files that the search found.
    pub fn report(&mut self, trace: &Trace, environment: &Environment) {
        trace.print_if_debugging(environment);
        for candidate in trace.unusable_variables() {
            self.add("warning", &candidate.to_string());
        }
        for library in trace.candidates().iter().filter_map(Candidate::library) {
            self.rerun_if_changed(library);
        }
        if let Ok(installation) = trace.installation() {
            let header = installation
                .include_dir()
                .map(|dir| dir.join("hip/hip_version.h"));
            let version_file = installation.prefix().join("share/hip/version");
            let files = [
                header.as_deref(),
                Some(&version_file),
                installation.hiprtc_library(),
                installation.compiler(),
            ];
            for file in files.into_iter().flatten() {
                self.rerun_if_changed(file);
            }
        }
    }
}

/// Cargo drops a line that is not UTF-8, and trims each value.
fn as_plain_text(path: &Path) -> Option<&str> {
    let is_plain = |text: &&str| !text.contains(char::is_control) && text.trim() == *text;
    path.to_str().filter(is_plain)
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

#[cfg(not(unix))]
fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
