//! The search order.

use std::path::{Path, PathBuf};

use super::target::Platform;
use super::{hipconfig, layout, path_list, Environment, Process, Rejection, RejectionKind, Source};
use crate::files;
use crate::os_bytes;

pub const ROCM_VARIABLES: &[&str] = &["ROCM_PATH", "HIP_PATH", "ROCM_HOME", "HIP_CLANG_PATH"];

/// How much of the system loader's cache is read.
const LOADER_CACHE_LIMIT: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// What a person or a tool named: a prefix, or anything near one.
    Named,
    Prefix,
    LibraryDir,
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
        let refusal = path.is_relative().then(|| {
            Rejection::new(RejectionKind::Ignored, "is a relative path")
                .with_fix("give the whole path")
        });
        Self {
            source,
            path,
            shape,
            refusal,
        }
    }

    /// The prefixes that this place may stand for, best first.
    pub fn prefixes(&self, environment: &Environment) -> Vec<PathBuf> {
        let target = &environment.target;
        let around = |path: &Path| layout::enclosing_prefixes(path, target);
        let around_real = || {
            files::real_path(&self.path)
                .map(|it| around(&it))
                .unwrap_or_default()
        };
        match self.shape {
            Shape::Prefix => vec![self.path.clone()],
            Shape::LibraryDir => vec![layout::prefix_of(&self.path, target)],
            Shape::Loaded | Shape::Hipconfig => around_real(),
            Shape::Named => {
                let mut prefixes = around(&self.path);
                prefixes.append(&mut around_real());
                // Where ROCm keeps HIP below its prefix: the oldest releases, and the newest.
                prefixes.push(self.path.join("hip"));
                prefixes.append(&mut files::entries_starting_with(&self.path, "core-"));
                prefixes
            }
        }
    }

    pub fn library_dirs(&self, environment: &Environment) -> Vec<PathBuf> {
        if self.shape == Shape::LibraryDir {
            return vec![self.path.clone()];
        }
        let mut dirs = Vec::new();
        for prefix in self.prefixes(environment) {
            for dir in layout::library_dirs(&prefix, &environment.target) {
                if !dirs.contains(&dir) {
                    dirs.push(dir);
                }
            }
        }
        dirs
    }
}

pub type Step = fn(&Environment) -> Vec<Place>;

/// The steps before the Nix store. Each reads its variables and folders only when it is reached.
pub fn steps(environment: &Environment) -> &'static [Step] {
    match environment.target.platform {
        Platform::Other => &[],
        _ if environment.is_cross_build => &[rocm_variables],
        Platform::Linux => &[
            loaded_runtime,
            rocm_variables,
            library_path,
            python_environments,
            nix_linker_flags,
            found_by_build,
            hipconfig_on_path,
            linux_prefixes,
            linux_loader,
            pytorch_wheels,
        ],
        Platform::Windows => &[
            loaded_runtime,
            rocm_variables,
            numbered_hip_paths,
            python_environments,
            found_by_build,
            program_files,
            windows_path,
            windows_driver,
        ],
    }
}

pub fn all(source: &Source, paths: Vec<PathBuf>, shape: Shape) -> Vec<Place> {
    let mut places = Vec::new();
    for path in paths {
        places.push(Place::new(source.clone(), path, shape));
    }
    places
}

pub fn refused(mut places: Vec<Place>, refusal: &Rejection) -> Vec<Place> {
    for place in &mut places {
        place.refusal = Some(refusal.clone());
    }
    places
}

fn active(variable: &str) -> Source {
    Source::ActiveEnvironment(variable.to_owned())
}

fn loaded_runtime(environment: &Environment) -> Vec<Place> {
    let Some(Process {
        loaded_runtime: Some(path),
        ..
    }) = &environment.process
    else {
        return Vec::new();
    };
    let place = Place::new(Source::InProcess, path.clone(), Shape::Loaded);
    // It is loaded, even if that was by a relative path.
    vec![Place {
        refusal: None,
        ..place
    }]
}

fn rocm_variables(environment: &Environment) -> Vec<Place> {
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
            places.append(&mut named(&name));
        } else if environment.is_cross_build {
            let refusal =
                Rejection::new(RejectionKind::Ignored, "describes the host, not the target");
            places.append(&mut refused(named(name), &refusal));
        }
    }
    places
}

fn library_path(environment: &Environment) -> Vec<Place> {
    let name = "LD_LIBRARY_PATH";
    all(&active(name), environment.paths(name), Shape::LibraryDir)
}

fn python_environments(environment: &Environment) -> Vec<Place> {
    let conda = "CONDA_PREFIX";
    let mut places = wheels(environment, "VIRTUAL_ENV", "_rocm_sdk_core");
    places.append(&mut all(
        &active(conda),
        environment.paths(conda),
        Shape::Prefix,
    ));
    places.append(&mut wheels(environment, conda, "_rocm_sdk_core"));
    places
}

/// Last, because PyTorch's copy has no headers and was not installed for other programs.
fn pytorch_wheels(environment: &Environment) -> Vec<Place> {
    let mut places = wheels(environment, "VIRTUAL_ENV", "torch");
    places.append(&mut wheels(environment, "CONDA_PREFIX", "torch"));
    places
}

