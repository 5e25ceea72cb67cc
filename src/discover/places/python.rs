//! ROCm in Python's environments: AMD's wheels, PyTorch's, and conda's packages.

use std::path::{Path, PathBuf};

use crate::discover::layout::AMD_WHEEL;
use crate::discover::place::{active, all, Place, Shape};
use crate::discover::{Environment, Source};
use crate::files;

const PYTORCH_WHEEL: &str = "torch";
pub const VENV: &str = "VIRTUAL_ENV";
pub const CONDA: &str = "CONDA_PREFIX";

pub fn active_environments(environment: &Environment) -> Vec<Place> {
    let mut places = wheels(environment, VENV, AMD_WHEEL);
    places.extend(all(&active(CONDA), environment.paths(CONDA), Shape::Prefix));
    places.extend(wheels(environment, CONDA, AMD_WHEEL));
    places
}

/// Last, because PyTorch's copy has no headers and was not installed for other programs.
pub fn pytorch_wheels(environment: &Environment) -> Vec<Place> {
    let mut places = wheels(environment, VENV, PYTORCH_WHEEL);
    places.extend(wheels(environment, CONDA, PYTORCH_WHEEL));
    places
}

/// In a Python process, the runtime that a later `import torch` would load. With any other in the
/// process, that import fails or brings a second one.
pub fn wheels_of_this_process(environment: &Environment) -> Vec<Place> {
    let process = environment.process.as_ref();
    let Some(import_path) = process.and_then(|process| process.python_import_path) else {
        return Vec::new();
    };
    let mut prefixes = Vec::new();
    for dir in import_path(environment) {
        for prefix in [dir.join(PYTORCH_WHEEL), dir.join(AMD_WHEEL)] {
            if prefix.is_absolute() && prefix.is_dir() {
                prefixes.push(prefix);
            }
        }
    }
    all(
        &Source::Python,
        files::distinct_files(prefixes),
        Shape::Prefix,
    )
}

fn wheels(environment: &Environment, variable: &str, package: &str) -> Vec<Place> {
    let mut prefixes = Vec::new();
    for prefix in environment.paths(variable) {
        for dir in site_packages(&prefix, environment) {
            prefixes.push(dir.join(package));
        }
    }
    all(&active(variable), prefixes, Shape::Prefix)
}

/// The folders of the Python environment at `prefix` that hold its packages.
pub fn site_packages(prefix: &Path, environment: &Environment) -> Vec<PathBuf> {
    if environment.target.is_windows() {
        return vec![files::below(prefix, "Lib/site-packages")];
    }
    let mut dirs = Vec::new();
    for lib in ["lib", "lib64"] {
        for python in files::entries_starting_with(&prefix.join(lib), "python") {
            let is_debians = python.join("dist-packages").is_dir();
            dirs.push(python.join(if is_debians {
                "dist-packages"
            } else {
                "site-packages"
            }));
        }
    }
    dirs
}
