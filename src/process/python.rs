//! Where the Python interpreter of this process imports packages from.

use std::env;
use std::path::{Path, PathBuf};

use super::os::own_file;
use crate::discover::places::python::{site_packages, CONDA, VENV};
use crate::discover::Environment;
use crate::files;

/// The folders of `sys.path` that hold packages. Asking Python itself would need its lock.
pub fn import_path(environment: &Environment) -> Vec<PathBuf> {
    let interpreter = interpreter(environment).unwrap_or_default();
    // It lies in `bin` or `Scripts`, or on Windows in the prefix itself.
    let own = interpreter.parent().unwrap_or(Path::new(""));
    let above = own.parent().unwrap_or(own);
    let is_venv = own.join("pyvenv.cfg").is_file() || above.join("pyvenv.cfg").is_file();

    let mut prefixes = Vec::new();
    if let (false, Some(home)) = (is_venv, environment.home()) {
        prefixes.push(home.join(".local"));
    }
    prefixes.extend(vec![own.to_owned(), above.to_owned()]);
    if !is_venv {
        // Debian's own Python keeps what pip installs below /usr/local.
        prefixes.extend(vec![own.join("local"), above.join("local")]);
        // For a program that embeds Python, only the variables tell the environment.
        prefixes.extend(environment.paths(VENV));
        prefixes.extend(environment.paths(CONDA));
    }

    let mut dirs = environment.paths("PYTHONPATH");
    let extension = own_file().unwrap_or_default();
    if let Some(dir) = (extension.ancestors()).find(|dir| files::name(dir).ends_with("-packages")) {
        dirs.push(dir.to_owned());
    }
    for prefix in &prefixes {
        dirs.extend(site_packages(prefix, environment));
    }
    dirs
}

/// The interpreter as it was started. Its links are not followed: they lead out of a virtual environment.
fn interpreter(environment: &Environment) -> Option<PathBuf> {
    let started_as = PathBuf::from(env::args_os().next()?);
    if started_as.components().count() > 1 {
        return Some(environment.working_dir.as_ref()?.join(started_as));
    }
    let dirs = environment.paths("PATH");
    let dir = dirs.iter().find(|dir| dir.join(&started_as).is_file())?;
    Some(dir.join(started_as))
}
