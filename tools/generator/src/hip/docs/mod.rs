//! The rustdoc of the bindings. It is made of facts, and has none of AMD's sentences.

mod doxygen;
mod items;
mod lists;
pub mod reference;
mod topics;
mod versions;

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use testbed::version::Version;

use super::conflicts::{self, Conflict};
use super::merged::Releases;
use crate::types::Declarations;
use reference::{Entry, Reference};
use topics::Topic;

pub struct Docs<'a> {
    releases: &'a Releases,
    sets: Vec<Version>,
    reference: &'a Reference,
    conflicts: Vec<Conflict>,
    /// The sets that were made without AMD's headers.
    reconstructed: BTreeSet<Version>,
}

impl<'a> Docs<'a> {
    pub fn new(
        releases: &'a Releases,
        reference: &'a Reference,
        reconstructed: BTreeSet<Version>,
    ) -> Result<Self> {
        Ok(Self {
            releases,
            sets: releases.keys().copied().collect(),
            reference,
            conflicts: conflicts::find(releases)?,
            reconstructed,
        })
    }

    fn topic(&self, function: &str) -> Result<&'static Topic> {
        let function = function.trim_end_matches("_spt");
        topics::of(function, self.entry(function).group.as_deref())
    }

    fn cuda_names(&self, name: &str, release: &Declarations) -> Vec<&'a str> {
        plain_names(spellings(name, release).flat_map(|name| &self.entry(name).cuda))
    }

    fn entry(&self, name: &str) -> &'a Entry {
        static NOTHING: Entry = Entry {
            group: None,
            deprecated: false,
            cuda: Vec::new(),
            exported: BTreeSet::new(),
            declared: BTreeSet::new(),
        };
        self.reference.0.get(name).unwrap_or(&NOTHING)
    }

    fn newest_of(&self, sets: &Range<usize>) -> &'a Declarations {
        &self.releases[&self.sets[sets.end - 1]]
    }

    fn ranges(&self, has: impl Fn(usize) -> bool) -> String {
        let presence = (0..).zip(&self.sets).map(|(index, &set)| (set, has(index)));
        versions::ranges(&presence.collect()).unwrap_or_default()
    }
}

/// `name`, and then its second names.
fn spellings<'a>(name: &'a str, release: &'a Declarations) -> impl Iterator<Item = &'a str> {
    let others = release.renames.keys().map(String::as_str);
    std::iter::once(name).chain(others.filter(move |other| release.real_name(other) == name))
}

/// CUDA's `names`, without those that only add a suffix such as `_v2` to another.
fn plain_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut names: Vec<&str> = names.into_iter().map(String::as_str).collect();
    names.sort_by_key(|&name| (!name.starts_with("cuda"), name));
    names.dedup();
    let is_variant = |name: &str| {
        let parts = name
            .rsplit_once('_')
            .filter(|(plain, _)| names.contains(plain));
        parts.is_some_and(|(_, end)| ["v1", "v2", "v3", "st", "enum"].contains(&end))
    };
    names
        .iter()
        .copied()
        .filter(|name| !is_variant(name))
        .collect()
}

fn code_list(names: &[&str]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ")
}
