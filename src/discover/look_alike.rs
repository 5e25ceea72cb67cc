//! Says what a place is, once it has turned out to hold no runtime.

use std::fs;
use std::path::Path;

use super::place::{Place, Shape};
use super::places::nix;
use super::{layout, toolchain, Environment, Rejection, RejectionKind};
use crate::text::{printable, shown};

pub fn explain(place: &Place, environment: &Environment) -> Rejection {
    if !place.path.is_file() {
        if let Err(error) = fs::read_dir(&place.path) {
            return Rejection::inaccessible(&place.path, &error);
        }
    }
    for dir in place.library_dirs(environment) {
        match fs::read_dir(&dir) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                let reason = format!("holds {}, which cannot be read: {error}", shown(&dir));
                return Rejection::new(RejectionKind::Unreadable, reason);
            }
            _ => {}
        }
    }

    let prefixes = match place.shape {
        Shape::LibraryDir => Vec::new(),
        _ => place.prefixes(environment),
    };
    let has_compiler = || {
        prefixes
            .iter()
            .any(|prefix| toolchain::compiler_at(prefix).is_some())
    };
    let part = prefixes
        .iter()
        .find_map(|prefix| part_of_rocm(prefix, environment));
    match part {
        _ if place.source.names_compiler() && has_compiler() => Rejection::new(
            RejectionKind::CompilerOnly,
            "holds a compiler, but no runtime",
        ),
        Some(part) => look_alike(&place.path, part, environment),
        None => Rejection::new(RejectionKind::NoRuntime, "holds no HIP runtime"),
    }
}

fn part_of_rocm(prefix: &Path, environment: &Environment) -> Option<&'static str> {
    let has = |file| prefix.join(file).exists();
    let has_hsa = || {
        let dirs = layout::library_dirs(prefix, &environment.target);
        dirs.iter()
            .any(|dir| dir.join("libhsa-runtime64.so.1").exists())
    };
    if has("include/hip/hip_runtime_api.h") {
        Some("HIP's headers")
    } else if has_hsa() {
        Some("HSA")
    } else if has("bin/hipcc") || has("bin/hipconfig") {
        Some("HIP's tools")
    } else if has("amdgcn/bitcode") {
        Some("device libraries")
    } else {
        None
    }
}

fn look_alike(path: &Path, part: &str, environment: &Environment) -> Rejection {
    let rejection = |reason| Rejection::new(RejectionKind::LookAlike, reason);
    if let Some(package) = nix::Package::holding(path, environment) {
        let name = printable(&package.name);
        return rejection(format!("is Nix's {name}, which holds {part} only"))
            .with_fix("use rocmPackages.clr");
    }
    let fix = if path.starts_with(environment.below_root("/gnu/store")) {
        "use Guix's HIP package (rocm-hip-runtime, or hipamd in Guix-HPC)"
    } else if path.ancestors().any(|dir| dir.join(".spack").is_dir()) {
        "use the prefix that `spack location -i hip` prints"
    } else {
        "install the HIP runtime beside it, or name the folder that has it"
    };
    rejection(format!("holds {part}, but no HIP runtime")).with_fix(fix)
}
