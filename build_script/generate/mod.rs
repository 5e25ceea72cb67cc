//! Turns one release's headers into bindings. Shared by feature `bindgen` and `cargo xtask bindings`.

pub mod api;
pub mod libclang;
mod macros;
pub mod render;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use api::Api;
use macros::MacroRecorder;

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const WRAPPER: &str = include_str!("../../wrapper.h");

/// HIP's own names. The vector types (`float4`) stay out: their C form is not aligned as in kernels.
const HIP_NAMES: &str =
    "_*i?(hip|HIP).*|dim3|GL(uint|enum)|(surface|texture)Reference|USE_PEER_NON_UNIFIED";

/// Compiler switches and message texts, which are no part of the API.
const INTERNAL_NAMES: &str = "__HIP_.*|.*DEPRECATED_MSG";

/// Runs bindgen on `wrapper.h` for `target`, with `scratch` as its working folder.
///
/// Call [`libclang::load`] first, on the same thread.
pub fn generate(include_dirs: &[PathBuf], target: &str, scratch: &Path) -> Result<Api> {
    let mut clang_args = vec![format!("--target={target}"), "-std=gnu11".to_owned()];
    for dir in [write_libc_headers(scratch)?].iter().chain(include_dirs) {
        let dir = dir
            .to_str()
            .ok_or_else(|| format!("libclang cannot open {dir:?}, whose name is not UTF-8"))?;
        clang_args.push(format!("-I{dir}"));
    }

    let recorder = MacroRecorder::default();
    let output = bindgen::builder()
        .header_contents("rocm-hip-sys-wrapper.h", WRAPPER)
        .clang_args(clang_args)
        .detect_include_paths(false)
        .allowlist_item(HIP_NAMES)
        .blocklist_item(INTERNAL_NAMES)
        .default_enum_style(bindgen::EnumVariation::Consts)
        .prepend_enum_name(false)
        .derive_default(true)
        // src/raw.rs gives it C++'s default, which is not zero.
        .no_default("dim3")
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

    let mut api = Api::from_bindgen(syn::parse_file(&with_c_names(&output)?)?)?;
    recorder.add_dropped_macros(&mut api)?;
    Ok(api)
}

/// A struct that is declared within another has its own name in C, but `Outer_inner` in bindgen's output.
fn with_c_names(output: &str) -> Result<String> {
    let record = Regex::new(r"pub (?:struct|union) (\w+)")?;
    let records = record.captures_iter(output).map(|it| it[1].to_owned());
    let records: Vec<String> = records.collect();
    let mut output = output.to_owned();
    for name in &records {
        match name.rsplit_once("_hip") {
            Some((outer, inner)) if records.iter().any(|it| it == outer) => {
                output = output.replace(name, &format!("hip{inner}"));
            }
            _ => {}
        }
    }
    Ok(output)
}

/// Writes the stand-ins for the C library's headers below `scratch`, and returns their folder.
pub fn write_libc_headers(scratch: &Path) -> Result<PathBuf> {
    let dir = scratch.join("libc");
    fs::create_dir_all(&dir)?;
    for name in ["limits", "stdbool", "stddef", "stdint", "stdlib", "string"] {
        fs::write(dir.join(format!("{name}.h")), include_str!("libc.h"))?;
    }
    Ok(dir)
}
