//! The Nix store, where the installation is the package `clr`. Any user can add to the store, so a
//! package is taken only if a variable vouches for its version and it has no rival.

use std::fs;
use std::path::{Path, PathBuf};

use crate::discover::place::{active, all, refused, Place, Shape, ROCM_VARIABLES};
use crate::discover::platform::Target;
use crate::discover::{binary, layout, path_list, Environment, Rejection, RejectionKind, Source};
use crate::{files, os_bytes};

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
            .position(|pair| pair[0] == b'-' && pair[1].is_ascii_digit())?;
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
        if self.prefixes.len() >= KEPT {
            return;
        }
        for runtime in layout::runtimes_in(layout::library_dirs(&prefix, target), target) {
            let runtime = files::real_path(&runtime).unwrap_or_default();
            if !self.runtimes.contains(&runtime) && binary::inspect(&runtime, target).is_ok() {
                self.runtimes.push(runtime);
                return files::insert_newest_first(&mut self.prefixes, prefix);
            }
        }
    }

    fn suggested(self, reason: &str) -> Vec<Place> {
        let refusal = Rejection::new(RejectionKind::Ignored, reason)
            .with_fix("set ROCM_PATH to it if you trust it");
        refused(
            all(&Source::NixStore, self.prefixes, Shape::Prefix),
            &refusal,
        )
    }
}

/// The store's `clr` packages: the one to take, if any, and others to suggest.
pub fn store(environment: &Environment) -> Vec<Place> {
    let Ok(store) = fs::read_dir(environment.below_root("/nix/store")) else {
        return Vec::new();
    };
    let wanted = versions_in_variables(environment);
    let (mut vouched, mut others) = (Found::default(), Found::default());
    for entry in store.map_while(Result::ok) {
        let name = entry.file_name();
        match name
            .to_str()
            .filter(|name| name.contains("-clr-"))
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
        1 => all(&Source::NixStore, vouched.prefixes, Shape::Prefix),
        _ => vouched.suggested("is one of several that fit the variables"),
    };
    places.extend(others.suggested("holds HIP, but no variable names its version"));
    places
}

/// The versions of the ROCm packages that variables name.
fn versions_in_variables(environment: &Environment) -> Vec<String> {
    let mut paths = Vec::new();
    for name in ROCM_VARIABLES {
        paths.extend(environment.paths_for_target(name));
    }
    paths.extend(environment.paths_for_target("HIP_DEVICE_LIB_PATH"));
    let mut versions = Vec::new();
    for path in &paths {
        if let Some(Package { name, version, .. }) = Package::holding(path, environment) {
            if ROCM_PACKAGES.iter().any(|start| name.starts_with(start)) {
                versions.push(version);
            }
        }
    }
    versions
}

/// The folders that a Nix shell gives to the linker with `-L`.
pub fn linker_flags(environment: &Environment) -> Vec<Place> {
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
