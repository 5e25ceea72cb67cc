//! `bindings/reference.json`: the facts for the documentation that the bindings do not hold.
//!
//! They are committed because their sources disappear from the registries. If a source cannot be
//! downloaded, its facts stay as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::Regex;
use serde::{Deserialize, Serialize};
use testbed::paths;
use testbed::skip::Skip;
use testbed::version::Version;

use super::doxygen;
use crate::hip::merged::Releases;
use crate::hip::{cubecl_hip_sys, cuda_names, exports};
use crate::types::Declarations;

pub const PATH: &str = "bindings/reference.json";

/// The releases whose libraries can be downloaded.
pub const RUNTIMES: [Version; 7] = [
    Version(5, 2),
    Version(5, 7),
    Version(6, 0),
    Version(6, 1),
    Version(6, 3),
    Version(6, 4),
    Version(7, 2),
];

/// The releases of which only cubecl-hip-sys has the declarations, and their patch numbers.
pub const IN_CUBECL: [(Version, u32); 2] = [(Version(6, 3), 42134), (Version(7, 0), 51831)];

const HEADERS: [&str; 4] = [
    "hip/hip_runtime_api.h",
    "hip/hiprtc.h",
    "hip/hip_ext.h",
    "hip/amd_detail/amd_hip_gl_interop.h",
];

#[derive(Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Entry {
    /// A function's group in AMD's reference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cuda: Vec<String>,
    /// Those of [`RUNTIMES`] that have the function.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub exported: BTreeSet<String>,
    /// Those of [`IN_CUBECL`] whose headers have it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub declared: BTreeSet<String>,
}

pub struct Reference(pub BTreeMap<String, Entry>);

impl Reference {
    pub fn read() -> Result<Self> {
        let text = fs::read_to_string(paths::repository().join(PATH))?;
        Ok(Self(serde_json::from_str(&text).context(PATH)?))
    }

    /// An entry is one line, so that a change is easy to read.
    pub fn to_text(&self) -> Result<String> {
        let entries = self
            .0
            .iter()
            .filter(|(_, entry)| **entry != Entry::default());
        let lines =
            entries.map(|(name, entry)| Ok(format!("{name:?}: {}", serde_json::to_string(entry)?)));
        let lines: Vec<_> = lines.collect::<Result<_>>()?;
        Ok(format!("{{\n{}\n}}\n", lines.join(",\n")))
    }

    /// Reads the group and deprecation of each function that no release after `version` declares.
    pub fn read_headers(
        &mut self,
        releases: &Releases,
        version: Version,
        include_dirs: &[PathBuf],
    ) -> Result<()> {
        let mut declared = BTreeMap::new();
        let files = include_dirs.iter().rev();
        let files = files.flat_map(|dir| HEADERS.iter().rev().map(|header| dir.join(header)));
        for file in files.filter(|file| file.exists()) {
            declared.extend(doxygen::functions(&String::from_utf8_lossy(&fs::read(
                file,
            )?))?);
        }
        let release = &releases[&version];
        let later = || releases.range(version..).skip(1).map(|(_, later)| later);
        for (name, declared) in declared {
            let name = release.real_name(&name);
            let is_newest = !later().any(|later| later.functions.contains_key(name));
            if release.functions.contains_key(name) && is_newest {
                let entry = self.0.entry(name.to_owned()).or_default();
                (entry.group, entry.deprecated) = (declared.group, declared.is_deprecated);
            }
        }
        Ok(())
    }

    /// Reads CUDA's names, and which releases have each function.
    pub fn read_downloads(&mut self, releases: &Releases) -> Result<()> {
        if let Some(mut names) = unless_skipped("CUDA's names", cuda_names::read())? {
            names.retain(|name, _| releases.values().any(|release| declares(release, name)));
            // A constant's CUDA name follows from its enum's, and all of them would add 18 kB to the package.
            names.retain(|name, _| {
                releases
                    .values()
                    .all(|release| !release.constants.contains_key(release.real_name(name)))
            });
            self.0.values_mut().for_each(|entry| entry.cuda.clear());
            for (name, cuda) in names {
                self.0.entry(name).or_default().cuda = cuda;
            }
        }
        for version in RUNTIMES {
            self.note(releases, version, exports::callable(version), |entry| {
                &mut entry.exported
            })?;
        }
        for (version, patch) in IN_CUBECL {
            self.note(releases, version, functions_of_cubecl(patch), |entry| {
                &mut entry.declared
            })?;
        }
        Ok(())
    }

    /// Puts `version` in the `list` of the functions that were `found` there, and of no others.
    fn note(
        &mut self,
        releases: &Releases,
        version: Version,
        found: Result<BTreeSet<String>>,
        list: fn(&mut Entry) -> &mut BTreeSet<String>,
    ) -> Result<()> {
        let Some(found) = unless_skipped(&format!("the functions of HIP {version}"), found)? else {
            return Ok(());
        };
        for name in releases
            .values()
            .flat_map(|release| release.functions.keys())
        {
            let list = list(self.0.entry(name.clone()).or_default());
            list.remove(&version.to_string());
            list.extend(found.contains(name).then(|| version.to_string()));
        }
        Ok(())
    }
}

pub fn declares(release: &Declarations, name: &str) -> bool {
    let name = release.real_name(name);
    release.functions.contains_key(name)
        || release.constants.contains_key(name)
        || release.enums.contains_key(name)
        || release.aliases.contains_key(name)
        || release.records.contains_key(name)
}

fn functions_of_cubecl(patch: u32) -> Result<BTreeSet<String>> {
    let bindings = cubecl_hip_sys::bindings(patch)?;
    let function = Regex::new(r"pub fn (\w+)")?;
    let names = function.captures_iter(&bindings);
    Ok(names.map(|found| found[1].to_owned()).collect())
}

fn unless_skipped<T>(what: &str, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(skip) if skip.is::<Skip>() => {
            println!("{what}: kept as they are, {skip}");
            Ok(None)
        }
        result => result.map(Some),
    }
}
