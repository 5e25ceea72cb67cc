//! What the library and its dependents learn from the build: cfgs and `DEP_ROCM_HIP_*`.

use std::path::Path;

use super::selection::listed;
use crate::directives::{link, Directives};
use crate::discover::shipped::{Set, SETS};
use crate::discover::{Environment, Installation};
use crate::os_bytes;

/// Switches the bindings to `set`, and embeds the folder of `installation` in the program.
pub fn select(
    cargo: &mut Directives,
    set: Set,
    installation: Option<&Installation>,
) -> Result<(), String> {
    let cfg = |(major, minor): &Set| format!("hip_{major}_{minor}");
    let all: Vec<_> = SETS.iter().map(cfg).collect();
    let active = &all[..SETS.partition_point(|&shipped| shipped <= set)];
    for cfg in active {
        cargo.add("rustc-cfg", cfg);
    }
    let (all, active) = (all.join(","), active.join(","));
    let known = format!("cfg({all},generated_bindings,rust_analyzer)");
    cargo.add("rustc-check-cfg", &known);
    cargo.add("bindings", &format!("{}.{}", set.0, set.1));
    cargo.add("cfgs", &active);
    cargo.add("all_cfgs", &all);
    cargo.write_file("version_gate.rs", version_gate(set).as_bytes())?;

    // A file, because a directive cannot carry every path.
    let dir = installation.map_or(Path::new(""), Installation::library_dir);
    cargo.write_file("library_dir", &os_bytes::from_os(dir.as_os_str()))
}

/// The macro behind `if_hip!`. A `#[cfg]` in its expansion would be read in the dependent's package.
fn version_gate(set: Set) -> String {
    let rule = |&(major, minor): &Set| {
        let kept = if (major, minor) <= set {
            "then"
        } else {
            "other"
        };
        format!("({major}.{minor} {{ $($then:tt)* }} {{ $($other:tt)* }}) => {{ $(${kept})* }};\n")
    };
    let rules: String = SETS.iter().map(rule).collect();
    let complaint = format!("`if_hip!` takes one of the versions {}", listed(SETS));
    format!(
        "#[doc(hidden)] #[macro_export] macro_rules! __if_hip {{\n{rules}\
         ($($rest:tt)*) => {{ ::core::compile_error!{{ {complaint:?} }} }};\n}}\n"
    )
}

pub fn describe(cargo: &mut Directives, installation: &Installation, environment: &Environment) {
    cargo.add("version", &installation.version().to_string());
    for (key, path) in [
        ("prefix", Some(installation.prefix())),
        ("include", installation.include_dir()),
        ("lib_dir", Some(installation.library_dir())),
        ("runtime", Some(installation.runtime_library())),
        (
            "compiler_dir",
            installation.compiler().and_then(Path::parent),
        ),
        ("device_lib_dir", installation.device_library_dir()),
    ] {
        if let Some(text) = path.and_then(|path| cargo.path_text(path)) {
            cargo.add(key, &text);
        }
    }
    if let Some(argument) = link::rpath_argument(cargo, installation.library_dir(), environment) {
        cargo.add("rpath_arg", &argument);
    }
}
