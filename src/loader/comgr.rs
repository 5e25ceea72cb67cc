//! comgr, the compiler library that the runtime and hiprtc open by themselves.

use std::path::{Path, PathBuf};

use super::dependencies::Resolver;
use super::opened::Library;
use super::system;
use crate::discover::{binary, layout, Environment};
use crate::files;
use crate::text::shown;

const STEM: &str = "amd_comgr";

/// Loads the comgr that `hiprtc` uses. It is an error if hiprtc needs one and none is usable.
pub fn of(hiprtc: Library) -> Result<Option<Library>, String> {
    let environment = Environment::current();
    let path = if environment.target.is_windows() {
        beside_dll(hiprtc.path(), &environment)
    } else {
        as_the_loader_finds_it(hiprtc.path(), &environment)?
    };
    let open = |path: PathBuf| {
        super::open::part_of_hip(&path, Some("amd_comgr_get_version"), &environment).map_err(
            |reason| {
                format!(
                    "its compiler library {} {reason}; reinstall it",
                    shown(&path)
                )
            },
        )
    };
    path.map(open).transpose()
}

/// The SDK's `amd_comgr0602.dll` belongs to its `hiprtc0602.dll`. The driver has a comgr of its own.
fn beside_dll(hiprtc: &Path, environment: &Environment) -> Option<PathBuf> {
    let digits = |path: &Path| files::name(path).replace(|c: char| !c.is_ascii_digit(), "");
    let mut paths = layout::files_of(STEM, hiprtc.parent()?, &environment.target);
    paths.retain(|path| binary::inspect(path, &environment.target).is_ok());
    paths
        .iter()
        .find(|path| digits(path) == digits(hiprtc))
        .or(paths.first())
        .cloned()
}

fn as_the_loader_finds_it(
    hiprtc: &Path,
    environment: &Environment,
) -> Result<Option<PathBuf>, String> {
    let linkage_of = |path: &Path| binary::inspect(path, &environment.target).unwrap_or_default();
    let wanted = system::comgr_soname_in(hiprtc);
    let is_wanted = |path: &&PathBuf| {
        layout::is_named(&files::name(path), STEM)
            && (wanted.is_none() || linkage_of(path).soname == wanted)
    };
    let loaded = environment.loaded_libraries().iter().find(is_wanted);
    let (None, Some(soname)) = (loaded, &wanted) else {
        return Ok(loaded.cloned());
    };
    let file = Resolver::new(environment).file_for(soname, hiprtc, &linkage_of(hiprtc));
    file.map(|file| Some(file.path)).ok_or_else(|| {
        format!(
            "it needs the compiler library {soname}, which is neither beside {} nor on the library \
             path; install the package comgr (libamd-comgr-dev on Debian and Ubuntu, amdrocm-runtime from ROCm 7.13)",
            shown(hiprtc)
        )
    })
}
