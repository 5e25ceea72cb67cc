//! The Nix store, where the installation is the package `clr`. Any user can add to the store, so a
//! package is taken only if a variable vouches for its version and it has no rival.

use std::fs;
use std::path::{Path, PathBuf};

use super::places::{self, Place, Shape, ROCM_VARIABLES};
use super::target::Target;
use super::{binary, layout, Environment, Rejection, RejectionKind, Source};
use crate::files;

/// How many packages of each sort are remembered, however many the store holds.
const KEPT: usize = 3;

/// How the names of ROCm's packages begin. A bare "roc" would match rocksdb.
const ROCM_PACKAGES: [&str; 14] = [
    "clr",
    "hip",
    "miopen",
    "rccl",
    "rocblas",
    "rocfft",
    "rocm",
    "rocprim",
    "rocprofiler",
    "rocr",
    "rocsolver",
    "rocsparse",
    "roct",
    "rocwmma",
];

/// A store entry such as `HASH-rocm-runtime-6.3.3-dev`.
pub struct Package {
    pub name: String,
    version: String,
    has_suffix: bool,
}

impl Package {
    fn parse(entry: &str) -> Option<Self> {
        let (_hash, rest) = entry.split_once('-')?;
        let end = rest
            .as_bytes()
            .windows(2)
            .position(|it| it[0] == b'-' && it[1].is_ascii_digit())?;
        let version = rest[end + 1..].split('-').next()?;
        Some(Self {
            name: rest[..end].to_owned(),
            version: version.to_owned(),
            has_suffix: end + 1 + version.len() < rest.len(),
        })
    }

    /// The package that `path` lies in, directly or through a link.
    pub fn holding(path: &Path, environment: &Environment) -> Option<Self> {
        let store = environment.below_root("/nix/store");
        let of =
            |path: &Path| Self::parse(path.strip_prefix(&store).ok()?.iter().next()?.to_str()?);
        of(path).or_else(|| of(&files::real_path(path).ok()?))
    }
}

/// Some `clr` packages that hold a runtime, with no runtime counted twice.
#[derive(Default)]
struct Found {
    prefixes: Vec<PathBuf>,
    runtimes: Vec<PathBuf>,
}

impl Found {
    fn consider(&mut self, prefix: PathBuf, target: &Target) {
        let mut is_new = |runtime: &Path| {
            let runtime = files::real_path(runtime).unwrap_or_default();
            let is_new =
                !self.runtimes.contains(&runtime) && binary::inspect(&runtime, target).is_ok();
            if is_new {
                self.runtimes.push(runtime);
            }
            is_new
        };
        let dirs = layout::library_dirs(&prefix, target);
        if self.prefixes.len() < KEPT && layout::any_runtime(&dirs, target, &mut is_new) {
            files::insert_newest_first(&mut self.prefixes, prefix);
        }
    }

    fn suggested(self, reason: &str) -> Vec<Place> {
        let refusal = Rejection::new(RejectionKind::Ignored, reason)
            .with_fix("set ROCM_PATH to it if you trust it");
        places::refused(
            places::all(&Source::NixStore, self.prefixes, Shape::Prefix),
            &refusal,
        )
    }
}

/// The store's `clr` packages: the one to take, if any, and others to suggest.
pub fn places(environment: &Environment) -> Vec<Place> {
    let Ok(mut store) = fs::read_dir(environment.below_root("/nix/store")) else {
        return Vec::new();
    };
    let wanted = versions_in_variables(environment);
    let (mut vouched, mut others) = (Found::default(), Found::default());
    while let Some(Ok(entry)) = store.next() {
        let name = entry.file_name();
        match name
            .to_str()
            .filter(|it| it.contains("-clr-"))
            .and_then(Package::parse)
        {
            Some(package) if package.name != "clr" || package.has_suffix => {}
            Some(package) if wanted.contains(&package.version) => {
                vouched.consider(entry.path(), &environment.target)
            }
            Some(_) => others.consider(entry.path(), &environment.target),
            None => {}
        }
    }
    let mut places = match vouched.prefixes.len() {
        1 => places::all(&Source::NixStore, vouched.prefixes, Shape::Prefix),
        _ => vouched.suggested("is one of several that fit the variables"),
    };
    places.append(&mut others.suggested("holds HIP, but no variable names its version"));
    places
}

/// The versions of the ROCm packages that variables name.
fn versions_in_variables(environment: &Environment) -> Vec<String> {
    let mut paths = environment.paths_for_target("HIP_DEVICE_LIB_PATH");
    for name in ROCM_VARIABLES {
        paths.append(&mut environment.paths_for_target(name));
    }
    let mut versions = Vec::new();
    for path in paths {
        match Package::holding(&path, environment) {
            Some(it) if ROCM_PACKAGES.iter().any(|start| it.name.starts_with(start)) => {
                versions.push(it.version)
            }
            _ => {}
        }
    }
    versions
}
