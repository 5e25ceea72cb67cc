//! Has a C compiler hold the bindings against the real headers.
//!
//! A Rust program that includes the bindings prints its value for each fact. The C compiler gets a
//! function that calls a forbidden function wherever its own value differs, so nothing of C's needs
//! to run, and any target that the compiler knows can be checked.

mod facts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{anyhow, ensure, Result};
use regex::Regex;

use crate::generate;
use crate::hip::{self, sources};
use crate::types::Declarations;
use common::paths;
use common::process::Run;
use common::skip::require_tool;
use common::version::Version;
use facts::{Fact, Facts};
use testbed::cross::{Wine, MINGW_GCC};
use testbed::package::Package;

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    /// The machine's C compiler and C library.
    Linux,
    /// MinGW, and clang for the MSVC target. Rust lays out C types alike for both.
    Windows,
}

/// Checks the bindings of `version` in `bindings_dir`, and returns the labels of the false facts.
pub fn false_facts(
    bindings_dir: &Path,
    version: Version,
    platform: Platform,
) -> Result<Vec<String>> {
    let package = Package::with_manifest("")?;
    let includes = hip_only_includes(version, package.dir())?;
    let compilers = compilers(platform, &includes, package.dir())?;

    let shipped = sources::read()?;
    let this_and_next = shipped.range(version..).take(2).map(|(&it, _)| it);
    let views = hip::views_in(bindings_dir, this_and_next)?;
    let declarations = Declarations::parse(&views[&version])?;
    let next = views
        .range(version..)
        .nth(1)
        .map(|(_, api)| Declarations::parse(api))
        .transpose()?;
    let shares_newer_signature = |name: &str| {
        next.as_ref()
            .is_some_and(|next| next.functions.get(name) == declarations.functions.get(name))
    };
    let facts = Facts::collect(
        &declarations,
        &c_tags(&compilers[0])?,
        shares_newer_signature,
    )?;

    let cfgs = shipped
        .range(..=version)
        .map(|(version, _)| format!("--cfg={}", version.cfg()));
    let values = measure(&package, bindings_dir, &facts, cfgs, platform)?;
    package.write("check.c", &c_source(&facts, &values))?;

    let complaint = Regex::new(r"error:.*FALSE: (.*);")?;
    let mut labels = Vec::new();
    for compiler in &compilers {
        let output = command(compiler)
            .args(["-O1", "-S", "check.c"])
            .current_dir(package.dir())
            .capture()?;
        let found: Vec<_> = complaint
            .captures_iter(&output.stderr)
            .map(|it| it[1].to_owned())
            .collect();
        ensure!(
            output.status.success() == found.is_empty(),
            "the check does not compile: {:.3000}",
            output.to_string()
        );
        labels.extend(found);
    }
    labels.sort();
    labels.dedup();
    Ok(labels)
}

/// `-I` options for folders that hold only `hip/`: Debian's also hold another C library.
pub fn hip_only_includes(version: Version, scratch: &Path) -> Result<Vec<String>> {
    let dirs = sources::include_dirs(&sources::read()?[&version])?;
    let mut options = vec![format!("-I{}", paths::repository().display())];
    for (index, dir) in dirs.iter().enumerate() {
        let include = scratch.join(format!("include-{index}"));
        fs::create_dir(&include)?;
        common::files::symlink(dir.join("hip"), include.join("hip"))?;
        options.push(format!("-I{}", include.display()));
    }
    Ok(options)
}

/// A program and its options.
type Compiler = (PathBuf, Vec<String>);

fn command((program, options): &Compiler) -> Command {
    let mut command = Command::new(program);
    command
        .args(options)
        .args(["-std=gnu11", "-w"])
        .env("LC_ALL", "C");
    command
}

fn compilers(platform: Platform, includes: &[String], scratch: &Path) -> Result<Vec<Compiler>> {
    if platform == Platform::Linux {
        return Ok(vec![(require_tool("cc")?, includes.to_vec())]);
    }
    // Microsoft's C library cannot be had, and only its integer types matter.
    let libc = generate::write_libc_headers(scratch).map_err(|error| anyhow!(error))?;
    let msvc = [
        "--target=x86_64-pc-windows-msvc".to_owned(),
        format!("-I{}", libc.display()),
    ];
    let clang = downloads::fetch(downloads::COMPILER)?
        .prefix
        .join("bin/clang");
    Ok(vec![
        (require_tool(MINGW_GCC)?, includes.to_vec()),
        (clang, [&msvc, includes].concat()),
    ])
}

fn c_tags(compiler: &Compiler) -> Result<BTreeMap<String, String>> {
    let wrapper = paths::repository().join("wrapper.h");
    let source = command(compiler)
        .args(["-E", "-P"])
        .arg(wrapper)
        .succeeds()?
        .stdout;
    let tag = Regex::new(r"\b(struct|union|enum)\s+(\w+)")?;
    Ok(tag
        .captures_iter(&source)
        .map(|it| (it[2].to_owned(), it[1].to_owned()))
        .collect())
}

/// The value of each fact in Rust, compiled for `platform`.
fn measure(
    package: &Package,
    bindings_dir: &Path,
    facts: &[Fact],
    cfgs: impl Iterator<Item = String>,
    platform: Platform,
) -> Result<Vec<String>> {
    let values: Vec<_> = facts
        .iter()
        .map(|fact| format!("({}) as i64,\n", fact.in_rust))
        .collect();
    let includes = generate::render::files([])
        .map(|(name, _)| format!("include!({:?});\n", bindings_dir.join(name)));
    let source = format!(
        "{}{}fn values() -> Vec<i64> {{ vec![\n{}] }}\n",
        include_str!("measure.rs.in"),
        includes.concat(),
        values.concat(),
    );
    package.write("src/main.rs", &source)?;
    let output = if platform == Platform::Linux {
        package.cargo("rustc").arg("--").args(cfgs).succeeds()?;
        Command::new(package.program("dependent")?).succeeds()?
    } else {
        package
            .cargo_for_windows("rustc")?
            .arg("--")
            .args(cfgs)
            .succeeds()?;
        Wine::start()?
            .command(package.windows_program("dependent")?)
            .succeeds()?
    };
    let values: Vec<_> = output.stdout.lines().map(str::to_owned).collect();
    ensure!(
        values.len() == facts.len(),
        "values are missing from {output}"
    );
    Ok(values)
}

fn c_source(facts: &[Fact], values: &[String]) -> String {
    let mut source = "#include <wrapper.h>\n".to_owned();
    for (index, (Fact { label, in_c, .. }, value)) in facts.iter().zip(values).enumerate() {
        source += &format!(
            "void differs_{index}(void) __attribute__((error(\"FALSE: {label};\")));\n\
             void check_{index}(void) {{ if ((long long)({in_c}) != {value}LL) differs_{index}(); }}\n"
        );
    }
    source
}
