//! Writes a module as Rust source. `read_module.rs` is the way back.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::catalog::Library;
use super::comparison::Comparison;
use super::enumerators::{status_enum, Carried};
use super::item_docs::Docs;
use super::modules::Module;
use super::refused_result::Refusal;
use crate::end_markers::is_end_marker;
use crate::generate::api::{text, Kind};
use crate::generate::render::function_blocks;
use crate::types::Declarations;

/// `declarations` are those of the module and of all that it re-exports.
pub fn module(
    module: &Module,
    library: Option<&Library>,
    declarations: &Declarations,
    docs: &Docs,
) -> Result<String> {
    let mut file = import("pub use rocm_hip_sys", &module.from_hip)
        + &import("pub use crate::shared", &module.shared);
    let mut function_groups = BTreeMap::<String, Vec<String>>::new();
    let mut enumerators = BTreeMap::<&str, Vec<(i128, String)>>::new();
    let mut items = String::new();
    // Constants come first, so an enum's values are known when its type is reached.
    for (key, sources) in &module.own.entries {
        let (name, source) = (key.name.as_str(), sources.join("\n"));
        let attributes = docs.attributes(key, &source);
        let constant = declarations.constants.get(name);
        match (
            key.kind,
            constant.filter(|constant| declarations.enums.contains_key(&constant.type_name)),
        ) {
            (Kind::Constant, Some(constant)) => {
                let type_name = constant.type_name.as_str();
                if let Some(value) = constant.integer {
                    let line = format!("    {attributes}{name} = {value},\n");
                    enumerators
                        .entry(type_name)
                        .or_default()
                        .push((value, line));
                } else {
                    let cast = source
                        .replace("= ", &format!("= {type_name}("))
                        .replace(" as _;", ");");
                    items += &format!("{attributes}{cast}\n");
                }
            }
            (Kind::Type, _) if declarations.enums.contains_key(name) => {
                let mut lines = enumerators.remove(name).unwrap_or_default();
                lines.sort();
                let lines = String::from_iter(lines.into_iter().map(|(_, line)| line));
                items += &format!("c_enum! {{ {attributes}enum {name} {{\n{lines}}} }}\n");
            }
            (Kind::Function, _) => {
                let mut group = Refusal::of(&source, library).function().to_owned();
                if let Some(library) = library {
                    group += &translation(name, &source, library, declarations, docs.comparisons)?;
                }
                let lines = function_groups.entry(group).or_default();
                lines.push(format!("{attributes}pub {source}"));
            }
            _ => items += &format!("{attributes}{source}\n"),
        }
    }
    anyhow::ensure!(
        enumerators.is_empty(),
        "values were added to the shared enums {:?}",
        enumerators.keys()
    );
    file += &items;
    for (group, lines) in function_groups {
        file += &function_blocks(&format!("{group};"), &lines);
    }
    Ok(file)
}

/// What the crate's macro `functions!` must do with the arguments of a function, if anything.
fn translation(
    function: &str,
    source: &str,
    library: &Library,
    declarations: &Declarations,
    comparisons: &[Comparison],
) -> Result<String> {
    let changed = comparisons.iter().flat_map(|other| &other.enumerators);
    let mut by_value =
        Carried::by(&declarations.functions[function], library, declarations).by_value;
    by_value.retain(|(_, name)| changed.clone().any(|changed| changed.of == *name));
    let adapter = library.adapter_of(function);
    if by_value.is_empty() && adapter.is_none() {
        return Ok(String::new());
    }
    let inputs = syn::parse_str::<syn::ForeignItemFn>(source)?.sig.inputs;
    let parameters = by_value
        .iter()
        .filter_map(|(index, name)| match &inputs[*index] {
            syn::FnArg::Typed(parameter) => Some(format!("{}: {name}", text(&parameter.pat))),
            syn::FnArg::Receiver(_) => None,
        });
    let through = adapter.map_or(String::new(), |adapter| {
        let (reads, replaces) = (adapter.reads.join(", "), adapter.replaces.join(", "));
        format!(" through {}({reads}) replacing({replaces})", adapter.name)
    });
    let parameters = Vec::from_iter(parameters).join(", ");
    Ok(format!(", [translating({parameters}){through}]"))
}

fn import(start: &str, names: &BTreeSet<String>) -> String {
    if names.is_empty() {
        return String::new();
    }
    let names = names.iter().map(|name| format!("    {name},\n"));
    format!("{start}::{{\n{}}};\n", String::from_iter(names))
}

/// What the loader needs to know of the library, and the table of each release.
pub fn library_file(
    library: &Library,
    comparisons: &[Comparison],
    base: &Declarations,
    wheels: &Declarations,
) -> String {
    let status = library
        .description
        .status_type
        .map_or(String::new(), |name| {
            let names = status_names(library, [base, wheels]);
            format!("    status: {name},\n    status_names: &[\n{names}    ],\n")
        });
    let translates = comparisons
        .iter()
        .any(|other| !other.enumerators.is_empty());
    format!(
        "library! {{\n    title: {:?},\n    description: {},\n{status}}}\n{}const RELEASES: &[Release] = &[\n{}];\n",
        library.title,
        description(library),
        if translates { "translator!();\n" } else { "" },
        String::from_iter(comparisons.iter().map(Comparison::to_source)),
    )
}

/// A later release gives a new status the number of the end marker, which must not name it.
fn status_names(library: &Library, releases: [&Declarations; 2]) -> String {
    let mut names = BTreeMap::new();
    for release in releases {
        let statuses = status_enum(library, release).and_then(|name| release.enums.get(&name));
        for name in statuses.into_iter().flatten() {
            if let Some(value) = release.value(name).filter(|_| !is_end_marker(name)) {
                names.entry(value).or_insert(name);
            }
        }
    }
    let rows = names
        .iter()
        .map(|(value, name)| format!("        ({value}, {name:?}),\n"));
    rows.collect()
}

/// The library's row, as far as the loader reads it.
fn description(library: &Library) -> String {
    let row = &library.description;
    let mut text = format!(
        "Description::new({:?})\n        .file_stem({:?})",
        row.name, row.file_stem
    );
    if row.status_type.is_some() {
        text += &format!(
            "\n        .when_unavailable({})\n        \
             .when_function_is_missing({})\n        .when_abi_differs({})",
            row.unavailable, row.missing_function, row.other_abi
        );
    }
    text
}
