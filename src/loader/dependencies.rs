//! Follows a library's dependencies as the system loader would, without loading anything.

use std::path::{Path, PathBuf};

use crate::discover::binary::{self, Flaw, Linkage};
use crate::discover::{layout, places, Environment};
use crate::files;

/// How many dependencies one library may have, direct or not.
const LIMIT: usize = 512;

/// How the names of ROCm's own libraries begin, after any `lib`.
const ROCM_NAMES: [&str; 6] = ["amd", "hip", "hsa", "miopen", "rccl", "roc"];

/// One library that would be loaded with another.
pub struct Need {
    /// The name that is asked for, such as `librocblas.so.5`.
    pub name: String,
    /// The library that asks.
    pub needed_by: PathBuf,
    pub file: Option<File>,
}

pub struct File {
    pub path: PathBuf,
    pub linkage: Result<Linkage, Flaw>,
    /// Whether the system loader would find it. If not, it must be opened by its path beforehand.
    pub is_on_loader_path: bool,
}

impl Need {
    pub fn is_part_of_rocm(&self) -> bool {
        is_rocm_name(&self.name)
    }

    pub fn is_hip_runtime(&self) -> bool {
        let linkage = self
            .file
            .as_ref()
            .and_then(|file| file.linkage.as_ref().ok());
        let soname = linkage.and_then(|linkage| linkage.soname.as_deref());
        layout::is_runtime_name(&files::name(self.name.as_ref()))
            || soname.is_some_and(layout::is_runtime_name)
    }
}

fn is_rocm_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ROCM_NAMES
        .iter()
        .any(|start| name.trim_start_matches("lib").starts_with(start))
}

