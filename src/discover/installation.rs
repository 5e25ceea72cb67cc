//! A runtime, with the parts that belong to it.

use std::path::{Path, PathBuf};

use super::platform::Target;
use super::{headers, layout, places, toolchain, Environment, Source, Version};
use crate::description::hip::HIPRTC;
use crate::description::{Description, Packaging};
use crate::files;

/// A usable HIP runtime, and the hiprtc, headers and compiler that go with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    source: Source,
    version: Version,
    prefix: PathBuf,
    library_dir: PathBuf,
    runtime: PathBuf,
    hiprtc: Option<PathBuf>,
    include_dir: Option<PathBuf>,
    compiler: Option<PathBuf>,
    device_libraries: Option<PathBuf>,
    /// The prefixes that may hold its tools, best first.
    pub(crate) tool_prefixes: Vec<PathBuf>,
}

impl Installation {
    /// Gathers what belongs to `runtime`, a path without links.
    pub(crate) fn around(
        runtime: &Path,
        version: Version,
        source: &Source,
        environment: &Environment,
    ) -> Self {
        let target = &environment.target;
        let library_dir = runtime.parent().unwrap_or(runtime).to_owned();
        let prefix = layout::prefix_of(&library_dir, target);
        let mut tool_prefixes = prefixes_that_link_to(runtime, environment);
        tool_prefixes.push(prefix.clone());
        let tool_prefixes = files::without_repeats(tool_prefixes);
        let compiler = tool_prefixes
            .iter()
            .find_map(|prefix| toolchain::compiler(environment, prefix));
        Self {
            source: source.clone(),
            version,
            hiprtc: file_of_part(&HIPRTC, runtime, version, target),
            include_dir: headers::for_runtime(&prefix, version, environment),
            device_libraries: tool_prefixes.iter().find_map(|prefix| {
                toolchain::device_libraries(environment, compiler.as_deref(), prefix)
            }),
            tool_prefixes,
            compiler,
            prefix,
            library_dir,
            runtime: runtime.to_owned(),
        }
    }

    /// How it was found.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// HIP's version, as far as files tell. That of a loaded runtime always has its minor number.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The folder that `ROCM_PATH` should name.
    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// The folder that the runtime really lives in.
    pub fn library_dir(&self) -> &Path {
        &self.library_dir
    }

    /// libamdhip64, with its links followed.
    pub fn runtime_library(&self) -> &Path {
        &self.runtime
    }

    /// The library with the hiprtc functions. Up to HIP 6 on Linux that may be the runtime itself.
    pub fn hiprtc_library(&self) -> Option<&Path> {
        self.hiprtc.as_deref()
    }

    /// The folder that holds `hip/`, with headers of the runtime's major.minor.
    pub fn include_dir(&self) -> Option<&Path> {
        self.include_dir.as_deref()
    }

    /// The clang that `HIP_CLANG_PATH` names, else the one in the prefix.
    pub fn compiler(&self) -> Option<&Path> {
        self.compiler.as_deref()
    }

    /// The folder of the bitcode libraries (`ocml.bc`) that the compiler needs.
    pub fn device_library_dir(&self) -> Option<&Path> {
        self.device_libraries.as_deref()
    }
}

/// The file with the functions of a library that is part of HIP, which may be the runtime's own.
fn file_of_part(
    library: &Description,
    runtime: &Path,
    version: Version,
    target: &Target,
) -> Option<PathBuf> {
    let Packaging::WithRuntime { inside_until_major } = library.packaging else {
        return None;
    };
    let is_inside = version.major() <= inside_until_major && !target.is_windows();
    layout::companion(library, runtime, version, target)
        .or_else(|| is_inside.then(|| runtime.to_owned()))
}

/// The prefixes in ROCm's variables that lead to `runtime`. Nix's `symlinkJoin` and Spack's views
/// are trees of links, which hold a compiler that the runtime's real prefix lacks.
fn prefixes_that_link_to(runtime: &Path, environment: &Environment) -> Vec<PathBuf> {
    let target = &environment.target;
    let mut linking = Vec::new();
    for place in &places::rocm_variables(environment) {
        if place.refusal.is_some() {
            continue;
        }
        for prefix in place.prefixes(environment) {
            // The real prefix keeps its real name.
            let is_real = runtime.starts_with(files::real_path(&prefix).unwrap_or_default());
            if !is_real
                && layout::prefix_of(&prefix, target) == prefix
                && layout::runtimes_in(layout::library_dirs(&prefix, target), target)
                    .any(|other| files::is_same_file(&other, runtime))
            {
                linking.push(prefix);
            }
        }
    }
    linking
}
