//! Writes entries as the three files that `src/raw.rs` includes.

use std::collections::BTreeMap;

use super::api::{Key, Kind, ANONYMOUS_MEMBER};
use crate::description::hip;
use crate::description::owner;

/// One form of an entry, with its documentation and the versions that have it.
pub struct Form<'a> {
    pub key: &'a Key,
    pub sources: &'a [String],
    /// Attributes, such as those that [`doc`] makes.
    pub docs: Vec<String>,
    pub cfg: Option<String>,
}

/// Holds in rustdoc and editors. Other builds skip the docs, whose links take time to resolve.
pub const FOR_READERS: &str = "any(doc, rust_analyzer)";

/// The attribute that gives an item `text` as its documentation.
pub fn doc(text: &str) -> String {
    format!("#[cfg_attr({FOR_READERS}, doc = {text:?})]")
}

/// Calls of `functions!` that begin with `head`. There are several, because rustc's time to match
/// one call grows with the square of its length.
pub fn function_blocks(head: &str, functions: &[String]) -> String {
    let block = |lines: &[String]| {
        let lines = lines.join("\n    ");
        format!("functions! {{\n    {head}\n    {lines}\n}}\n")
    };
    functions.chunks(32).map(block).collect()
}

/// Returns each file's name and text.
pub fn files<'a>(forms: impl IntoIterator<Item = Form<'a>>) -> [(&'static str, String); 3] {
    let (mut constants, mut types) = (String::new(), String::new());
    let mut function_groups = BTreeMap::<String, Vec<String>>::new();
    for form in forms {
        for source in form.sources {
            let attributes = attributes(&form, source);
            match form.key.kind {
                Kind::Constant => constants += &format!("{attributes} {source}\n"),
                Kind::Type | Kind::Rename if source.contains('\n') => {
                    types += &format!("{attributes}\n{source}\n");
                }
                Kind::Type | Kind::Rename => {
                    types += format!("{attributes} {source}\n").trim_start();
                }
                Kind::Function => {
                    let group = function_groups.entry(group(&form.key.name, source));
                    group.or_default().push(format!("{attributes} {source}"));
                }
            }
        }
    }
    let functions = function_groups
        .iter()
        .map(|(group, lines)| function_blocks(&format!("[{group}]"), lines))
        .collect();
    [
        ("constants.rs", constants),
        ("types.rs", types),
        ("functions.rs", functions),
    ]
}

fn attributes(form: &Form, source: &str) -> String {
    let heading = source.split(['{', '=']).next().unwrap_or(source);
    let mut attributes = if heading.contains("pub struct __Bindgen") {
        vec!["#[doc(hidden)]".to_owned()]
    } else if heading.starts_with("impl") || heading.starts_with("zeroed_default!") {
        Vec::new()
    } else if heading.contains(ANONYMOUS_MEMBER) {
        vec![doc(&format!("An unnamed part of `{}`.", form.key.name))]
    } else {
        form.docs.clone()
    };
    attributes.extend(form.cfg.iter().map(|cfg| format!("#[cfg({cfg})]")));
    if form.key.kind == Kind::Function && returns_status(source) {
        attributes.push("#[must_use]".to_owned());
    }
    attributes.join(" ")
}

/// The library that exports a function, as `src/description/hip.rs` names it, and what the function returns.
fn group(name: &str, source: &str) -> String {
    let library = owner(name, &hip::ALL).filter(|library| library.name != hip::RUNTIME.name);
    let library = library.map_or("RUNTIME".to_owned(), |library| library.name.to_uppercase());
    let returns = if returns_status(source) {
        "status"
    } else {
        "value"
    };
    format!("{library}, {returns}")
}

fn returns_status(source: &str) -> bool {
    let mut statuses = hip::ALL.iter().filter_map(|library| library.status_type);
    statuses.any(|status| source.ends_with(&format!("-> {status};")))
}
