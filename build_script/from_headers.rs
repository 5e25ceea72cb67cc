//! Feature `bindgen`: bindings from the installed headers, in place of the shipped ones.

use std::path::{Path, PathBuf};

use super::generate::{self, libclang, render};
use super::shipped_functions;
use crate::directives::Directives;
use crate::discover::{Environment, Installation};
use crate::text::shown;

pub fn generate(
    cargo: &mut Directives,
    installation: &Installation,
    environment: &Environment,
) -> Result<(), String> {
    let version = installation.version();
    let include_dir = installation.include_dir().ok_or_else(|| {
        format!(
            "feature `bindgen` needs HIP's headers, but HIP {version} in {} has none of its version. \
             Install its development package, or drop the feature to use the shipped bindings.",
            shown(installation.prefix())
        )
    })?;
    cargo.rerun_if_changed(&include_dir.join("hip"));
    for variable in ["LIBCLANG_PATH", "BINDGEN_EXTRA_CLANG_ARGS"] {
        cargo.add("rerun-if-env-changed", variable);
    }

    libclang::load_preferring(&libclang_dirs(installation, environment))
        .map_err(|error| format!("feature `bindgen`: {error}"))?;
    let openable = cargo
        .path_text(include_dir)
        .map_or(include_dir.into(), PathBuf::from);
    let mut api = generate::generate(
        &generate::hip::SUBJECT,
        &[openable],
        &environment.target.triple,
        cargo.out_dir(),
    )
    .map_err(|error| {
        format!(
            "feature `bindgen` cannot read the headers in {}: {error}\n\
             Reinstall them, or drop the feature to use the shipped bindings.",
            shown(include_dir)
        )
    })?;

    shipped_functions::keep(&mut api, version).map_err(|error| error.to_string())?;

    let forms = api.entries.iter().map(|(key, sources)| render::Form {
        key,
        sources,
        docs: vec![render::doc(&format!("From the headers of HIP {version}."))],
        cfg: None,
    });
    for (name, text) in render::files(forms) {
        cargo.write_file(name, text.as_bytes())?;
    }
    cargo.add("rustc-cfg", "generated_bindings");
    Ok(())
}

/// Where the libclang of the HIP compiler would be. In a cross build that is the host's compiler.
fn libclang_dirs(installation: &Installation, environment: &Environment) -> Vec<PathBuf> {
    let mut compiler_dirs = environment.paths("HIP_CLANG_PATH");
    let compiler = installation
        .compiler()
        .filter(|_| !environment.is_cross_build);
    compiler_dirs.extend(compiler.and_then(Path::parent).map(Path::to_owned));
    let beside = |dir: &PathBuf| {
        [
            dir.join("../lib"),
            dir.join("../lib64"),
            dir.join("lib"),
            dir.clone(),
        ]
    };
    compiler_dirs
        .iter()
        .flat_map(beside)
        .filter(|dir| dir.is_dir())
        .collect()
}
