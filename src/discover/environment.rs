//! All that a search depends on besides the files themselves.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::platform::Target;
use super::{layout, path_list, shipped};
use crate::files;
use crate::os_bytes;

/// The variables, target and file system to search.
///
/// [`Environment::current`] describes this process.
#[derive(Clone)]
pub struct Environment {
    variables: Vec<(OsString, OsString)>,
    variables_read: Arc<Mutex<Vec<String>>>,
    root: PathBuf,
    pub(crate) target: Target,
    /// Whether this machine's own ROCm is useless to the target.
    pub(crate) is_cross_build: bool,
    /// What a relative path in a variable starts from.
    pub(crate) working_dir: Option<PathBuf>,
    pub(crate) extra_majors: ExtraMajors,
    /// Absent at build time.
    pub(crate) process: Option<Process>,
}

/// What only a running program knows.
#[derive(Clone, Default)]
pub(crate) struct Process {
    /// The libraries that it holds, by the paths under which they were loaded.
    pub libraries: Vec<PathBuf>,
    /// The folder of the runtime that the build found.
    pub built_library_dir: Option<PathBuf>,
    /// Where the system loader would look for a soname that this crate asks for.
    pub loader_dirs: Vec<PathBuf>,
    /// Likewise for one that another library needs, which this crate's runpath does not serve.
    pub dependency_dirs: Vec<PathBuf>,
    /// If it runs Python: lists the folders that Python imports from.
    pub python_import_path: Option<fn(&Environment) -> Vec<PathBuf>>,
}

/// Majors that count as known although no shipped set has them. Feature `bindgen` adds them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ExtraMajors {
    None,
    /// At build time: that of any installation with headers.
    WithHeaders,
    /// At run time: that of the compiled bindings.
    Compiled(u32),
}

