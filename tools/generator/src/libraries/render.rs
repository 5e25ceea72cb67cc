//! Writes a module as Rust source. `read.rs` is the way back.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::catalog::Library;
use super::docs::Docs;
use super::modules::Module;
use super::refusal::Refusal;
use crate::generate::api::Kind;
use crate::generate::render::function_blocks;
use crate::types::Declarations;

/// `declarations` are those of the module and of all that it re-exports.
pub fn module(
    module: &Module,
    library: Option<&Library>,
    declarations: &Declarations,
    docs: &Docs,
) -> Result<String> {
    let mut text = import("pub use rocm_hip_sys", &module.from_hip)
        + &import("pub use crate::shared", &module.shared);
    let mut function_groups = BTreeMap::<&str, Vec<String>>::new();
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
                let group = Refusal::of(&source, library).function();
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
    text += &items;
    for (group, lines) in function_groups {
        text += &function_blocks(&format!("{group};"), &lines);
    }
    Ok(text)
}

fn import(start: &str, names: &BTreeSet<String>) -> String {
    if names.is_empty() {
        return String::new();
    }
    let names = names.iter().map(|name| format!("    {name},\n"));
    format!("{start}::{{\n{}}};\n", String::from_iter(names))
}

/// The library's row, as far as the loader reads it.
pub fn description(library: &Library) -> String {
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
