//! The declared functions against each real library's exports, in both directions.

use std::collections::BTreeSet;

use anyhow::{ensure, Context, Result};

use crate::harness::Test;
use generator::generate::api::{Api, Kind};
use generator::hip;
use testbed::version::Version;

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
    let version: Version = name.parse()?;
    let exported = hip::exports::c_functions(version)?;
    let declared = functions(&hip::committed_view(version)?);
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
        if releases.split(' ').any(|release| release == name) {
            known.extend(functions.split_whitespace().map(str::to_owned));
        }
    }
    let [new, stale] =
        [&found - &known, &known - &found].map(|names| Vec::from_iter(names).join(" "));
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
