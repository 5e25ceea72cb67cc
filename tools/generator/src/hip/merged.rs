//! The merged set: every release's entries under cumulative cfgs, and the way back to one release.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{anyhow, bail, Result};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, ForeignItem, Item, Meta, Token};

use crate::generate::api::{only_adds_const, Api, Key, Kind};
use crate::generate::render::{self, Form};
use crate::types::Declarations;
use testbed::version::Version;

/// What each release sees of the merged set.
pub type Views = BTreeMap<Version, Api>;

/// The declarations of each set.
pub(crate) type Releases = BTreeMap<Version, Declarations>;

pub(crate) fn declarations(views: &Views) -> Result<Releases> {
    let views = views.iter();
    views
        .map(|(&version, api)| Ok((version, Declarations::parse(api)?)))
        .collect()
}

/// Gives a function its newer signature wherever that only gained `const`: old callers still compile.
pub fn share_const_signatures(views: &mut Views) {
    let mut newer: Option<&Api> = None;
    for api in views.values_mut().rev() {
        for (key, sources) in &mut api.entries {
            match newer.and_then(|newer| newer.entries.get(key)) {
                Some(newer) if serves(key, newer, sources) => sources.clone_from(newer),
                _ => {}
            }
        }
        newer = Some(api);
    }
}

/// Whether the form `offered` can stand for the form `declared`.
pub fn serves(key: &Key, offered: &[String], declared: &[String]) -> bool {
    offered == declared || key.kind == Kind::Function && only_adds_const(&offered[0], &declared[0])
}

/// One form of an item, and the consecutive sets that have it.
pub struct Run<'a> {
    pub key: &'a Key,
    /// Those sets, as indices into the list of all sets.
    pub sets: Range<usize>,
    /// For each set, whether it has the item's name in any form.
    pub has_name: &'a [bool],
}

/// Returns the name and text of each file of the merged set. `docs` gives a form's attributes.
pub fn write(
    views: &Views,
    docs: impl Fn(&Run) -> Result<Vec<String>>,
) -> Result<[(&'static str, String); 3]> {
    let keys: BTreeSet<&Key> = views.values().flat_map(|api| api.entries.keys()).collect();
    let versions: Vec<Version> = views.keys().copied().collect();
    let mut forms = Vec::new();
    for key in keys {
        let sources: Vec<_> = views.values().map(|api| api.entries.get(key)).collect();
        let has_name = &Vec::from_iter(views.values().map(|api| api.has(&key.name)));
        for sets in runs_of(&sources) {
            if let Some(sources) = sources[sets.start] {
                forms.push(Form {
                    key,
                    sources,
                    cfg: cfg(&versions, sets.clone()),
                    docs: docs(&Run {
                        key,
                        sets,
                        has_name,
                    })?,
                });
            }
        }
    }
    Ok(render::files(forms))
}

/// The index range of each run of equal values.
fn runs_of<T: PartialEq>(values: &[T]) -> impl Iterator<Item = Range<usize>> + '_ {
    values.chunk_by(T::eq).scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    })
}

/// The predicate of each run of `versions` in which `exists` holds. A run of all versions has none.
pub fn cfgs_where(versions: &[Version], exists: &[bool]) -> Vec<Option<String>> {
    let runs = runs_of(exists).filter(|run| exists[run.start]);
    runs.map(|run| cfg(versions, run)).collect()
}

/// The predicate that holds for `versions[run]`, unless that is all of them.
fn cfg(versions: &[Version], run: Range<usize>) -> Option<String> {
    let from = (run.start > 0).then(|| versions[run.start].cfg());
    let until = versions
        .get(run.end)
        .map(|next| format!("not({})", next.cfg()));
    match (from, until) {
        (Some(from), Some(until)) => Some(format!("all({from}, {until})")),
        (from, until) => from.or(until),
    }
}

