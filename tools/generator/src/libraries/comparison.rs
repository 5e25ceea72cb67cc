//! How the functions and enumerators of another release differ from the bindings'.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{bail, ensure, Context, Result};
use regex::Regex;
use testbed::version::Version;

use super::catalog::{Library, BASE};
use super::enumerators::{self, Carried, Changed};
use super::recorded_releases::Recorded;
use crate::abi;
use crate::types::Declarations;

/// ROCm 6 has two forms of some functions. This marks the one that has the plain name in ROCm 7.
const NEWER_FORM: &str = "_v2";

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Absent,
    /// The symbol that has the bindings' ABI.
    Routed(String),
    Refused(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The version of HIP that the release goes with.
    pub release: Version,
    pub soname: u32,
    /// A function that is not here has the same name and ABI.
    pub changes: BTreeMap<String, Change>,
    /// What a call must translate or refuse. An enumerator that is not here has the same number.
    pub enumerators: BTreeSet<Changed>,
}

impl Comparison {
    pub(super) fn unchanged(release: Version, soname: u32) -> Self {
        Self {
            release,
            soname,
            changes: BTreeMap::new(),
            enumerators: BTreeSet::new(),
        }
    }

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
            .ignoring_enumerators();
        let mut enumerators = enumerators::changed(library, base, other);
        check_macros(library, base, &abi)
            .and_then(|()| check_enumerators(library, base, &enumerators))
            .with_context(|| format!("{} {release}", library.title))?;
        let is_renumbered = |changed: &&Changed| changed.is_renumbered(base, other);
        let renumbered = Vec::from_iter(enumerators.iter().filter(is_renumbered));
        let newer_forms = other
            .functions
            .keys()
            .filter(|symbol| symbol.contains(NEWER_FORM));
        let newer_forms: BTreeMap<_, _> = newer_forms
            .map(|symbol| (symbol.replace(NEWER_FORM, ""), symbol))
            .collect();

