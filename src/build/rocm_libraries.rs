//! ROCm's libraries that the host code of a static library calls, such as hipBLAS.

use std::collections::BTreeMap;

use super::context::Context;
use super::error::{Error, ErrorKind};
use super::settings::Build;
use super::target_hip::Hip;
use crate::description::Description;
use crate::directives::link;
use crate::discover::layout;
use crate::loader::known::{self, KNOWN};
use crate::text::printable;

/// The libraries that [`Build::link_library`] named.
pub fn requested(build: &Build) -> Result<Vec<Description>, Error> {
    if build.load_at_run_time && !build.libraries.is_empty() {
        return Err(Error::invalid(
            "Build::link_library makes the program need ROCm to start, which \
             Build::load_at_run_time is there to avoid. Turn that off, or call the library from \
             Rust, through rocm-libs-sys.",
        ));
    }
    let describe = |name: &String| {
        known::describe(name).ok_or_else(|| {
            Error::invalid(format!(
                "\"{}\" cannot name a library: write link_library(\"hipblas\"), with no folder \
                 or version",
                printable(name)
            ))
        })
    };
    build.libraries.iter().map(describe).collect()
}

/// Links to the file beside the runtime, whose rpath and search path serve it too. Any other is
/// left for the linker to find, as under Nix and Spack, and so is an import library.
pub fn link(libraries: &[Description], hip: &Hip, context: &mut Context) -> Result<(), Error> {
    let target = &context.environment.target;
    let installation = (hip.installation.as_ref().ok()).filter(|_| !target.is_windows());
    for name in libraries.iter().map(|library| library.file_stem) {
        let files = installation.map(|found| layout::files_of(name, found.library_dir(), target));
        if let Some(file) = files.iter().flatten().next() {
            link::write_linker_scripts(&context.cargo, [(name, &**file)])
                .map_err(|message| Error::new(ErrorKind::Io, message))?;
        }
        (context.cargo).add("rustc-link-lib", &format!("dylib={name}"));
    }
    Ok(())
}

/// Says what to do about the `needed` symbols that the linker would only call undefined.
pub fn note_unlinked<'a>(
    needed: impl Iterator<Item = &'a String>,
    linked: &[Description],
    build: &Build,
    context: &mut Context,
) {
    let mut called =
        BTreeMap::from_iter(needed.filter_map(|symbol| Some((owner(symbol)?, symbol))));
    called.retain(|&name, _| linked.iter().all(|library| library.name != name));
    let instead = if build.load_at_run_time {
        " in place of load_at_run_time"
    } else {
        ""
    };
    context.notes.extend(called.iter().map(|(name, symbol)| {
        format!(
            "the host code calls {symbol}, and this build does not link {name}. Add \
             link_library(\"{name}\"){instead}, or call it from Rust, through rocm-libs-sys."
        )
    }));
}

/// The plain name of the library that has the C function `symbol`.
fn owner(symbol: &str) -> Option<&'static str> {
    let symbol = symbol.to_ascii_lowercase().replacen("nccl", "rccl", 1);
    let names = KNOWN.iter().map(|library| library.name);
    (names.filter(|name| symbol.starts_with(name))).max_by_key(|name| name.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_belongs_to_the_library_with_the_longest_name() {
        for (symbol, library) in [
            ("hipblasSgemm", Some("hipblas")),
            ("hipblasLtMatmul", Some("hipblaslt")),
            ("rocblas_sgemm", Some("rocblas")),
            ("ncclAllReduce", Some("rccl")),
            ("hipMalloc", None),
            ("my_hipblas_helper", None),
        ] {
            assert_eq!(owner(symbol), library, "{symbol}");
        }
    }
}
