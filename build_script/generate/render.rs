//! Writes entries as the three files that `src/raw.rs` includes.

use std::collections::BTreeMap;

use super::api::{Key, Kind};

/// One form of an entry, with the attributes that say which versions have it.
pub struct Form<'a> {
    pub key: &'a Key,
    pub sources: &'a [String],
    pub doc: String,
    pub cfg: Option<String>,
}

/// Returns each file's name and text.
pub fn files<'a>(forms: impl IntoIterator<Item = Form<'a>>) -> [(&'static str, String); 3] {
    let (mut constants, mut types) = (String::new(), String::new());
    let mut function_groups = BTreeMap::<String, String>::new();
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
                    *group.or_default() += &format!("    {attributes} {source}\n");
                }
            }
        }
    }
    let functions = function_groups
        .iter()
        .map(|(group, lines)| format!("functions! {{\n    [{group}]\n{lines}}}\n"))
        .collect::<Vec<_>>()
        .concat();
    [
        ("constants.rs", constants),
        ("types.rs", types),
        ("functions.rs", functions),
    ]
}

fn attributes(form: &Form, source: &str) -> String {
    let mut attributes = Vec::new();
    if source.contains("pub struct __Bindgen") {
        attributes.push("#[doc(hidden)]".to_owned());
    } else if !source.starts_with("impl") && !source.starts_with("zeroed_default!") {
        attributes.push(format!("#[doc = {:?}]", form.doc));
    }
    attributes.extend(form.cfg.iter().map(|cfg| format!("#[cfg({cfg})]")));
    if form.key.kind == Kind::Function && returns_status(source) {
        attributes.push("#[must_use]".to_owned());
    }
    attributes.join(" ")
}

/// The library that exports a function, and what the function returns.
fn group(name: &str, source: &str) -> String {
    let library = match name.starts_with("hiprtc") {
        true => "Hiprtc",
        false => "Runtime",
    };
    let returns = match returns_status(source) {
        true => "status",
        false => "value",
    };
    format!("{library}, {returns}")
}

fn returns_status(source: &str) -> bool {
    source.ends_with("-> hipError_t;") || source.ends_with("-> hiprtcResult;")
}
