//! One place that the search visits, and the runtimes that it may hold.

use std::path::{Path, PathBuf};

use super::{layout, Environment, Rejection, RejectionKind, Source};
use crate::files;

pub const ROCM_VARIABLES: &[&str] = &["ROCM_PATH", "HIP_PATH", "ROCM_HOME", "HIP_CLANG_PATH"];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// What a person or a tool named: a prefix, or anything near one.
    Named,
    Prefix,
    LibraryDir,
    /// One runtime library, with no second choice beside it.
    Library,
    /// A runtime that the process holds already.
    Loaded,
    /// The `hipconfig` program.
    Hipconfig,
}

pub struct Place {
    pub source: Source,
    pub path: PathBuf,
    pub shape: Shape,
    /// Why the place must not be looked into.
    pub refusal: Option<Rejection>,
}

impl Place {
    pub fn new(source: Source, path: PathBuf, shape: Shape) -> Self {
        // A runtime that is loaded stays so, even if that was by a relative path.
        let refusal = (path.is_relative() && shape != Shape::Loaded).then(|| {
            Rejection::new(RejectionKind::Ignored, "is a relative path")
                .with_fix("give an absolute path")
        });
        Self {
            source,
            path,
            shape,
            refusal,
        }
    }

    /// The prefix or library file that a program gave to `load_from`.
    pub fn chosen_by_program(path: &Path, environment: &Environment) -> Self {
        let path = environment.path_as_typed(path);
        let is_library = path.is_file() || layout::is_runtime_name(&files::name(&path));
        let shape = if is_library {
            Shape::Library
        } else {
            Shape::Named
        };
        Self::new(Source::Program, path, shape)
    }

    /// The prefixes that this place may stand for, best first.
    pub fn prefixes(&self, environment: &Environment) -> Vec<PathBuf> {
        let target = &environment.target;
        let around = |path: &Path| layout::enclosing_prefixes(path, target);
        let around_real = || {
            files::real_path(&self.path)
                .map(|real| around(&real))
                .unwrap_or_default()
        };
        match self.shape {
            Shape::Library => Vec::new(),
            Shape::Prefix => vec![self.path.clone()],
            Shape::LibraryDir => vec![layout::prefix_of(&self.path, target)],
            Shape::Loaded | Shape::Hipconfig => around_real(),
            Shape::Named => [
                around(&self.path),
                around_real(),
                // Where ROCm keeps HIP below its prefix: the oldest releases, and the newest.
                vec![self.path.join("hip")],
                files::entries_starting_with(&self.path, "core-"),
            ]
            .concat(),
        }
    }

    pub fn library_dirs(&self, environment: &Environment) -> Vec<PathBuf> {
        if self.shape == Shape::LibraryDir {
            return vec![self.path.clone()];
        }
        let mut dirs = Vec::new();
        for prefix in &self.prefixes(environment) {
            dirs.extend(layout::library_dirs(prefix, &environment.target));
        }
        files::without_repeats(dirs)
    }

    /// The runtime libraries that this place offers, best first.
    pub fn runtimes<'a>(&self, environment: &'a Environment) -> layout::Runtimes<'a> {
        let is_itself_one = match self.shape {
            Shape::Loaded => true,
            Shape::Library => self.path.is_file(),
            Shape::Named => files::name(&self.path).contains("amdhip64") && self.path.is_file(),
            _ => false,
        };
        let dirs = match self.shape {
            Shape::Loaded => Vec::new(),
            _ => self.library_dirs(environment),
        };
        let runtimes = layout::runtimes_in(dirs, &environment.target);
        if is_itself_one {
            runtimes.after(self.path.clone())
        } else {
            runtimes
        }
    }
}

pub fn all(source: &Source, paths: Vec<PathBuf>, shape: Shape) -> Vec<Place> {
    let place = |path| Place::new(source.clone(), path, shape);
    paths.into_iter().map(place).collect()
}

pub fn refused(mut places: Vec<Place>, refusal: &Rejection) -> Vec<Place> {
    for place in &mut places {
        place.refusal = Some(refusal.clone());
    }
    places
}

pub fn active(variable: &str) -> Source {
    Source::ActiveEnvironment(variable.to_owned())
}
