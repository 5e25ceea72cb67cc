//! How the functions of another release differ from the bindings'.

use std::collections::BTreeMap;

use anyhow::{bail, ensure, Context, Result};
use common::version::Version;
use regex::Regex;

use super::catalog::{Library, BASE};
use crate::abi;
use crate::types::{Declarations, Type};

/// ROCm 6 has two forms of some functions. This marks the one that has the plain name in ROCm 7.
const NEWER_FORM: &str = "_v2";

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Absent,
    /// The symbol that has the bindings' ABI.
    Routed(String),
    Refused(String),
}

#[derive(Debug, PartialEq)]
pub struct Comparison {
    /// The version of HIP that the release goes with.
    pub release: Version,
    pub soname: u32,
    /// A function that is not here has the same name and ABI.
    pub changes: BTreeMap<String, Change>,
}

impl Comparison {
    pub(super) fn new(
        library: &Library,
        base: &Declarations,
        release: Version,
        soname: u32,
        other: &Declarations,
    ) -> Result<Self> {
        let is_older = release < BASE;
        let (old, new) = if is_older {
            (other, base)
        } else {
            (base, other)
        };
        let self_sized: Vec<_> = library.self_sized.iter().map(|(name, _)| *name).collect();
        let abi = abi::Comparison::new(old, new)
            .allowing_growth_of(&self_sized)
            .minding_reused_values();
        check_untyped_values(library, base, &abi)
            .with_context(|| format!("{} {release}", library.title))?;
        let newer_forms = other
            .functions
            .keys()
            .filter(|symbol| symbol.contains(NEWER_FORM));
        let newer_forms: BTreeMap<_, _> = newer_forms
            .map(|symbol| (symbol.replace(NEWER_FORM, ""), symbol))
            .collect();

        let mut changes = BTreeMap::new();
        for (name, ours) in &base.functions {
            let mut change = Some(Change::Absent);
            for symbol in std::iter::once(name).chain(newer_forms.get(name).copied()) {
                let Some(theirs) = other.functions.get(symbol) else {
                    continue;
                };
                let (old, new) = if is_older {
                    (theirs, ours)
                } else {
                    (ours, theirs)
                };
                let typed = abi.signatures(old, new).with_context(|| name.clone())?;
                match typed.or_else(|| abi.untyped_values(name, library.untyped_values)) {
                    Some(difference) => change = Some(Change::Refused(difference)),
                    None => {
                        change = (symbol != name).then(|| Change::Routed(symbol.clone()));
                        break;
                    }
                }
            }
            changes.extend(change.map(|change| (name.clone(), change)));
        }
        Ok(Self {
            release,
            soname,
            changes,
        })
    }

    /// A value of the crate's `versions::Release`.
    pub(super) fn to_source(&self) -> String {
        let rows = self
            .changes
            .iter()
            .map(|(name, change)| format!("        ({name:?}, {change:?}),\n"));
        let (Version(major, minor), soname) = (self.release, self.soname);
        format!(
            "    Release {{ hip: ({major}, {minor}), soname: {soname}, changes: &[\n{}    ] }},\n",
            String::from_iter(rows)
        )
    }

