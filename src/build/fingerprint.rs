//! Numbers that change whenever a file would compile differently.
//!
//! The project's own files count by their content, so a `touch` or a regenerated header changes
//! nothing. The toolchain's many headers count by size and time, which is much quicker.

use std::collections::hash_map::DefaultHasher;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// How many trailing parts of a header's path an `#include` is taken to spell, at most.
const DEEPEST_INCLUDE: usize = 3;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A file's size and time, or `None` if it is gone.
pub fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Where the project keeps its files.
pub struct Project {
    /// The header folders that the user gave.
    search_dirs: Vec<PathBuf>,
    /// Those and the sources' folders, as absolute paths.
    roots: Vec<PathBuf>,
}

impl Project {
    pub fn new<'a>(search_dirs: Vec<PathBuf>, other_dirs: impl Iterator<Item = &'a Path>) -> Self {
        let mut roots: Vec<_> = other_dirs.map(absolute).collect();
        roots.extend(search_dirs.iter().map(|dir| absolute(dir)));
        roots.sort();
        roots.dedup();
        Self { search_dirs, roots }
    }

    fn holds(&self, file: &Path) -> bool {
        file.is_relative() || self.roots.iter().any(|root| file.starts_with(root))
    }
}

fn absolute(dir: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(dir)).unwrap_or_else(|_| dir.to_owned())
}

/// The files as they are at one moment. Each is read once.
pub struct Snapshot<'a> {
    project: &'a Project,
    known: HashMap<OsString, u64>,
}

impl<'a> Snapshot<'a> {
    pub fn new(project: &'a Project) -> Self {
        let known = HashMap::new();
        Self { project, known }
    }

    pub fn of(&mut self, file: &Path) -> u64 {
        if let Some(&known) = self.known.get(file.as_os_str()) {
            return known;
        }
        let fingerprint = self.take(file);
        self.known.insert(file.into(), fingerprint);
        fingerprint
    }

    /// A file that did not exist matters too, once it hides a header or answers a `__has_include`.
    fn take(&self, file: &Path) -> u64 {
        let search_dirs = || self.project.search_dirs.iter().map(PathBuf::as_path);
        let includers = file.ancestors().skip(1).take(DEEPEST_INCLUDE);
        let spellings = includers.filter_map(|dir| file.strip_prefix(dir).ok());
        let hidden_by = spellings.flat_map(|name| search_dirs().map(move |dir| dir.join(name)));
        let hidden_by: Vec<_> = hidden_by.filter(|path| path.is_file()).collect();
        if !self.project.holds(file) {
            return hash((file, stamp(file), hidden_by));
        }

        let content = fs::read(file).ok();
        let text = content.as_deref().filter(|bytes| !bytes.contains(&0));
        let text = String::from_utf8_lossy(text.unwrap_or_default());
        let places = |name| {
            let dirs = file.parent().into_iter().chain(search_dirs());
            dirs.map(move |dir| dir.join(name))
        };
        let found = named_files(&text).flat_map(places);
        let found: Vec<_> = found.filter(|path| path.is_file()).collect();
        hash((file, &content, hidden_by, found))
    }
}

/// The names that `text` may ask the preprocessor for. One too many costs only a look at the disk.
fn named_files(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines();
    let lines = lines.filter(|line| line.contains("include") || line.contains("embed"));
    lines.flat_map(|line| line.split(['"', '<', '>']).skip(1))
}
