//! Where packagers put the libraries within a prefix, and what they call them.

use std::path::{Path, PathBuf};

use super::target::Target;
use super::{binary, shipped, Version};
use crate::files;

/// The folders of `prefix` that may hold the runtime, itself first.
pub fn library_dirs(prefix: &Path, target: &Target) -> Vec<PathBuf> {
    let lib = prefix.join("lib");
    match target.is_windows() {
        true => vec![prefix.into(), prefix.join("bin")],
        false => vec![
            prefix.into(),
            lib.clone(),
            prefix.join("lib64"),
            lib.join(target.multiarch()),
        ],
    }
}

/// The prefix of the runtime in `library_dir`.
pub fn prefix_of(library_dir: &Path, target: &Target) -> PathBuf {
    let mut prefix = library_dir;
    // The outermost, since Debian's folder is `lib/x86_64-linux-gnu`.
    for above in library_dir.ancestors().take(3) {
        if library_dirs(above, target)
            .iter()
            .any(|it| same(it, library_dir, target))
        {
            prefix = above;
        }
    }
    prefix.to_owned()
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
            || path.ends_with("lib64/rocm");
        if !is_part && !path.is_file() {
            break;
        }
    }
    prefixes
}

/// Offers `accept` each runtime in `dirs` until it takes one. Folders are listed only after the
/// usual names have failed, because that costs more.
pub fn any_runtime(
    dirs: &[PathBuf],
    target: &Target,
    accept: &mut dyn FnMut(&Path) -> bool,
) -> bool {
    for runtimes_in in [usual_runtimes, list_runtimes] {
        for dir in dirs {
            if runtimes_in(dir, target)
                .iter()
                .any(|runtime| accept(runtime))
            {
                return true;
            }
        }
    }
    false
}

/// The runtimes in `dir` that have a usual name, best first.
fn usual_runtimes(dir: &Path, target: &Target) -> Vec<PathBuf> {
    let mut runtimes = Vec::new();
    let mut try_name = |name: &str| {
        if dir.join(name).symlink_metadata().is_ok() {
            runtimes.push(dir.join(name));
        }
    };
    if !target.is_windows() {
        // The unversioned link leads to the one that the headers match.
        try_name("libamdhip64.so");
    }
    for major in (shipped::OLDEST.0..shipped::NEWEST.0 + 1).rev() {
        match (target.is_windows(), major) {
            (true, 5) => try_name("amdhip64.dll"),
            (true, _) => try_name(&format!("amdhip64_{major}.dll")),
            (false, _) => try_name(&format!("libamdhip64.so.{major}")),
        }
    }
    runtimes
}

/// Every runtime in `dir`, whatever its version.
fn list_runtimes(dir: &Path, target: &Target) -> Vec<PathBuf> {
    let start = if target.is_windows() {
        "amdhip64"
    } else {
        "libamdhip64.so"
    };
    let mut runtimes = Vec::new();
    for path in files::entries_starting_with(dir, start) {
        if version_in_name(&path).is_some() {
            runtimes.push(path);
        }
    }
    runtimes
}

pub fn version_in_name(library: &Path) -> Option<Version> {
    let name = files::name(library).to_ascii_lowercase();
    match name
        .strip_prefix("amdhip64")
        .and_then(|it| it.strip_suffix(".dll"))
    {
        Some("") => Version::parse("5"),
        Some(number) => Version::parse(number.strip_prefix('_')?),
        None => Version::from_library_name(&name),
    }
}

/// The whole hiprtc library of the same version beside `runtime`.
pub fn hiprtc_beside(runtime: &Path, version: Version, target: &Target) -> Option<PathBuf> {
    let dir = runtime.parent()?;
    let major = version.major();
    let paths = match target.is_windows() {
        // What follows the major has no formula: hiprtc0602.dll, hiprtc07013.dll, hiprtc0714.dll.
        true => files::entries_starting_with(dir, &format!("hiprtc{major:02}")),
        false => vec![
            dir.join(files::name(runtime).replace("amdhip64", "hiprtc")),
            dir.join(format!("libhiprtc.so.{major}")),
            dir.join("libhiprtc.so"),
        ],
    };
    let fits = |name: &str| version.fits(Version::from_library_name(name));
    for path in paths {
        let Ok(real) = files::real_path(&path) else {
            continue;
        };
        let Ok(soname) = binary::inspect(&real, target) else {
            continue;
        };
        if real != runtime && fits(&soname.unwrap_or_default()) && fits(&files::name(&real)) {
            return Some(real);
        }
    }
    None
}

/// The folders of the Python environment at `prefix` that hold its packages.
pub fn site_packages(prefix: &Path, target: &Target) -> Vec<PathBuf> {
    if target.is_windows() {
        return vec![prefix.join("Lib").join("site-packages")];
    }
    let mut dirs = Vec::new();
    for lib in ["lib", "lib64"] {
        for python in files::entries_starting_with(&prefix.join(lib), "python") {
            dirs.push(python.join("site-packages"));
        }
    }
    dirs
}
