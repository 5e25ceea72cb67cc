//! Turns one release's headers into bindings. Shared by feature `bindgen` and `cargo xtask bindings`.

pub mod api;
pub mod hip;
pub mod libclang;
mod macros;
pub mod render;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::description::Description;
use api::{Api, Result};
use macros::MacroRecorder;

/// The libraries that one run of bindgen covers.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Every item whose name has one of their prefixes is kept, with the types that it needs.
    pub libraries: &'a [&'a Description],
    /// The text of a header that includes theirs.
    pub wrapper: &'a str,
    /// Chooses the language, and adds or removes names.
    pub configure: fn(bindgen::Builder) -> bindgen::Builder,
}

impl Subject<'_> {
    fn prefixes(&self) -> Vec<&'static str> {
        let libraries = self.libraries.iter();
        libraries
            .flat_map(|library| library.prefixes)
            .copied()
            .collect()
    }
}

/// Runs bindgen on `subject` for `target`, with `scratch` as its working folder.
///
/// Load [`libclang`] first, on the same thread.
pub fn generate(
    subject: &Subject,
    include_dirs: &[PathBuf],
    target: &str,
    scratch: &Path,
) -> Result<Api> {
    let mut clang_args = vec![format!("--target={target}")];
    for dir in [write_libc_headers(scratch)?].iter().chain(include_dirs) {
        let dir = dir
            .to_str()
            .ok_or_else(|| format!("libclang cannot open {dir:?}, whose name is not UTF-8"))?;
        clang_args.push(format!("-I{dir}"));
    }

    let prefixes = subject.prefixes();
    let recorder = MacroRecorder::default();
    let output = (subject.configure)(bindgen::builder())
        .header_contents("rocm-hip-sys-wrapper.h", subject.wrapper)
        .clang_args(clang_args)
        .detect_include_paths(false)
        .allowlist_item(format!("({}).*", prefixes.join("|")))
        .default_enum_style(bindgen::EnumVariation::Consts)
        .prepend_enum_name(false)
        .derive_default(true)
        .generate_comments(false)
        .layout_tests(false)
        .use_core()
        .rust_target("1.71".parse()?)
        .formatter(bindgen::Formatter::Prettyplease)
        .parse_callbacks(Box::new(recorder.clone()))
        .generate()?
        .to_string()
        .replace("::core::ffi::", "")
        .replace("::core::option::", "");

    let mut api = Api::from_bindgen(syn::parse_file(&with_c_names(&output, &prefixes)?)?)?;
    recorder.add_dropped_macros(&mut api, &prefixes)?;
    Ok(api)
}

/// A struct that is declared within another has its own name in C, but `Outer_inner` in bindgen's output.
fn with_c_names(output: &str, prefixes: &[&str]) -> Result<String> {
    let record = Regex::new(r"pub (?:struct|union) (\w+)")?;
    let records = record
        .captures_iter(output)
        .map(|found| found.extract::<1>().1[0]);
    let records: Vec<&str> = records.collect();
    let mut output = output.to_owned();
    for name in &records {
        let inner = records.iter().find_map(|outer| {
            let inner = name.strip_prefix(outer)?.strip_prefix('_')?;
            prefixes
                .iter()
                .any(|prefix| inner.starts_with(prefix))
                .then_some(inner)
        });
        if let Some(inner) = inner {
            output = output.replace(name, inner);
        }
    }
    Ok(output)
}

/// Writes minimal versions of the C library's headers below `scratch`, and returns their folder.
pub fn write_libc_headers(scratch: &Path) -> Result<PathBuf> {
    let dir = scratch.join("libc");
    fs::create_dir_all(&dir)?;
    for name in ["limits", "stdbool", "stddef", "stdint", "stdlib", "string"] {
        fs::write(dir.join(format!("{name}.h")), include_str!("libc.h"))?;
    }
    Ok(dir)
}
