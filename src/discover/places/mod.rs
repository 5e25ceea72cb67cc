//! The search order.

mod linux;
pub mod nix;
mod python;
mod windows;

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

/// Every place before the Nix store. A step reads its variables and folders only when it is reached.
pub fn in_order(environment: &Environment) -> impl Iterator<Item = Place> + '_ {
    let steps: &[Step] = match environment.target.platform {
        Platform::Other => &[],
        _ if environment.is_cross_build => &[rocm_variables],
        Platform::Linux => LINUX,
        Platform::Windows => WINDOWS,
    };
    steps.iter().flat_map(move |step| step(environment))
}

/// The places of [`in_order`] that may be looked into.
pub fn trusted(environment: &Environment) -> impl Iterator<Item = Place> + '_ {
    in_order(environment).filter(|place| place.refusal.is_none())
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
    let of_variable = |name: &&str| match environment.name_for_target(name) {
        Some(name) => named(&name),
        None if environment.is_cross_build => {
            let refusal =
                Rejection::new(RejectionKind::Ignored, "describes the host, not the target");
            refused(named(name), &refusal)
        }
        None => Vec::new(),
    };
    ROCM_VARIABLES.iter().flat_map(of_variable).collect()
}

fn found_by_build(environment: &Environment) -> Vec<Place> {
    let process = environment.process.as_ref();
    let dir = process.and_then(|process| process.built_library_dir.clone());
    all(&Source::Build, Vec::from_iter(dir), Shape::LibraryDir)
}