impl Environment {
    /// An environment with no variables, in which HIP is sought for a Rust target such as
    /// `x86_64-unknown-linux-gnu`.
    #[doc(hidden)]
    pub fn for_target(triple: &str) -> Self {
        let target = Target::from_triple(triple);
        Self {
            variables: Vec::new(),
            variables_read: Arc::default(),
            root: PathBuf::from(if target.is_windows() { r"C:\" } else { "/" }),
            target,
            is_cross_build: false,
            working_dir: None,
            extra_majors: ExtraMajors::None,
            process: None,
        }
    }

    /// Sets a variable. An empty value unsets it.
    #[must_use]
    #[doc(hidden)]
    pub fn with_variable(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        let name = name.as_ref();
        if let Some(index) = self.index_of(name) {
            self.variables.remove(index);
        }
        self.variables
            .push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Looks for well-known prefixes such as `/opt/rocm` below `root`. Paths in variables and the
    /// targets of links are taken as they are.
    #[must_use]
    #[doc(hidden)]
    pub fn with_root(mut self, root: impl Into<PathBuf>) -> Self {
        self.root = root.into();
        self
    }

    pub(crate) fn with_process_variables(mut self) -> Self {
        self.variables.extend(std::env::vars_os());
        self
    }

    /// Windows ignores the case of a variable's name.
    fn index_of(&self, name: &OsStr) -> Option<usize> {
        let ignores_case = self.target.is_windows();
        let mut variables = self.variables.iter();
        variables.position(|(set, _)| set == name || ignores_case && set.eq_ignore_ascii_case(name))
    }

    /// A variable's value as it stands, unless it is blank.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        let mut read = self.variables_read();
        if !read.iter().any(|other| other == name) {
            read.push(name.to_owned());
        }
        let (_, value) = &self.variables[self.index_of(name.as_ref())?];
        (!path_list::trim(&os_bytes::from_os(value)).is_empty()).then_some(value)
    }

    /// A variable's value without the white space and quotes around it.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        let value = os_bytes::from_os(self.variable(name)?);
        Some(String::from_utf8_lossy(path_list::trim(&value)).into_owned())
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        let value = self.text(name).unwrap_or_default().to_ascii_lowercase();
        !matches!(value.as_str(), "" | "0" | "false" | "no" | "off")
    }

    /// The paths that a variable lists. A relative one stays so only if there is no working folder.
    pub(crate) fn paths(&self, name: &str) -> Vec<PathBuf> {
        let mut paths = self.paths_as_written(name);
        for path in &mut paths {
            *path = self.absolute(path);
        }
        paths
    }

    /// One path, such as a settings file holds, cleaned like those of a variable.
    pub(crate) fn path_as_typed(&self, path: &Path) -> PathBuf {
        let cleaned = path_list::single(path.as_os_str(), self.target.is_windows(), self.home());
        // An empty path must not become the current folder.
        cleaned.map(|path| self.absolute(&path)).unwrap_or_default()
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        self.working_dir
            .as_deref()
            .unwrap_or(Path::new(""))
            .join(path)
    }

    pub(crate) fn paths_as_written(&self, name: &str) -> Vec<PathBuf> {
        let separator = if self.target.is_windows() { b';' } else { b':' };
        let paths = |value| path_list::paths(value, separator, self.home());
        self.variable(name).map(paths).unwrap_or_default()
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        let name = if self.target.is_windows() {
            "USERPROFILE"
        } else {
            "HOME"
        };
        self.variable(name)
            .map(Path::new)
            .filter(|home| home.is_absolute())
    }

    /// The name under which `name` is set for the target. A cross build never falls back to the
    /// plain name, which describes the host.
    pub(crate) fn name_for_target(&self, name: &str) -> Option<String> {
        let mut names = Vec::new();
        if self.process.is_none() {
            let underscored = self.target.as_suffix();
            for suffix in [
                &self.target.triple,
                &underscored,
                &underscored.to_ascii_uppercase(),
            ] {
                names.push(format!("{name}_{suffix}"));
            }
        }
        if !self.is_cross_build {
            names.push(name.to_owned());
        }
        names.into_iter().find(|name| self.variable(name).is_some())
    }

    pub(crate) fn paths_for_target(&self, name: &str) -> Vec<PathBuf> {
        let name = self.name_for_target(name);
        name.map(|name| self.paths(&name)).unwrap_or_default()
    }

    pub(crate) fn variables(&self) -> &[(OsString, OsString)] {
        &self.variables
    }

    /// The names that were asked for so far: a build script reruns when one of them changes.
    pub(crate) fn variables_read(&self) -> MutexGuard<'_, Vec<String>> {
        self.variables_read
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn loaded_libraries(&self) -> &[PathBuf] {
        self.process
            .as_ref()
            .map_or(&[], |process| &process.libraries)
    }

    pub(crate) fn loaded_runtime(&self) -> Option<&PathBuf> {
        let mut libraries = self.loaded_libraries().iter();
        libraries.find(|path| layout::is_runtime_name(&files::name(path)))
    }

    pub(crate) fn below_root(&self, path: &str) -> PathBuf {
        files::below(&self.root, path)
    }

    pub(crate) fn knows_major(&self, major: u32, has_headers: impl FnOnce() -> bool) -> bool {
        shipped::has_major(major)
            || self.extra_majors == ExtraMajors::Compiled(major)
            || self.extra_majors == ExtraMajors::WithHeaders && has_headers()
            || self.is_on(ALLOW_UNKNOWN_MAJOR)
    }
}

/// Whether this process has the switch `name` on, however people write that.
#[doc(hidden)]
pub fn is_switched_on(name: &str) -> bool {
    let value = std::env::var_os(name).unwrap_or_default();
    Environment::for_target("")
        .with_variable(name, value)
        .is_on(name)
}

pub(super) const ALLOW_UNKNOWN_MAJOR: &str = "ROCM_HIP_SYS_ALLOW_UNKNOWN_MAJOR";

/// Leaves out the variables, which may hold secrets.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Environment")
            .field("target", &self.target.triple)
            .field("root", &self.root)
            .finish_non_exhaustive()
    }
}
