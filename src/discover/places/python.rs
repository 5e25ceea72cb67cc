//! ROCm in Python's environments: AMD's wheels, PyTorch's, and conda's packages.

use std::path::{Path, PathBuf};

use crate::discover::environment::Python;
use crate::discover::layout::AMD_WHEEL;
use crate::discover::place::{active, all, Place, Shape};
use crate::discover::{Environment, Source};
use crate::files;

const PYTORCH_WHEEL: &str = "torch";
const VENV: &str = "VIRTUAL_ENV";
const CONDA: &str = "CONDA_PREFIX";

pub fn active_environments(environment: &Environment) -> Vec<Place> {
    let mut places = wheels(environment, VENV, AMD_WHEEL);
    places.extend(all(&active(CONDA), environment.paths(CONDA), Shape::Prefix));
    places.extend(wheels(environment, CONDA, AMD_WHEEL));
    places
}

/// Last, because PyTorch's copy has no headers and was not installed for other programs.
pub fn pytorch_wheels(environment: &Environment) -> Vec<Place> {
    let places = |variable| wheels(environment, variable, PYTORCH_WHEEL);
    [VENV, CONDA].into_iter().flat_map(places).collect()
}

/// In a Python process, the runtime that a later `import torch` would load. With any other in the
/// process, that import fails or brings a second one.
pub fn wheels_of_this_process(environment: &Environment) -> Vec<Place> {
    let process = environment.process.as_ref();
    let Some(python) = process.and_then(|process| process.python.as_ref()) else {
        return Vec::new();
    };
    let mut prefixes: Vec<_> = import_path(python, environment)
        .iter()
        .flat_map(|dir| [dir.join(PYTORCH_WHEEL), dir.join(AMD_WHEEL)])
        .collect();
    prefixes.retain(|prefix| prefix.is_dir());
    all(
        &Source::Python,
        files::distinct_files(prefixes),
        Shape::Prefix,
    )
}

/// The folders of `sys.path` that hold packages. Asking Python itself would need its lock.
fn import_path(python: &Python, environment: &Environment) -> Vec<PathBuf> {
    let packages = |prefix: &Path| site_packages(prefix, environment);
    let is_package_dir = |dir: &&Path| files::name(dir).ends_with("-packages");
    let interpreter = interpreter(python, environment).unwrap_or_default();
    // It lies in `bin` or `Scripts`, or on Windows in the prefix itself.
    let prefixes: Vec<_> = interpreter.ancestors().skip(1).take(2).collect();
    let is_venv = prefixes
        .iter()
        .any(|prefix| prefix.join("pyvenv.cfg").is_file());

    let mut dirs = environment.paths("PYTHONPATH");
    dirs.extend(
        python
            .extension
            .ancestors()
            .find(is_package_dir)
            .map(PathBuf::from),
    );
    if let (false, Some(home)) = (is_venv, environment.home()) {
        dirs.extend(packages(&home.join(".local")));
    }
    dirs.extend(prefixes.iter().flat_map(|prefix| packages(prefix)));
    if !is_venv {
        // Debian's own Python keeps what pip installs below /usr/local.
        dirs.extend(
            prefixes
                .iter()
                .flat_map(|prefix| packages(&prefix.join("local"))),
        );
        // For a program that embeds Python, only the variables tell the environment.
        let activated = [environment.paths(VENV), environment.paths(CONDA)].concat();
        dirs.extend(activated.iter().flat_map(|prefix| packages(prefix)));
    }
    dirs.retain(|dir| dir.is_absolute());
    dirs
}

/// The interpreter as it was started. Its links are not followed: they lead out of a virtual environment.
fn interpreter(python: &Python, environment: &Environment) -> Option<PathBuf> {
    if python.started_as.components().count() > 1 {
        return Some(environment.working_dir.as_ref()?.join(&python.started_as));
    }
    let dirs = environment.paths("PATH");
    dirs.iter()
        .map(|dir| dir.join(&python.started_as))
        .find(|program| program.is_file())
}

fn wheels(environment: &Environment, variable: &str, package: &str) -> Vec<Place> {
    let prefixes = environment.paths(variable);
    let dirs = prefixes
        .iter()
        .flat_map(|prefix| site_packages(prefix, environment));
    all(
        &active(variable),
        dirs.map(|dir| dir.join(package)).collect(),
        Shape::Prefix,
    )
}

/// The folders of the Python environment at `prefix` that hold its packages.
fn site_packages(prefix: &Path, environment: &Environment) -> Vec<PathBuf> {
    if environment.target.is_windows() {
        return vec![files::below(prefix, "Lib/site-packages")];
    }
    let packages_of = |python: PathBuf| {
        let debian = Some(python.join("dist-packages")).filter(|dir| dir.is_dir());
        debian.unwrap_or_else(|| python.join("site-packages"))
    };
    ["lib", "lib64"]
        .iter()
        .flat_map(|lib| files::entries_starting_with(&prefix.join(lib), "python"))
        .map(packages_of)
        .collect()
}
