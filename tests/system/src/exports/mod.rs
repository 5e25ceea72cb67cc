//! The declared functions against each real library's exports, in both directions.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{ensure, Context, Result};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSymbol};

use crate::harness::Test;
use common::skip::Skip;
use common::version::Version;
use downloads::Release;
use generator::generate::api::{Api, Kind};
use generator::hip;

/// Lines of `RELEASE: -declared_only +exported_only ...`.
const EXCEPTIONS: &str = include_str!("export_exceptions.txt");

pub fn tests() -> Vec<Test> {
    Test::for_each(
        "match_the_bindings",
        ["5.2", "5.7", "6.1", "6.4", "7.2"],
        match_the_bindings,
    )
}

fn match_the_bindings(name: &str) -> Result<()> {
    let release = downloads::fetch(name)?;
    let version: Version = name.parse()?;
    if release.version()? != version {
        return Err(Skip::gone(format!(
            "the download now holds HIP {}",
            release.version()?
        )));
    }
    let declared = functions(&hip::committed_view(version)?);
    let exported = exports(&release)?;
    let lacking = declared
        .difference(&exported)
        .map(|name| format!("-{name}"));
    let found: BTreeSet<_> = lacking
        .chain(
            exported
                .difference(&declared)
                .map(|name| format!("+{name}")),
        )
        .collect();

    let mut known = BTreeSet::new();
    for line in EXCEPTIONS
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (releases, functions) = line
            .split_once(':')
            .context("an exception names its releases")?;
        if releases.split(' ').any(|it| it == name) {
            known.extend(functions.split_whitespace().map(str::to_owned));
        }
    }
    let [new, stale] = [&found - &known, &known - &found].map(|it| Vec::from_iter(it).join(" "));
    ensure!(
        found == known,
        "export_exceptions.txt lacks [{new}] and wrongly has [{stale}]"
    );
    Ok(())
}

fn functions(api: &Api) -> BTreeSet<String> {
    let keys = api.entries.keys().filter(|key| key.kind == Kind::Function);
    keys.map(|key| key.name.clone()).collect()
}

/// HIP's own C functions in the runtime and in hiprtc.
fn exports(release: &Release) -> Result<BTreeSet<String>> {
    let hiprtc = Some(release.library_dir().join("libhiprtc.so")).filter(|it| it.exists());
    let mut names = BTreeSet::new();
    for library in hiprtc.into_iter().chain([release.runtime_library()?]) {
        let bytes = fs::read(library)?;
        let file: ElfFile64 = ElfFile64::parse(&*bytes)?;
        for symbol in file
            .dynamic_symbols()
            .filter(|it| it.is_definition() && it.kind() == object::SymbolKind::Text)
        {
            names.insert(symbol.name()?.to_owned());
        }
    }
    names.retain(|name| name.trim_start_matches('_').starts_with("hip"));
    Ok(names)
}