    /// Reads back what `to_source` wrote, since old headers disappear from registries.
    pub(super) fn parse_all(source: &str) -> Result<Vec<Self>> {
        let start = Regex::new(r"Release \{ hip: \((\d+), (\d+)\), soname: (\d+)")?;
        let row = Regex::new(r#"^ +\("(\w+)", (\w+)(?:\("(.*)"\))?\),$"#)?;
        let mut all = Vec::new();
        for line in source.lines() {
            if let Some(found) = start.captures(line) {
                all.push(Self {
                    release: Version(found[1].parse()?, found[2].parse()?),
                    soname: found[3].parse()?,
                    changes: BTreeMap::new(),
                });
            } else if let Some(found) = row.captures(line) {
                let change = match (&found[2], found.get(3)) {
                    ("Routed", Some(symbol)) => Change::Routed(symbol.as_str().to_owned()),
                    ("Refused", Some(reason)) => Change::Refused(reason.as_str().to_owned()),
                    ("Absent", None) => Change::Absent,
                    _ => bail!("{line:?} is not a change that the generator wrote"),
                };
                let release = all.last_mut().context("a change precedes its release")?;
                release.changes.insert(found[1].to_owned(), change);
            }
        }
        Ok(all)
    }
}

/// Fails if a macro or enum changed that no function takes by value, unless the catalog lists it.
fn check_untyped_values(
    library: &Library,
    base: &Declarations,
    abi: &abi::Comparison,
) -> Result<()> {
    let by_value: Vec<_> = base
        .functions
        .values()
        .flat_map(|function| &function.parameters)
        .map(|parameter| base.resolve(parameter))
        .collect();
    let is_version = |name: &str| {
        ["VERSION", "_MAJOR", "_MINOR", "_PATCH"]
            .iter()
            .any(|part| name.to_uppercase().contains(part))
    };
    let is_compared = |name: &str| {
        let mut listed = library.untyped_values.iter();
        by_value.contains(&Type::Named(name.to_owned())) || listed.any(|(value, _)| *value == name)
    };
    let changes: Vec<_> = base
        .macros()
        .filter(|name| !is_version(name))
        .chain(base.enums.keys())
        .filter(|name| !is_compared(name))
        .filter_map(|name| Some(format!("{name} ({})", abi.values(name)?)))
        .collect();
    ensure!(
        changes.is_empty(),
        "these changed: {}. List the functions that take them as `untyped_values` in tools/generator/src/libraries/catalog.rs",
        changes.join(", ")
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hip::api_of;
    use crate::libraries::catalog;

    fn compare(base: &str, older: &str) -> Result<Comparison> {
        let [base, older] =
            [base, older].map(|source| Declarations::parse(&api_of(source)).unwrap());
        Comparison::new(&catalog::ALL[0], &base, Version(6, 4), 2, &older)
    }

    #[test]
    fn a_function_is_kept_routed_refused_or_absent() {
        let enums =
            "type New = c_uint; const half: New = 2; type Old = c_uint; const old_half: Old = 150;";
        let comparison = compare(
            r#"type New = c_uint; const half: New = 2;
            extern "C" { fn same(a: New); fn gemm(a: New); fn gemm_64(a: New); fn odd(a: New); fn added(); }"#,
            &format!(
                r#"{enums} extern "C" {{ fn same(a: New); fn same_v2(a: New); fn gemm(a: Old);
            fn gemm_v2(a: New); fn gemm_v2_64(a: New); fn odd(a: Old); }}"#
            ),
        ).unwrap();
        let expected = [
            ("added", Change::Absent),
            ("gemm", Change::Routed("gemm_v2".into())),
            ("gemm_64", Change::Routed("gemm_v2_64".into())),
            ("odd", Change::Refused("Old became New".into())),
        ];
        assert_eq!(
            comparison.changes,
            expected
                .map(|(name, change)| (name.to_owned(), change))
                .into()
        );
        assert_eq!(
            Comparison::parse_all(&comparison.to_source()).unwrap(),
            [comparison]
        );
    }

    #[test]
    fn a_changed_value_that_no_signature_shows_stops_the_generator() {
        let source = |value| {
            format!("type E = c_uint; const bias: E = {value}; extern \"C\" {{ fn set(value: *const c_void); }}")
        };
        assert!(compare(&source(4), &source(4)).unwrap().changes.is_empty());
        let error = format!("{:#}", compare(&source(4), &source(8)).unwrap_err());
        assert!(error.contains("E (bias went from 8 to 4)"), "{error}");
    }

    #[test]
    fn a_value_that_meant_something_else_is_refused() {
        let source = |name| {
            format!("type E = c_uint; const a: E = 0; const {name}: E = 1; extern \"C\" {{ fn f(e: E); }}")
        };
        let changes = compare(&source("new"), &source("old")).unwrap().changes;
        assert_eq!(
            changes["f"],
            Change::Refused("1 went from old to new".into())
        );
    }
}
