//! Where packagers put the libraries within a prefix, and what they call them.

use std::path::{Path, PathBuf};
use std::vec;

use super::platform::Target;
use super::{binary, shipped, Version};
use crate::description::hip::RUNTIME;
use crate::description::Description;
use crate::files;

/// The package of AMD's wheels that holds the runtime.
pub const AMD_WHEEL: &str = "_rocm_sdk_core";

/// The folders of `prefix` that may hold libraries, itself first.
pub fn library_dirs(prefix: &Path, target: &Target) -> Vec<PathBuf> {
    if target.is_windows() {
        return vec![prefix.into(), prefix.join("bin")];
    }
    let lib = prefix.join("lib");
    let debian = lib.join(target.multiarch());
    vec![prefix.into(), lib, prefix.join("lib64"), debian]
}

/// The prefix of the runtime in `library_dir`.
pub fn prefix_of(library_dir: &Path, target: &Target) -> PathBuf {
    // The outermost, since Debian's folder is `lib/x86_64-linux-gnu`.
    let mut outermost = library_dir;
    for prefix in library_dir.ancestors().take(3) {
        if library_dirs(prefix, target)
            .iter()
            .any(|dir| same(dir, library_dir, target))
        {
            outermost = prefix;
        }
    }
    outermost.to_owned()
}

pub fn same(a: &Path, b: &Path, target: &Target) -> bool {
    a == b || target.is_windows() && a.as_os_str().eq_ignore_ascii_case(b)
}

/// `path`, and each folder above it that it may be a part of: people name `bin`, `lib/llvm/bin`,
/// a file, or the `hip` folder that ROCm 6 dropped.
pub fn enclosing_prefixes(path: &Path, target: &Target) -> Vec<PathBuf> {
    const PARTS: &[&str] = &[
        "bin", "cmake", "hip", "include", "lib", "lib64", "llvm", "share",
    ];
    let mut prefixes = Vec::new();
    for path in path.ancestors() {
        prefixes.push(path.to_owned());
        let name = files::name(path).to_ascii_lowercase();
        let is_part = PARTS.contains(&name.as_str())
            || name == target.multiarch()
            || path.ends_with("lib64/rocm")
            || path.is_file();
        if !is_part {
            break;
        }
    }
    prefixes
}

/// Whether `name` is a file of the library `stem`: `libhipblas.so.3`, `amdhip64_7.dll` or, with the
/// hash that wheels add, `libhipblas-1a2b3c4d.so`. `libhipblaslt.so` is another library's.
pub fn is_named(name: &str, stem: &str) -> bool {
    let (name, stem) = (name.to_ascii_lowercase(), stem.to_ascii_lowercase());
    let Some(rest) = name
        .strip_prefix("lib")
        .unwrap_or(&name)
        .strip_prefix(&stem)
    else {
        return false;
    };
    let is_number = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_digit() || "-_.".contains(c))
    };
    let is_hash = |text: &str| text.len() >= 8 && text.chars().all(|c| c.is_ascii_hexdigit());
    match rest.split_once(".so") {
        Some((hash, version)) => {
            let is_versioned =
                version.starts_with('.') && version.contains(|c: char| c.is_ascii_digit());
            (hash.is_empty() || hash.strip_prefix('-').is_some_and(is_hash))
                && (version.is_empty() || is_versioned)
        }
        None => rest.strip_suffix(".dll").is_some_and(is_number),
    }
}

pub fn is_runtime_name(name: &str) -> bool {
    is_named(name, RUNTIME.file_stem)
}

/// The files of the library `stem` in `dir`, the highest version first.
pub fn files_of(stem: &str, dir: &Path, target: &Target) -> Vec<PathBuf> {
    let is_for_target = |name: &str| name.ends_with(".dll") == target.is_windows();
    let stem = stem.to_ascii_lowercase();
    files::entries(dir, &|name| {
        name.contains(&stem) && is_for_target(name) && is_named(name, &stem)
    })
}

