//! Checks what the build script asked for, before anything slow begins.

use std::fs;
use std::path::{Path, PathBuf};

use super::arch_choice::{self, Selection};
use super::context::Context;
use super::error::Error;
use super::settings::Build;
use crate::files;
use crate::text::{printable, shown};

/// Leaves room for a prefix and a suffix in a file name.
const MAX_NAME_BYTES: usize = 128;

/// What a [`Build`] asks for, once it is checked.
pub struct Request<'a> {
    pub build: &'a Build,
    pub sources: Vec<PathBuf>,
    pub defines: Vec<String>,
    pub archs: Option<Selection>,
}

impl<'a> Request<'a> {
    pub fn of(build: &'a Build, context: &Context) -> Result<Self, Error> {
        Ok(Self {
            build,
            sources: sources(build)?,
            defines: defines(build)?,
            archs: arch_choice::requested(build, &context.environment)?,
        })
    }
}

/// `name`, which goes into file names and a linker's arguments, less the decoration of its file.
pub fn output_name<'a>(name: &'a str, prefix: &str, suffix: &str) -> Result<&'a str, Error> {
    let bare = name.strip_prefix(prefix);
    let bare = bare
        .and_then(|rest| rest.strip_suffix(suffix))
        .unwrap_or(name);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_plain = bare.chars().all(|c| is_word(c) || "-.+".contains(c));
    if is_plain && bare.starts_with(is_word) && bare.len() <= MAX_NAME_BYTES {
        return Ok(bare);
    }
    Err(Error::invalid(format!(
        "\"{}\" cannot name an output: give a word like \"kernels\", of at most \
         {MAX_NAME_BYTES} letters, digits, _ and -. Build::out_dir chooses the folder.",
        printable(name)
    )))
}

/// The sources, each once.
pub fn sources(build: &Build) -> Result<Vec<PathBuf>, Error> {
    let (mut sources, mut real_paths) = (Vec::new(), Vec::new());
    for path in &build.files {
        let real = files::open(path).and_then(|_| fs::canonicalize(path));
        let real = real.map_err(|error| {
            let absolute = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            let message = format!("cannot read the source {}: {error}", shown(&absolute));
            Error::invalid(format!("{message}; check the path given to Build::file"))
        })?;
        if !real_paths.contains(&real) {
            real_paths.push(real);
            sources.push(as_operand(path));
        }
    }
    if sources.is_empty() {
        let message = "there is nothing to compile: add a source with Build::file";
        return Err(Error::invalid(message));
    }
    Ok(sources)
}

/// The `-D` arguments.
pub fn defines(build: &Build) -> Result<Vec<String>, Error> {
    let define = |(name, value): &(String, Option<String>)| {
        let name = name.trim();
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return Err(Error::invalid(format!(
                "\"{}\" cannot name a macro: write define(\"NAME\", \"value\"), without -D",
                printable(name)
            )));
        }
        match value {
            // clang would cut the value there, and not say so.
            Some(value) if value.trim_end().contains(['\n', '\r']) => Err(Error::invalid(format!(
                "the value of the macro {} has a line break: put it on one line",
                printable(name)
            ))),
            Some(value) => Ok(format!("-D{name}={}", value.trim_end())),
            None => Ok(format!("-D{name}")),
        }
    };
    build.defines.iter().map(define).collect()
}

/// `path` in a form that clang cannot take for an option or a response file.
pub fn as_operand(path: &Path) -> PathBuf {
    match path.to_string_lossy().chars().next() {
        Some('-' | '@' | '=' | '$') | None => Path::new(".").join(path),
        Some(_) => path.to_owned(),
    }
}

/// Whether the flags ask for relocatable device code, which has to be linked to be of use.
pub fn asks_for_rdc(build: &Build) -> bool {
    let mut last_first = build.flags.iter().rev();
    let choice = last_first.find(|flag| *flag == "-fgpu-rdc" || *flag == "-fno-gpu-rdc");
    choice.is_some_and(|flag| flag == "-fgpu-rdc")
}

/// Whether the flags ask for link-time optimisation, for which clang writes bitcode.
pub fn asks_for_lto(build: &Build) -> bool {
    (build.flags.iter()).any(|flag| flag.to_string_lossy().starts_with("-flto"))
}
