//! The sets of bindings that rocm-hip-sys has for HIP's versions.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{ensure, Result};
use common::version::Version;

use crate::record::{self, Fact, Facts};
use crate::Bindings;

/// Each set that the crate in `dir` can compile.
pub fn read(dir: &Path) -> Result<Bindings> {
    let dir = dir.join("bindings");
    let list = fs::read_to_string(dir.join("versions.rs"))?;
    // The file holds `&[(5, 2), (5, 7)]`, and `Version` ignores what follows a second dot.
    let pairs = list.split('(').skip(1);
    let versions = pairs.map(|pair| pair.replace(", ", ".").replace(')', ".").parse());
    let versions: Vec<Version> = versions.collect::<Result<_>>()?;
    let views = generator::hip::views_in(&dir, versions.into_iter())?.into_iter();
    Ok(views.map(|(set, api)| (set.to_string(), api)).collect())
}

/// A build that used one set may get a newly added one, which must therefore keep all of its API.
/// The first set of a major version is exempt.
pub fn check_that_new_sets_only_add(recorded: &Facts, present: &Facts) -> Result<()> {
    let (released, sets) = (sets_in(recorded), sets_in(present));
    // An empty record is being rebuilt from a release, so no set counts as new.
    let is_new = |set| !released.is_empty() && !released.contains(set);
    let pairs = sets.iter().zip(sets.iter().skip(1));
    for (older, new) in pairs.filter(|(older, new)| older.0 == new.0 && is_new(new)) {
        let (older, new) = (older.to_string(), new.to_string());
        let inherited = present.iter().filter(|fact| fact.scope == older);
        let inherited = inherited.map(|fact| Fact {
            scope: new.clone(),
            ..fact.clone()
        });
        let lacking = &inherited.collect::<Facts>() - present;
        ensure!(
            lacking.is_empty(),
            "a new set may only add to the one before it, but {new} lacks this part of {older}. \
             If an end marker moved, list it in tools/api-guard/src/generated.rs.\n{}",
            record::to_text(&lacking)
        );
    }
    Ok(())
}

fn sets_in(facts: &Facts) -> BTreeSet<Version> {
    let scopes: BTreeSet<&str> = facts.iter().map(|fact| fact.scope.as_str()).collect();
    scopes.iter().flat_map(|scope| scope.parse()).collect()
}
