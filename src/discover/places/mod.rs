//! The search order.

mod linux;
pub mod nix;
pub mod python;
mod windows;

use std::ops::ControlFlow;

use super::place::{all, refused, Place, Shape, ROCM_VARIABLES};
use super::platform::Platform;
use super::{Environment, Rejection, RejectionKind, Source};

pub use linux::loader_cache;
pub use windows::system32;

type Step = fn(&Environment) -> Vec<Place>;

const LINUX: &[Step] = &[
    loaded_runtime,
    rocm_variables,
    python::wheels_of_this_process,
    linux::library_path,
    python::active_environments,
    nix::linker_flags,
    found_by_build,
    linux::hipconfig_on_path,
    linux::well_known_prefixes,
    linux::system_loader,
    python::pytorch_wheels,
];

const WINDOWS: &[Step] = &[
    loaded_runtime,
    rocm_variables,
    python::wheels_of_this_process,
    windows::numbered_hip_paths,
    python::active_environments,
    found_by_build,
    windows::program_files,
    windows::path_folders,
    windows::driver,
];

/// The steps before the Nix store. Each reads its variables and folders only when it is taken.
pub fn steps(environment: &Environment) -> &'static [Step] {
    match environment.target.platform {
        Platform::Other => &[],
        _ if environment.is_cross_build => &[rocm_variables],
        Platform::Linux => LINUX,
        Platform::Windows => WINDOWS,
    }
}

/// Shows `visit` each place of those steps that may be looked into, until it breaks off.
pub fn visit_trusted(environment: &Environment, visit: &mut dyn FnMut(&Place) -> ControlFlow<()>) {
    for step in steps(environment) {
        for place in &step(environment) {
            if place.refusal.is_none() && visit(place).is_break() {
                return;
            }
        }
    }
}

fn loaded_runtime(environment: &Environment) -> Vec<Place> {
    let paths = Vec::from_iter(environment.loaded_runtime().cloned());
    all(&Source::InProcess, paths, Shape::Loaded)
}

pub fn rocm_variables(environment: &Environment) -> Vec<Place> {
    let named = |name: &str| {
        all(
            &Source::Variable(name.to_owned()),
            environment.paths(name),
            Shape::Named,
        )
    };
    let mut places = Vec::new();
    for name in ROCM_VARIABLES {
        if let Some(name) = environment.name_for_target(name) {
            places.extend(named(&name));
        } else if environment.is_cross_build {
            let reason = "describes the host, not the target";
            places.extend(refused(
                named(name),
                &Rejection::new(RejectionKind::Ignored, reason),
            ));
        }
    }
    places
}

fn found_by_build(environment: &Environment) -> Vec<Place> {
    let process = environment.process.as_ref();
    let dir = process.and_then(|process| process.built_library_dir.clone());
    all(&Source::Build, Vec::from_iter(dir), Shape::LibraryDir)
}