/// The runtimes in `dirs`, best first and with repeats. Folders are listed only after the usual
/// names have failed, because that costs more.
pub fn runtimes_in(dirs: Vec<PathBuf>, target: &Target) -> Runtimes<'_> {
    let mut found = Vec::new();
    for dir in &dirs {
        for name in &usual_runtime_names(target) {
            if dir.join(name).symlink_metadata().is_ok() {
                found.push(dir.join(name));
            }
        }
    }
    Runtimes {
        found: found.into_iter(),
        unlisted: dirs.into_iter(),
        target,
    }
}

pub struct Runtimes<'a> {
    found: vec::IntoIter<PathBuf>,
    unlisted: vec::IntoIter<PathBuf>,
    target: &'a Target,
}

impl<'a> Runtimes<'a> {
    pub fn after(self, first: PathBuf) -> Self {
        let found = [&[first], self.found.as_slice()].concat().into_iter();
        Self { found, ..self }
    }
}

impl Iterator for Runtimes<'_> {
    type Item = PathBuf;

    fn next(&mut self) -> Option<PathBuf> {
        while self.found.len() == 0 {
            let mut listed = files_of(RUNTIME.file_stem, &self.unlisted.next()?, self.target);
            listed.retain(|path| version_in_name(path).is_some());
            self.found = listed.into_iter();
        }
        self.found.next()
    }
}

fn usual_runtime_names(target: &Target) -> Vec<String> {
    let (stem, mut names) = (RUNTIME.file_stem, Vec::new());
    if !target.is_windows() {
        // The unversioned link leads to the one that the headers match.
        names.push(format!("lib{stem}.so"));
    }
    for major in (shipped::OLDEST.0..=shipped::NEWEST.0).rev() {
        names.push(match major {
            5 if target.is_windows() => format!("{stem}.dll"),
            _ if target.is_windows() => format!("{stem}_{major}.dll"),
            _ => format!("lib{stem}.so.{major}"),
        });
    }
    names
}

/// The HIP version that a runtime's file name tells.
pub fn version_in_name(library: &Path) -> Option<Version> {
    let name = files::name(library).to_ascii_lowercase();
    let between = name
        .strip_prefix(RUNTIME.file_stem)
        .and_then(|rest| rest.strip_suffix(".dll"));
    match between {
        Some("") => Version::parse("5"),
        Some(number) => Version::parse(number.strip_prefix('_')?),
        None => Version::from_library_name(&name),
    }
}

/// The intact file of a library that comes with `runtime`, and has its version.
pub fn companion(
    library: &Description,
    runtime: &Path,
    version: Version,
    target: &Target,
) -> Option<PathBuf> {
    let (dir, stem, major) = (runtime.parent()?, library.file_stem, version.major());
    let paths = if target.is_windows() {
        // What follows the major has no formula: hiprtc0602.dll, hiprtc07013.dll, hiprtc0714.dll.
        files::entries_starting_with(dir, &format!("{stem}{major:02}"))
    } else {
        vec![
            dir.join(files::name(runtime).replace(RUNTIME.file_stem, stem)),
            dir.join(format!("lib{stem}.so.{major}")),
            dir.join(format!("lib{stem}.so")),
        ]
    };
    let fits = |name: &str| version.fits(Version::from_library_name(name));
    let is_usable = |path: &PathBuf| {
        let linkage = binary::inspect(path, target);
        path != runtime
            && fits(&files::name(path))
            && linkage.is_ok_and(|linkage| fits(&linkage.soname.unwrap_or_default()))
    };
    paths
        .iter()
        .filter_map(|path| files::real_path(path).ok())
        .find(is_usable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_told_from_those_whose_names_begin_alike() {
        for name in [
            "libhipblas.so",
            "libhipblas.so.3.2.70200",
            "libhipblas.so.2.3-9a63ab0",
            "libhipblas-1a2b3c4d.so.2",
            "hipblas.dll",
            "libhipblas.dll",
            "HipBLAS_3.DLL",
        ] {
            assert!(is_named(name, "hipblas"), "{name}");
        }
        for name in [
            "libhipblaslt.so.1",
            "hipblaslt.dll",
            "libhipblas-common.so",
            "libhipblas_fortran.so",
            "libhipblas.so.debug",
            "libhipblas.sources",
            "hipblas.lib",
        ] {
            assert!(!is_named(name, "hipblas"), "{name}");
        }
    }
}
