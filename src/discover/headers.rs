//! The headers and version files of a prefix.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{places, Environment, Version};
use crate::files;

/// The folder that holds `hip/` in `prefix`, and the version of those headers, if it agrees with `wanted`.
pub fn in_prefix(prefix: &Path, wanted: Option<Version>) -> Option<(PathBuf, Version)> {
    let dir = prefix.join("include");
    let version = version_in(&dir).filter(|version| version.fits(wanted))?;
    if !files::below(&dir, "hip/hip_runtime_api.h").is_file() {
        return None;
    }
    Some((files::real_path(&dir).ok()?, version))
}

/// Like [`in_prefix`], for the first place in the search order that has such headers.
pub fn anywhere(environment: &Environment, wanted: Option<Version>) -> Option<(PathBuf, Version)> {
    let mut found = None;
    places::visit_trusted(environment, &mut |place| {
        found = (place.prefixes(environment).iter()).find_map(|prefix| in_prefix(prefix, wanted));
        if found.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    found
}

/// The headers for a runtime in `prefix`: its own if they fit, else any of the same major.minor.
pub fn for_runtime(prefix: &Path, version: Version, environment: &Environment) -> Option<PathBuf> {
    let mut found = in_prefix(prefix, Some(version));
    // Without the runtime's minor, nothing shows that another prefix's headers are its own.
    if found.is_none() && version.minor().is_some() {
        found = anywhere(environment, Some(version));
    }
    Some(found?.0)
}

/// The version of the headers in `include_dir`.
pub fn version_in(include_dir: &Path) -> Option<Version> {
    Version::from_definitions(&text(&files::below(include_dir, "hip/hip_version.h"))?)
}

/// The first version that a file in `prefix` states and that agrees with `known`.
/// `.info/version` is not among them: it is ROCm's.
pub fn stated_version(prefix: &Path, known: Option<Version>) -> Option<Version> {
    [
        "include/hip/hip_version.h",
        "share/hip/version",
        "bin/.hipVersion",
    ]
    .iter()
    .filter_map(|file| Version::from_definitions(&text(&prefix.join(file))?))
    .find(|version| version.fits(known))
    .or_else(|| pytorch_version(prefix).filter(|version| version.fits(known)))
}

/// PyTorch's wheels hold libraries without versions, but `version.py` says `hip = '6.2.41133-dd7f9'`.
fn pytorch_version(prefix: &Path) -> Option<Version> {
    let text = text(&prefix.join("version.py"))?;
    let (_, value) = text.split_once("\nhip")?.1.split_once("= '")?;
    Version::parse(value.split('\'').next()?)
}

fn text(path: &Path) -> Option<String> {
    let bytes = files::read_start(path, files::TEXT_LIMIT).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
