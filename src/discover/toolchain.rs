//! The HIP compiler and its device libraries, which may live far from the runtime.

use std::path::{Path, PathBuf};

use super::Environment;
use crate::files;
use crate::files::below;

/// The clang that `HIP_CLANG_PATH` names, else that of `prefix`.
pub fn compiler(environment: &Environment, prefix: &Path) -> Option<PathBuf> {
    let mut places = environment.paths_for_target("HIP_CLANG_PATH");
    places.push(prefix.to_owned());
    places.iter().find_map(|place| compiler_at(place))
}

/// The clang that `path` is, or holds as a folder or as a prefix.
pub fn compiler_at(path: &Path) -> Option<PathBuf> {
    if path.is_file() {
        return Some(path.to_owned()).filter(|_| files::name(path).contains("clang"));
    }
    for dir in ["", "lib/llvm/bin", "llvm/bin", "lib64/rocm/llvm/bin", "bin"] {
        for name in ["clang++", "clang", "clang++.exe", "clang.exe"] {
            let program = below(path, dir).join(name);
            if program.is_file() {
                return Some(program);
            }
        }
    }
    None
}

/// The folder of `ocml.bc`: `HIP_DEVICE_LIB_PATH`, else the compiler's own, else that of `prefix`.
pub fn device_libraries(
    environment: &Environment,
    compiler: Option<&Path>,
    prefix: &Path,
) -> Option<PathBuf> {
    let mut places = environment.paths_for_target("HIP_DEVICE_LIB_PATH");
    let compiler = compiler
        .and_then(|compiler| files::real_path(compiler).ok())
        .unwrap_or_default();
    // Bitcode must not be newer than the compiler, so what came with it goes first.
    if let Some(llvm) = compiler.parent().and_then(Path::parent) {
        places.extend(files::entries_starting_with(&below(llvm, "lib/clang"), ""));
        places.push(llvm.to_owned());
    }
    places.push(prefix.to_owned());
    places
        .iter()
        .find_map(|place| device_libraries_at(environment, place))
}

/// The folder of `ocml.bc` that `path` is, or holds as a prefix.
pub fn device_libraries_at(environment: &Environment, path: &Path) -> Option<PathBuf> {
    let debian = format!("lib/{}/amdgcn/bitcode", environment.target.multiarch());
    let dirs = [
        "",
        "amdgcn/bitcode",
        "lib/amdgcn/bitcode",
        "lib64/amdgcn/bitcode",
        "lib/llvm/amdgcn/bitcode",
        &debian,
    ];
    let dir = dirs
        .iter()
        .find(|dir| below(path, dir).join("ocml.bc").is_file())?;
    Some(below(path, dir))
}
