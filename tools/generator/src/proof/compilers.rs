//! Has C compilers measure facts.
//!
//! Each value is an operand of inline assembly, and is read from the compiler's output. Nothing
//! needs to run, so any target that a compiler knows can be measured.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{anyhow, ensure, Context, Result};
use regex::Regex;
use testbed::cross::MINGW_GCC;
use testbed::downloads;
use testbed::process::{Output, Run};
use testbed::skip::require_tool;

use super::facts::Fact;
use super::spelling::Tags;
use super::{differences, Measurements, Platform};
use crate::generate;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cpp,
}

impl Language {
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::C => &[
                "-xc",
                "-std=gnu11",
                "-DSAME_TYPE=__builtin_types_compatible_p",
                "-DBOOL_TYPE=_Bool",
            ],
            Self::Cpp => &[
                "-xc++",
                "-std=gnu++17",
                "-DSAME_TYPE=__is_same",
                "-DBOOL_TYPE=bool",
                // The member of `__half` is protected.
                "-fno-access-control",
            ],
        }
    }
}

pub struct Compiler {
    name: &'static str,
    pub platform: Platform,
    program: PathBuf,
    options: Vec<OsString>,
}

impl Compiler {
    /// The compilers that build for `platforms`. They may keep files in `scratch`.
    pub fn all_for(
        platforms: &[Platform],
        language: Language,
        scratch: &Path,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for &platform in platforms {
            all.extend(Self::for_one(platform, language, scratch)?);
        }
        Ok(all)
    }

    fn for_one(platform: Platform, language: Language, scratch: &Path) -> Result<Vec<Self>> {
        let new = |name, program, first: &[OsString]| {
            let options = first
                .iter()
                .cloned()
                .chain(language.options().iter().map(Into::into));
            let options = options.collect();
            Self {
                name,
                platform,
                program,
                options,
            }
        };
        // Microsoft's C library cannot be downloaded, and only its integer types matter.
        let clang = |name, target: &str| -> Result<Self> {
            let libc = generate::write_libc_headers(scratch).map_err(|error| anyhow!(error))?;
            let program = downloads::fetch(downloads::COMPILER)?
                .prefix
                .join("bin/clang");
            let target = format!("--target={target}");
            Ok(new(
                name,
                program,
                &[target.into(), "-I".into(), libc.into()],
            ))
        };
        let msvc = || clang("MSVC", "x86_64-pc-windows-msvc");
        Ok(match (platform, language) {
            (Platform::Linux, Language::C) => vec![new("Linux", require_tool("cc")?, &[])],
            (Platform::Linux, Language::Cpp) => vec![new("Linux", require_tool("c++")?, &[])],
            (Platform::Windows, Language::C) => {
                vec![new("MinGW", require_tool(MINGW_GCC)?, &[]), msvc()?]
            }
            (Platform::Windows, Language::Cpp) => {
                vec![clang("MinGW", "x86_64-w64-windows-gnu")?, msvc()?]
            }
        })
    }

