//! The proof of HIP's own bindings, a set for each release.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::{Captures, Regex};
use testbed::package::Package;
use testbed::paths;
use testbed::version::{self, Version};

use super::committed::{committed_dir, views_in};
use super::merged::{declarations, Releases};
use super::sources;
use crate::generate;
use crate::proof::compilers::{self, Compiler, Language};
use crate::proof::facts::{Fact, Facts};
use crate::proof::record::Record;
use crate::proof::spelling::Tags;
use crate::proof::{differences, rust, Measurements, Platform};

const RECORD: &str = "bindings/measured.txt";
const WRAPPER: &str = "#include <wrapper.h>";

/// Compares the bindings in `bindings_dir` with the record, and returns each version's false facts.
pub fn false_facts(
    bindings_dir: &Path,
    versions: &[Version],
    platform: Platform,
) -> Result<BTreeMap<Version, Vec<String>>> {
    let record = Record::read(&paths::repository().join(RECORD))?;
    let files =
        generate::render::files([]).map(|(name, _)| fs::read_to_string(bindings_dir.join(name)));
    let source = files.into_iter().collect::<Result<String, _>>()?;
    let releases = releases(bindings_dir, versions)?;
    let set = |&version: &Version| {
        Ok(rust::Set {
            source: with_cfgs_of(version, &source)?,
            facts: facts(&releases, version, &Tags::new())?,
            recorded: record.of(&version.to_string())?,
        })
    };
    let sets = versions.iter().map(set).collect::<Result<Vec<_>>>()?;
    let false_facts = rust::false_facts(&Package::with_manifest("")?, &sets, platform)?;
    Ok(versions.iter().copied().zip(false_facts).collect())
}

/// Measures the headers in `include_dirs`, of any patch of `version`, and returns the facts on
/// which they differ from the record.
pub fn stale_facts(
    version: Version,
    include_dirs: &[PathBuf],
    platforms: &[Platform],
) -> Result<Vec<String>> {
    let mut recorded = Record::read(&paths::repository().join(RECORD))?
        .of(&version.to_string())?
        .clone();
    let applies = applies_to(version, include_dirs)?;
    recorded.retain(|label, _| applies(label));
    Ok(differences(
        &measure(version, include_dirs, platforms)?,
        &recorded,
    ))
}

/// Tells whether a fact of the committed set can be expected of the headers in `include_dirs`.
fn applies_to(version: Version, include_dirs: &[PathBuf]) -> Result<impl Fn(&str) -> bool> {
    let is_same_patch = version::of_headers(&include_dirs[0])? == sources::read()?[&version][0].hip;
    Ok(move |label: &str| is_same_patch || !label.rsplit(' ').next().is_some_and(names_the_patch))
}

/// Whether the constant `name` tells one build of a release from another.
pub(crate) fn names_the_patch(name: &str) -> bool {
    name.starts_with("HIP_VERSION") && !name.ends_with("_MAJOR") && !name.ends_with("_MINOR")
}

/// Records what the compilers measure in `include_dirs` for the committed set of `version`.
pub(crate) fn record(version: Version, include_dirs: &[PathBuf]) -> Result<()> {
    let measured = measure(version, include_dirs, &[Platform::Linux, Platform::Windows])
        .with_context(|| format!("cannot measure HIP {version} for {RECORD}"))?;
    let path = paths::repository().join(RECORD);
    let mut record = Record::read(&path)?;
    let applies = applies_to(version, include_dirs)?;
    let recorded = record.0.entry(version.to_string()).or_default();
    recorded.retain(|label, _| !applies(label));
    recorded.extend(measured);
    Ok(fs::write(path, record.to_text())?)
}

/// `-I` options for `wrapper.h` and the downloaded headers of `version`.
pub fn hip_only_includes(version: Version, scratch: &Path) -> Result<Vec<String>> {
    includes(
        &sources::include_dirs(&sources::read()?[&version])?,
        scratch,
    )
}

fn includes(dirs: &[PathBuf], scratch: &Path) -> Result<Vec<String>> {
    let dirs = compilers::isolated(dirs, &["hip"], scratch)?;
    Ok(compilers::include_options(
        &[vec![paths::repository().to_owned()], dirs].concat(),
    ))
}

fn measure(
    version: Version,
    include_dirs: &[PathBuf],
    platforms: &[Platform],
) -> Result<Measurements> {
    let scratch = tempfile::tempdir()?;
    let includes = includes(include_dirs, scratch.path())?;
    let compilers = Compiler::all_for(platforms, Language::C, scratch.path())?;
    let tags = compilers[0].tags(&includes, WRAPPER)?;
    let mut facts = facts(&releases(&committed_dir(), &[version])?, version, &tags)?;
    let applies = applies_to(version, include_dirs)?;
    facts.retain(|fact| applies(&fact.label));
    compilers::unanimous(&compilers, |compiler| {
        compiler.measure(&includes, WRAPPER, &facts)
    })
}

/// The declarations of `versions`, and of the release after each.
fn releases(bindings_dir: &Path, versions: &[Version]) -> Result<Releases> {
    let shipped = sources::read()?;
    let this_and_next = |version| {
        shipped
            .range(version..)
            .take(2)
            .map(|(version, _)| *version)
    };
    let needed: BTreeSet<_> = versions.iter().copied().flat_map(this_and_next).collect();
    declarations(&views_in(bindings_dir, needed.into_iter())?)
}

fn facts(releases: &Releases, version: Version, tags: &Tags) -> Result<Vec<Fact>> {
    let declarations = &releases[&version];
    let next = releases.range(version..).nth(1).map(|(_, next)| next);
    let shares_newer_signature = |name: &str| {
        next.is_some_and(|next| next.functions.get(name) == declarations.functions.get(name))
    };
    Facts::collect(declarations, tags, shares_newer_signature)
}

/// `source` as a build for `version` sees it, so that all versions fit in one program.
fn with_cfgs_of(version: Version, source: &str) -> Result<String> {
    let predicate = |cfg: &Captures| {
        let since = format!("{}.{}", &cfg[1], &cfg[2]).parse::<Version>();
        if since.is_ok_and(|since| since <= version) {
            "all()"
        } else {
            "any()"
        }
    };
    Ok(Regex::new(r"\bhip_(\d+)_(\d+)\b")?
        .replace_all(source, predicate)
        .into_owned())
}