        let mut changes = BTreeMap::new();
        for (name, ours) in &base.functions {
            let outputs = Carried::by(ours, library, base).outputs;
            let misread = renumbered
                .iter()
                .find(|changed| outputs.contains(&changed.of));
            let misread = misread.filter(|changed| !adapts(library, name, &changed.of));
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
                let untyped = abi.untyped_values(name, library.untyped_values);
                match typed
                    .or(untyped)
                    .or(misread.map(|changed| changed.describe()))
                {
                    Some(difference) => change = Some(Change::Refused(difference)),
                    None => {
                        change = (symbol != name).then(|| Change::Routed(symbol.clone()));
                        break;
                    }
                }
            }
            changes.extend(change.map(|change| (name.clone(), change)));
        }
        let translated = translated_enums(library, base);
        enumerators.retain(|changed| translated.contains(&changed.of));
        Ok(Self {
            release,
            soname,
            changes,
            enumerators,
        })
    }

    /// The table of the release before this one.
    pub(super) fn preceded_by(
        &self,
        recorded: &Recorded,
        library: &Library,
        base: &Declarations,
    ) -> Result<Self> {
        let mut older = Self {
            release: recorded.release,
            soname: recorded.soname.unwrap_or(self.soname),
            ..self.clone()
        };
        let lower = recorded.lower.iter().map(|(names, by)| (names, Some(*by)));
        for (names, lower_by) in lower.chain(recorded.lacks.iter().map(|names| (names, None))) {
            let pattern = Regex::new(&format!("^({names})$"))?;
            let functions = base.functions.keys().filter(|name| pattern.is_match(name));
            let functions = Vec::from_iter(functions.map(|name| (name.clone(), Change::Absent)));
            let matching = enumerators::all(base).filter(|one| pattern.is_match(&one.name));
            let matching = Vec::from_iter(matching.map(|one| Changed {
                theirs: lower_by.map(|by| one.ours - by),
                ..one
            }));
            ensure!(
                !functions.is_empty() || !matching.is_empty(),
                "{} has no name like {names}",
                library.title
            );
            older.changes.extend(functions);
            older.enumerators.retain(|one| !pattern.is_match(&one.name));
            older.enumerators.extend(matching);
        }
        check_enumerators(library, base, &older.enumerators)?;
        let moved = older.enumerators.iter().filter(|one| one.theirs.is_some());
        for (name, signature) in &base.functions {
            let outputs = Carried::by(signature, library, base).outputs;
            let is_misread =
                |one: &&Changed| outputs.contains(&one.of) && !adapts(library, name, &one.of);
            if let Some(misread) = moved.clone().find(is_misread) {
                let refusal = Change::Refused(misread.describe());
                older.changes.entry(name.clone()).or_insert(refusal);
            }
        }
        Ok(older)
    }

    /// A value of the crate's `versions::Release`.
    pub(super) fn to_source(&self) -> String {
        let changes = self.changes.iter();
        let changes = changes.map(|(name, change)| format!("        ({name:?}, {change:?}),\n"));
        let enumerators = self.enumerators.iter().map(|changed| {
            let Changed {
                of,
                ours,
                name,
                theirs,
            } = changed;
            format!("        changed({of:?}, {name:?}, {ours}, {theirs:?}),\n")
        });
        let (Version(major, minor), soname) = (self.release, self.soname);
        format!(
            "    Release {{ hip: ({major}, {minor}), soname: {soname}, changes: &[\n{}    ], enumerators: &[\n{}    ] }},\n",
            String::from_iter(changes),
            String::from_iter(enumerators)
        )
    }

    /// Reads back what `to_source` wrote, since old headers disappear from registries.
    pub(super) fn parse_all(source: &str) -> Result<Vec<Self>> {
        let start = Regex::new(r"Release \{ hip: \((\d+), (\d+)\), soname: (\d+)")?;
        let row = Regex::new(r#"^ +\("(\w+)", (\w+)(?:\("(.*)"\))?\),$"#)?;
        let enumerator =
            Regex::new(r#"^ +changed\("(\w+)", "(\w+)", (\d+), (?:None|Some\((\d+)\))"#)?;
        let mut all = Vec::new();
        for line in source.lines() {
            if let Some(found) = start.captures(line) {
                let release = Version(found[1].parse()?, found[2].parse()?);
                all.push(Self::unchanged(release, found[3].parse()?));
            } else if let Some(found) = enumerator.captures(line) {
                let release = all.last_mut().context("a change precedes its release")?;
                release.enumerators.insert(Changed {
                    of: found[1].to_owned(),
                    name: found[2].to_owned(),
                    ours: found[3].parse()?,
                    theirs: found
                        .get(4)
                        .map(|number| number.as_str().parse())
                        .transpose()?,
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

fn adapts(library: &Library, function: &str, name_of_enum: &str) -> bool {
    let adapter = library.adapter_of(function);
    adapter.is_some_and(|adapter| adapter.carries.contains(&name_of_enum))
}

/// The enums that some function takes by value, or that an adapter translates.
fn translated_enums(library: &Library, base: &Declarations) -> BTreeSet<String> {
    let signatures = base.functions.values();
    let by_value = signatures.flat_map(|signature| Carried::by(signature, library, base).by_value);
    let adapted = library.adapters.iter().flat_map(|adapter| adapter.carries);
    let adapted = adapted.map(|name| name.to_string());
    by_value.map(|(_, name)| name).chain(adapted).collect()
}

/// Fails if a changed enumerator can reach the library by a way that nothing translates.
fn check_enumerators(
    library: &Library,
    base: &Declarations,
    enumerators: &BTreeSet<Changed>,
) -> Result<()> {
    let mut accounted_for = translated_enums(library, base);
    accounted_for.extend(library.never_passed.iter().map(|name| name.to_string()));
    let mut untranslated = Vec::new();
    for (name, signature) in &base.functions {
        let carried = Carried::by(signature, library, base);
        let is_nested = |changed: &&Changed| {
            carried.nested_inputs.contains(&changed.of) && !adapts(library, name, &changed.of)
        };
        let nested = enumerators.iter().find(is_nested);
        untranslated.extend(nested.map(|one| format!("{}, and {name} takes it", one.describe())));
        accounted_for.extend(carried.outputs.into_iter().chain(carried.nested_inputs));
    }
    let is_untyped = |changed: &&Changed| !accounted_for.contains(&changed.of);
    untranslated.extend(enumerators.iter().filter(is_untyped).map(Changed::describe));
    ensure!(
        untranslated.is_empty(),
        "{}. Give the functions that take these an adapter in tools/generator/src/libraries/adapters.rs",
        untranslated.join("; ")
    );
    Ok(())
}

/// Fails if a macro changed, unless the catalog lists it.
fn check_macros(library: &Library, base: &Declarations, abi: &abi::Comparison) -> Result<()> {
    let is_version = |name: &str| {
        ["VERSION", "_MAJOR", "_MINOR", "_PATCH"]
            .iter()
            .any(|part| name.to_uppercase().contains(part))
    };
    let is_listed = |name: &str| {
        library
            .untyped_values
            .iter()
            .any(|(value, _)| *value == name)
    };
    let macros = base
        .macros()
        .filter(|name| !is_version(name) && !is_listed(name));
    let changes = Vec::from_iter(macros.filter_map(|name| abi.values(name)));
    ensure!(
        changes.is_empty(),
        "{}. List the functions that take these as `untyped_values` in tools/generator/src/libraries/catalog.rs",
        changes.join("; ")
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::libraries::catalog;
    use crate::types::api_of;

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

    /// ROCm 7's hipBLAS keeps the old names as macros for those of `hipDataType`.
    #[test]
    fn a_function_is_routed_although_the_old_enumerators_remain_as_second_names() {
        let new = "type New = c_uint; const half: New = 2;";
        let comparison = compare(
            &format!(r#"{new} use self::half as old_half; extern "C" {{ fn gemm(a: New); }}"#),
            &format!(
                r#"{new} type Old = c_uint; const old_half: Old = 150;
                extern "C" {{ fn gemm(a: Old); fn gemm_v2(a: New); }}"#
            ),
        );
        let routed = Change::Routed("gemm_v2".into());
        assert_eq!(comparison.unwrap().changes["gemm"], routed);
    }

    /// Compares an enum whose `bias` is 4 with one that declares `theirs` in its place.
    fn compare_enum(theirs: &str, parameter: &str) -> Result<Comparison> {
        let source = |enumerator| {
            format!(
                "type E = c_uint; const none: E = 0; {enumerator} struct S {{ e: E }} \
                 extern \"C\" {{ fn f(value: {parameter}); }}"
            )
        };
        compare(&source("const bias: E = 4;"), &source(theirs))
    }

    const MOVED: &str = "const bias: E = 8;";
    const REMOVED: &str = "";
    const REUSED: &str = "const other: E = 4;";

    #[test]
    fn an_enumerator_passed_by_value_is_listed_and_its_function_kept() {
        for (theirs, number) in [(MOVED, Some(8)), (REMOVED, None), (REUSED, None)] {
            let comparison = compare_enum(theirs, "E").unwrap();
            let listed = comparison.enumerators.iter();
            let listed = Vec::from_iter(listed.map(|one| (&*one.name, one.ours, one.theirs)));
            assert_eq!(listed, [("bias", 4, number)]);
            assert!(comparison.changes.is_empty());
            let read_back = Comparison::parse_all(&comparison.to_source()).unwrap();
            assert_eq!(read_back, [comparison]);
        }
    }

    #[test]
    fn an_enumerator_that_nothing_translates_stops_the_generator() {
        for parameter in ["*const c_void", "*const E", "*const S", "S"] {
            compare_enum("const bias: E = 4;", parameter).unwrap();
            for theirs in [MOVED, REMOVED, REUSED] {
                let error = format!("{:#}", compare_enum(theirs, parameter).unwrap_err());
                assert!(error.contains(": bias "), "{error}");
            }
        }
    }

    #[test]
    fn a_function_whose_output_would_be_misread_is_refused() {
        for (theirs, is_refused) in [(MOVED, true), (REUSED, true), (REMOVED, false)] {
            let changes = compare_enum(theirs, "*mut S").unwrap().changes;
            assert_eq!(changes.contains_key("f"), is_refused, "{theirs}");
        }
    }

    #[test]
    fn a_changed_macro_stops_the_generator() {
        let error = compare("const FLAG: i32 = 1;", "const FLAG: i32 = 2;").unwrap_err();
        assert!(format!("{error:#}").contains("FLAG went from 2 to 1"));
    }
}