    fn run(&self, includes: &[String], action: &[&str], source: &str) -> Result<Output> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, source)?;
        let mut command = Command::new(&self.program);
        command.args(&self.options).args(includes).args(action);
        let output = command.arg("-o-").arg(file.path()).capture()?;
        let (name, errors) = (self.name, &output.stderr);
        ensure!(
            output.status.success(),
            "the compiler for {name} fails: {errors:.3000}"
        );
        Ok(output)
    }

    /// The tags that `wrapper` declares.
    pub fn tags(&self, includes: &[String], wrapper: &str) -> Result<Tags> {
        let source = self.run(includes, &["-w", "-E", "-P"], wrapper)?.stdout;
        let tag = Regex::new(r"\b(struct|union|enum)\s+(\w+)")?;
        let tags = tag.captures_iter(&source);
        Ok(tags
            .map(|tag| (tag[2].to_owned(), tag[1].to_owned()))
            .collect())
    }

    /// Those of `functions` that `wrapper` marks as deprecated.
    pub fn deprecated<'a>(
        &self,
        includes: &[String],
        wrapper: &str,
        functions: &[&'a str],
    ) -> Result<Vec<&'a str>> {
        let uses = functions.iter().map(|name| format!("(void)&{name};\n"));
        let source = format!(
            "{wrapper}\nvoid use_all(void) {{\n#line 1 \"uses\"\n{}}}",
            String::from_iter(uses)
        );
        let warnings = self.run(includes, &["-fsyntax-only"], &source)?.stderr;
        let warning = Regex::new(r"(?m)^uses:(\d+):.*deprecated-declarations")?;
        let lines = warning
            .captures_iter(&warnings)
            .map(|found| found[1].parse::<usize>());
        lines.map(|line| Ok(functions[line? - 1])).collect()
    }

    /// The value of each of `facts` after the header text `wrapper`.
    pub fn measure(
        &self,
        includes: &[String],
        wrapper: &str,
        facts: &[Fact],
    ) -> Result<Measurements> {
        /// Optimisers are slow on very long functions.
        const FACTS_IN_A_FUNCTION: usize = 200;
        let statements: Vec<_> = (facts.iter().enumerate())
            .map(|(index, Fact { in_c, .. })| {
                format!("__asm__ volatile(\".ascii \\\"FACT {index} %0\\\"\" : : \"i\"((long long)({in_c})));\n")
            })
            .collect();
        let functions = (statements.chunks(FACTS_IN_A_FUNCTION).enumerate())
            .map(|(index, body)| format!("void measure_{index}(void) {{\n{}}}\n", body.concat()));
        let source = format!("{wrapper}\n{}", String::from_iter(functions));
        let assembly = self.run(includes, &["-w", "-O1", "-S"], &source)?.stdout;

        let mut values = BTreeMap::<usize, i64>::new();
        for found in Regex::new(r"FACT (\d+) [$#]?(-?\d+)")?.captures_iter(&assembly) {
            values.insert(found[1].parse()?, found[2].parse()?);
        }
        let value = |(index, Fact { label, .. }): (usize, &Fact)| {
            let value = values.get(&index);
            let value =
                value.with_context(|| format!("{} did not measure the {label}", self.name))?;
            Ok((label.clone(), *value))
        };
        facts.iter().enumerate().map(value).collect()
    }
}

/// What `measure` gives for each of `compilers`, which must all agree.
pub fn unanimous(
    compilers: &[Compiler],
    measure: impl Fn(&Compiler) -> Result<Measurements>,
) -> Result<Measurements> {
    let (first, others) = compilers.split_first().context("no compiler was given")?;
    let measured = measure(first)?;
    for other in others {
        let differing = differences(&measured, &measure(other)?);
        ensure!(
            differing.is_empty(),
            "one set of bindings cannot serve {} and {}, which differ in the {}",
            first.name,
            other.name,
            differing.join(", the ")
        );
    }
    Ok(measured)
}

/// For each of `dirs`, a folder with links to only its `folders`. Debian's `include` also holds the
/// headers of a C library, which would replace the target's.
pub fn isolated(dirs: &[PathBuf], folders: &[&str], scratch: &Path) -> Result<Vec<PathBuf>> {
    let isolate = |(index, dir): (usize, &PathBuf)| {
        let include = scratch.join(format!("include-{index}"));
        fs::create_dir(&include)?;
        for folder in folders {
            testbed::files::symlink(std::path::absolute(dir.join(folder))?, include.join(folder))?;
        }
        Ok(include)
    };
    dirs.iter().enumerate().map(isolate).collect()
}

pub fn include_options(dirs: &[PathBuf]) -> Vec<String> {
    dirs.iter()
        .map(|dir| format!("-I{}", dir.display()))
        .collect()
}
