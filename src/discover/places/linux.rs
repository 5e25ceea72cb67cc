//! The steps of the search that only Linux has.

use std::path::PathBuf;

use crate::discover::place::{active, all, Place, Shape};
use crate::discover::{hipconfig, Environment, Source};
use crate::{files, os_bytes};

/// How much of the system loader's cache is read.
const LOADER_CACHE_LIMIT: u64 = 8 << 20;

pub fn library_path(environment: &Environment) -> Vec<Place> {
    let name = "LD_LIBRARY_PATH";
    all(&active(name), environment.paths(name), Shape::LibraryDir)
}

pub fn hipconfig_on_path(environment: &Environment) -> Vec<Place> {
    let mut programs = Vec::new();
    for dir in &environment.paths_as_written("PATH") {
        // A relative entry would run a file of the current folder.
        if dir.is_absolute() && hipconfig::is_executable(&dir.join("hipconfig")) {
            programs.push(dir.join("hipconfig"));
        }
    }
    all(
        &Source::Hipconfig,
        files::distinct_files(programs),
        Shape::Hipconfig,
    )
}

pub fn well_known_prefixes(environment: &Environment) -> Vec<Place> {
    const USER_PROFILES: &[&str] = &[
        ".nix-profile",
        ".local/state/nix/profile",
        ".guix-profile",
        ".guix-home/profile",
    ];
    const SYSTEM_PREFIXES: &[&str] = &[
        "/nix/var/nix/profiles/default",
        "/run/current-system/sw",
        "/run/current-system/profile",
        "/usr/local",
        "/usr",
    ];
    let at = |path: &str| environment.below_root(path);
    let mut numbered = files::entries_starting_with(&at("/opt/rocm"), "core-");
    for prefix in files::entries_starting_with(&at("/opt"), "rocm-") {
        files::insert_newest_first(&mut numbered, prefix);
    }

    let mut prefixes = vec![at("/opt/rocm"), at("/opt/rocm/hip")];
    for prefix in numbered {
        let hip = Some(prefix.join("hip")).filter(|hip| hip.is_dir());
        prefixes.push(prefix);
        prefixes.extend(hip);
    }
    prefixes.push(at("/run/opengl-driver"));
    prefixes.extend(environment.paths("GUIX_ENVIRONMENT"));
    if let Some(home) = environment.home() {
        for profile in USER_PROFILES {
            prefixes.push(home.join(profile));
        }
    }
    if let Some(user) = environment.variable("USER") {
        prefixes.push(at("/etc/profiles/per-user").join(user));
    }
    for prefix in SYSTEM_PREFIXES {
        prefixes.push(at(prefix));
    }
    all(&Source::WellKnown, prefixes, Shape::Prefix)
}

/// Where `dlopen` would look for a soname. Naming the folders lets each file be checked first.
pub fn system_loader(environment: &Environment) -> Vec<Place> {
    let Some(process) = &environment.process else {
        return Vec::new();
    };
    let mut dirs = process.loader_dirs.clone();
    for library in loader_cache(environment) {
        if files::name(&library).starts_with("libamdhip64.so") {
            dirs.extend(library.parent().map(PathBuf::from));
        }
    }
    all(
        &Source::SystemLoader,
        files::without_repeats(dirs),
        Shape::LibraryDir,
    )
}

/// The libraries in `/etc/ld.so.cache`. Both of its formats keep absolute paths as C strings.
pub fn loader_cache(environment: &Environment) -> Vec<PathBuf> {
    let cache = environment.below_root("/etc/ld.so.cache");
    let cache = files::read_start(&cache, LOADER_CACHE_LIMIT).unwrap_or_default();
    let mut libraries = Vec::new();
    for text in os_bytes::split(&cache, 0) {
        if text.starts_with(b"/") {
            libraries.push(os_bytes::to_path(text));
        }
    }
    libraries
}