/// Reads what a build for `version` sees in the merged `files`.
pub fn view(files: &[syn::File], version: Version) -> Result<Api> {
    let mut api = Api::default();
    for mut item in files.iter().flat_map(|file| file.items.clone()) {
        let attributes = match &mut item {
            Item::Macro(group) if group.mac.path.is_ident("functions") => {
                for mut function in group.mac.parse_body_with(functions)? {
                    if take_version_attributes(&mut function.attrs, version)? {
                        api.add_foreign(ForeignItem::Fn(function));
                    }
                }
                continue;
            }
            Item::Const(item) => &mut item.attrs,
            Item::Impl(item) => &mut item.attrs,
            Item::Macro(item) => &mut item.attrs,
            Item::Struct(item) => &mut item.attrs,
            Item::Type(item) => &mut item.attrs,
            Item::Union(item) => &mut item.attrs,
            Item::Use(item) => &mut item.attrs,
            _ => bail!("bindings/ holds an item that the generator did not write"),
        };
        if take_version_attributes(attributes, version)? {
            api.add(item).map_err(|error| anyhow!(error))?;
        }
    }
    Ok(api)
}

fn functions(input: ParseStream) -> syn::Result<Vec<syn::ForeignItemFn>> {
    input.parse::<syn::ExprArray>()?;
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

/// Removes what `write` added, and returns whether the item exists in `version`.
fn take_version_attributes(attributes: &mut Vec<Attribute>, version: Version) -> Result<bool> {
    let mut exists = true;
    for cfg in attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
    {
        exists &= holds(&cfg.parse_args()?, version)?;
    }
    let added = ["cfg", "cfg_attr", "doc"];
    attributes.retain(|attribute| !added.iter().any(|name| attribute.path().is_ident(name)));
    Ok(exists)
}

fn holds(predicate: &Meta, version: Version) -> Result<bool> {
    let name = predicate.path().require_ident()?.to_string();
    match (name.as_str(), predicate) {
        ("not", Meta::List(list)) => Ok(!holds(&list.parse_args()?, version)?),
        ("all", Meta::List(list)) => list
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?
            .iter()
            .try_fold(true, |all, part| Ok(all && holds(part, version)?)),
        _ => Ok(name
            .trim_start_matches("hip_")
            .replace('_', ".")
            .parse::<Version>()?
            <= version),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::api_of;

    fn views(sources: &[&str]) -> Views {
        let versions = [Version(5, 2), Version(6, 1), Version(7, 1)];
        let apis = sources.iter().map(|source| api_of(source));
        versions.into_iter().zip(apis).collect()
    }

    #[test]
    fn every_view_comes_back_from_the_merged_files() {
        let views = views(&[
            "pub const a: u32 = 1; pub const b: u32 = 1; extern \"C\" { fn old(); }",
            "pub const a: u32 = 2; pub struct S { pub x: S__bindgen_ty_1 } pub union S__bindgen_ty_1 { pub y: u8 }",
            "pub const a: u32 = 1; pub const b: u32 = 1; pub use self::a as S;",
        ]);
        let files = write(&views, |_| Ok(vec![render::doc("Text.")])).unwrap();
        let files = files.map(|(_, text)| syn::parse_file(&text).unwrap());
        for (version, api) in &views {
            assert_eq!(&view(&files, *version).unwrap(), api, "{version}");
        }
    }

    #[test]
    fn gained_const_is_shared_and_lost_const_is_not() {
        let mut views = views(&[
            "extern \"C\" { fn f(p: *mut u8); fn g(p: *const u8); }",
            "extern \"C\" { fn f(q: *const u8); fn g(p: *mut u8); }",
        ]);
        share_const_signatures(&mut views);
        let oldest: Vec<_> = views[&Version(5, 2)].entries.values().flatten().collect();
        assert_eq!(oldest, ["fn f(q: *const u8);", "fn g(p: *const u8);"]);
    }
}