pub struct Resolver<'a> {
    environment: &'a Environment,
    /// The folders of the installation. ROCm's libraries come from here before the system's.
    own_dirs: Vec<PathBuf>,
    /// Where ROCm's libraries are looked for last.
    other_dirs: Vec<PathBuf>,
    /// The loader's library path, which comes before a library's own runpath.
    library_path: Vec<PathBuf>,
    cache: Vec<PathBuf>,
    default_dirs: Vec<PathBuf>,
    /// The names that the loader would answer with a library that it holds.
    loaded_names: Vec<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        let target = &environment.target;
        let process = environment.process.clone().unwrap_or_default();
        let mut system_dirs = layout::library_dirs("/".as_ref(), target);
        system_dirs.extend(layout::library_dirs("/usr".as_ref(), target));
        let (mut default_dirs, mut library_path) = (Vec::new(), Vec::new());
        for dir in process.dependency_dirs {
            if system_dirs.contains(&dir) {
                default_dirs.push(dir)
            } else {
                library_path.push(dir)
            }
        }
        let mut cache = Vec::new();
        if target.is_windows() {
            default_dirs.push(places::system32(environment));
        } else {
            cache = places::loader_cache(environment);
        }
        let mut loaded_names = Vec::new();
        for path in &process.libraries {
            if target.is_windows() {
                loaded_names.push(files::name(path).to_ascii_lowercase());
            } else {
                let linkage = binary::inspect(path, target);
                loaded_names
                    .extend(linkage.map_or(Some(files::name(path)), |linkage| linkage.soname));
            }
        }
        Self {
            environment,
            own_dirs: Vec::new(),
            other_dirs: Vec::new(),
            library_path,
            cache,
            default_dirs,
            loaded_names,
        }
    }

    /// Also looks for ROCm's libraries in folders that the system loader does not know.
    pub fn with_dirs(self, own_dirs: Vec<PathBuf>, other_dirs: Vec<PathBuf>) -> Self {
        Self {
            own_dirs,
            other_dirs,
            ..self
        }
    }

    /// The folder of each library in the system loader's cache.
    pub fn cached_dirs(&self) -> impl Iterator<Item = &Path> {
        self.cache.iter().filter_map(|library| library.parent())
    }

    /// All that `library` needs and the process lacks, each after its own needs. `opened_later`
    /// names what it opens by itself. An error continues a sentence that begins with the file.
    pub fn needs(
        &self,
        library: &Path,
        mut linkage: Linkage,
        opened_later: &[String],
    ) -> Result<Vec<Need>, String> {
        linkage.needs.extend_from_slice(opened_later);
        let mut inherited = Vec::new();
        if self.environment.target.is_windows() {
            // Windows looks for them all beside the DLL that was asked for.
            inherited.extend(library.parent().map(PathBuf::from));
        }
        let (mut seen, mut needs) = (self.loaded_names.clone(), Vec::new());
        self.follow(library, &linkage, &inherited, &mut seen, &mut needs)?;
        Ok(needs)
    }

    /// The file that `library` would get if it opened `name`.
    pub fn file_for(&self, name: &str, library: &Path, linkage: &Linkage) -> Option<File> {
        self.resolve(name, library, linkage, &rpath_of(library, linkage, &[]))
    }

    fn follow(
        &self,
        library: &Path,
        linkage: &Linkage,
        inherited: &[PathBuf],
        seen: &mut Vec<String>,
        needs: &mut Vec<Need>,
    ) -> Result<(), String> {
        let rpath = rpath_of(library, linkage, inherited);
        for name in &linkage.needs {
            let mut key = name.clone();
            if self.environment.target.is_windows() {
                key.make_ascii_lowercase();
            }
            if seen.contains(&key) {
                continue;
            }
            seen.push(key);
            if seen.len() > self.loaded_names.len() + LIMIT {
                return Err(format!("depends on more than {LIMIT} libraries"));
            }
            let file = self.resolve(name, library, linkage, &rpath);
            if let Some(File {
                path,
                linkage: Ok(linkage),
                ..
            }) = &file
            {
                self.follow(path, linkage, &rpath, seen, needs)?;
            }
            let (name, needed_by) = (name.clone(), library.to_owned());
            needs.push(Need {
                name,
                needed_by,
                file,
            });
        }
        Ok(())
    }

    fn resolve(
        &self,
        name: &str,
        library: &Path,
        linkage: &Linkage,
        rpath: &[PathBuf],
    ) -> Option<File> {
        let within = |dirs: &[PathBuf]| dirs.iter().find_map(|dir| self.file_at(dir.join(name)));
        // A runpath switches all rpaths off.
        let named_dirs = match &linkage.runpath {
            Some(runpath) => [&self.library_path[..], &expand(runpath, library)].concat(),
            None => [rpath, &self.library_path].concat(),
        };
        if let Some(file) = within(&named_dirs) {
            return Some(file);
        }
        let cached = self.cache.iter().filter(|path| path.ends_with(name));
        let system = cached
            .cloned()
            .find_map(|path| self.file_at(path))
            .or_else(|| within(&self.default_dirs));
        let off_path = |file: File| File {
            is_on_loader_path: false,
            ..file
        };
        let beside = Vec::from_iter(library.parent().map(PathBuf::from));
        let own = within(&beside).or_else(|| within(&self.own_dirs));
        match (system, own) {
            (Some(system), Some(own))
                if is_rocm_name(name) && !files::is_same_file(&system.path, &own.path) =>
            {
                Some(off_path(own))
            }
            (Some(system), _) => Some(system),
            (None, None) if is_rocm_name(name) => within(&self.other_dirs).map(off_path),
            (None, own) => own.map(off_path),
        }
    }

    /// The loader passes over a library for another processor, and takes any other file.
    fn file_at(&self, path: PathBuf) -> Option<File> {
        if !path.is_file() {
            return None;
        }
        let linkage = binary::inspect(&path, &self.environment.target);
        (linkage != Err(Flaw::OtherProcessor)).then_some(File {
            path,
            linkage,
            is_on_loader_path: true,
        })
    }
}

/// Unlike a runpath, an rpath also serves the libraries further down.
fn rpath_of(library: &Path, linkage: &Linkage, inherited: &[PathBuf]) -> Vec<PathBuf> {
    let own = linkage
        .rpath
        .as_deref()
        .filter(|_| linkage.runpath.is_none());
    [&expand(own.unwrap_or_default(), library), inherited].concat()
}

fn expand(search_path: &str, library: &Path) -> Vec<PathBuf> {
    let origin = library.parent().unwrap_or(library);
    let dir = |entry: &str| {
        let below_origin = entry
            .strip_prefix("$ORIGIN")
            .or(entry.strip_prefix("${ORIGIN}"));
        below_origin.map_or(entry.into(), |rest| files::below(origin, rest))
    };
    search_path
        .split(':')
        .filter(|entry| !entry.is_empty())
        .map(dir)
        .collect()
}
