//! The steps of the search that only Windows has.

use std::path::PathBuf;

use crate::discover::place::{active, all, Place, Shape};
use crate::discover::{layout, Environment, Source};
use crate::files;

/// `HIP_PATH_57`, `HIP_PATH_62` and so on, which AMD's installer sets, newest first.
pub fn numbered_hip_paths(environment: &Environment) -> Vec<Place> {
    let mut numbered: Vec<((u32, u32), String)> = Vec::new();
    for (name, _) in environment.variables() {
        let name = name.to_string_lossy().to_ascii_uppercase();
        if let Some(version) = version_in_variable(&name) {
            let newer = numbered.partition_point(|(other, _)| *other >= version);
            numbered.insert(newer, (version, name));
        }
    }
    let mut places = Vec::new();
    for (_, name) in &numbered {
        places.extend(all(&active(name), environment.paths(name), Shape::Named));
    }
    places
}

fn version_in_variable(name: &str) -> Option<(u32, u32)> {
    let digits = name.strip_prefix("HIP_PATH_")?;
    // No HIP 1 had an SDK, so a leading 1 begins a major of two digits.
    let split = if digits.starts_with('1') { 2 } else { 1 };
    Some((
        digits.get(..split)?.parse().ok()?,
        digits.get(split..)?.parse().ok()?,
    ))
}

pub fn program_files(environment: &Environment) -> Vec<Place> {
    let program_files = system_dir(environment, "ProgramFiles", "Program Files");
    let rocm = files::below(&program_files, "AMD/ROCm");
    let mut prefixes = files::entries_starting_with(&rocm, "");
    prefixes.push(rocm);
    all(&Source::WellKnown, prefixes, Shape::Prefix)
}

pub fn path_folders(environment: &Environment) -> Vec<Place> {
    let driver = system32(environment);
    let mut dirs = environment.paths_as_written("PATH");
    // System32 leads nearly every PATH, but the driver's runtime is the last resort.
    dirs.retain(|dir| dir.is_absolute() && !layout::same(dir, &driver, &environment.target));
    all(&active("PATH"), dirs, Shape::LibraryDir)
}

pub fn driver(environment: &Environment) -> Vec<Place> {
    all(
        &Source::SystemLoader,
        vec![system32(environment)],
        Shape::LibraryDir,
    )
}

pub fn system32(environment: &Environment) -> PathBuf {
    system_dir(environment, "SystemRoot", "Windows").join("System32")
}

fn system_dir(environment: &Environment, variable: &str, usual: &str) -> PathBuf {
    let named = environment.paths(variable).pop();
    named.unwrap_or_else(|| environment.below_root(usual))
}