fn wheels(environment: &Environment, variable: &str, package: &str) -> Vec<Place> {
    let mut prefixes = Vec::new();
    for root in environment.paths(variable) {
        for dir in layout::site_packages(&root, &environment.target) {
            prefixes.push(dir.join(package));
        }
    }
    all(&active(variable), prefixes, Shape::Prefix)
}

fn nix_linker_flags(environment: &Environment) -> Vec<Place> {
    let name = "NIX_LDFLAGS";
    let flags = os_bytes::from_os(environment.variable(name).unwrap_or_default());
    let (mut dirs, mut follows_option) = (Vec::new(), false);
    for word in os_bytes::split(&flags, b' ') {
        match path_list::trim(word) {
            [b'-', b'L', dir @ ..] if dir.starts_with(b"/") => dirs.push(os_bytes::to_path(dir)),
            dir @ [b'/', ..] if follows_option => dirs.push(os_bytes::to_path(dir)),
            _ => {}
        }
        follows_option = word == b"-L";
    }
    all(&active(name), dirs, Shape::LibraryDir)
}

fn found_by_build(environment: &Environment) -> Vec<Place> {
    let Some(Process {
        built_library_dir: Some(dir),
        ..
    }) = &environment.process
    else {
        return Vec::new();
    };
    all(&Source::Build, vec![dir.clone()], Shape::LibraryDir)
}

fn hipconfig_on_path(environment: &Environment) -> Vec<Place> {
    let (mut programs, mut real_programs) = (Vec::new(), Vec::new());
    for dir in environment.paths_as_written("PATH") {
        let program = dir.join("hipconfig");
        // A relative entry would run a file of the current folder.
        if dir.is_absolute() && hipconfig::is_executable(&program) {
            let real = files::real_path(&program).unwrap_or_default();
            if !real_programs.contains(&real) {
                programs.push(program);
                real_programs.push(real);
            }
        }
    }
    all(&Source::Hipconfig, programs, Shape::Hipconfig)
}

fn linux_prefixes(environment: &Environment) -> Vec<Place> {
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
        let hip = prefix.join("hip");
        prefixes.push(prefix);
        if hip.is_dir() {
            prefixes.push(hip);
        }
    }
    prefixes.push(at("/run/opengl-driver"));
    prefixes.append(&mut environment.paths("GUIX_ENVIRONMENT"));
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
fn linux_loader(environment: &Environment) -> Vec<Place> {
    let Some(process) = &environment.process else {
        return Vec::new();
    };
    let mut dirs = process.loader_dirs.clone();
    let cache = environment.below_root("/etc/ld.so.cache");
    let cache = files::read_start(&cache, LOADER_CACHE_LIMIT).unwrap_or_default();
    // Both of the cache's formats keep whole paths as C strings.
    for text in os_bytes::split(&cache, 0) {
        let mut path = os_bytes::to_path(text);
        let is_runtime = path.is_absolute() && files::name(&path).starts_with("libamdhip64.so");
        if is_runtime && path.pop() && !dirs.contains(&path) {
            dirs.push(path);
        }
    }
    all(&Source::SystemLoader, dirs, Shape::LibraryDir)
}

/// `HIP_PATH_57`, `HIP_PATH_62` and so on, which AMD's installer sets, newest first.
fn numbered_hip_paths(environment: &Environment) -> Vec<Place> {
    let version = |name: &str| -> Option<(u32, u32)> {
        let digits = name.strip_prefix("HIP_PATH_")?;
        // No HIP 1 had an SDK, so a leading 1 begins a major of two digits.
        let split = if digits.starts_with('1') { 2 } else { 1 };
        Some((
            digits.get(..split)?.parse().ok()?,
            digits.get(split..)?.parse().ok()?,
        ))
    };
    let mut names = Vec::<String>::new();
    for (name, _) in environment.variables() {
        let name = name.to_string_lossy().to_ascii_uppercase();
        if version(&name).is_some() {
            names.insert(
                names.partition_point(|other| version(other) > version(&name)),
                name,
            );
        }
    }
    let mut places = Vec::new();
    for name in &names {
        places.append(&mut all(
            &active(name),
            environment.paths(name),
            Shape::Named,
        ));
    }
    places
}

fn windows_dir(environment: &Environment, variable: &str, usual: &str) -> PathBuf {
    let named = environment.paths(variable).pop();
    named.unwrap_or_else(|| environment.below_root(usual))
}

fn program_files(environment: &Environment) -> Vec<Place> {
    let rocm = files::below(
        &windows_dir(environment, "ProgramFiles", "Program Files"),
        "AMD/ROCm",
    );
    let mut prefixes = files::entries_starting_with(&rocm, "");
    prefixes.push(rocm);
    all(&Source::WellKnown, prefixes, Shape::Prefix)
}

fn system32(environment: &Environment) -> PathBuf {
    windows_dir(environment, "SystemRoot", "Windows").join("System32")
}

fn windows_path(environment: &Environment) -> Vec<Place> {
    let (driver, mut dirs) = (system32(environment), Vec::new());
    for dir in environment.paths_as_written("PATH") {
        // System32 leads nearly every PATH, but the driver's runtime is the last resort.
        if dir.is_absolute() && !layout::same(&dir, &driver, &environment.target) {
            dirs.push(dir);
        }
    }
    all(&active("PATH"), dirs, Shape::LibraryDir)
}

fn windows_driver(environment: &Environment) -> Vec<Place> {
    all(
        &Source::SystemLoader,
        vec![system32(environment)],
        Shape::LibraryDir,
    )
}
