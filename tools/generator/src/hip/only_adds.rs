//! A build that used one set may get a newly added one, which must therefore keep all of its API:
//! signatures, fields, values and derived traits.

use std::collections::BTreeSet;

use anyhow::{bail, ensure, Result};
use syn::punctuated::Punctuated;
use syn::{Attribute, Field, FnArg, ImplItem, Item, Meta, ReturnType, Signature, Token};
use testbed::version::Version;

use super::merged::Views;
use crate::end_markers::is_end_marker;
use crate::generate::api::{text, Api, Kind};

/// Fails if the set `new` lacks part of the one before it. The first set of a major version is exempt.
pub fn check(views: &Views, new: Version) -> Result<()> {
    let before = views.range(..new).next_back();
    let Some((older, api)) = before.filter(|(older, _)| older.0 == new.0) else {
        return Ok(());
    };
    let lacking = Vec::from_iter(&facts(api)? - &facts(&views[&new])?);
    ensure!(
        lacking.is_empty(),
        "a new set may only add to the one before it, but {new} lacks this part of {older}. \
         If an end marker moved, list it in tools/generator/src/end_markers.rs.\n{}",
        lacking.join("\n")
    );
    Ok(())
}

/// A line for each thing that a program may depend on.
fn facts(api: &Api) -> Result<BTreeSet<String>> {
    let mut facts = BTreeSet::new();
    let entries = api.entries.iter();
    for (key, sources) in entries.filter(|(key, _)| !key.name.starts_with("__Bindgen")) {
        for source in sources {
            let (item, details) = if key.kind == Kind::Function {
                let function: syn::ForeignItemFn = syn::parse_str(source)?;
                (signature(&function.sig), Vec::new())
            } else {
                describe(&syn::parse_str(source)?)?
            };
            facts.extend(details.iter().map(|detail| format!("{item}: {detail}")));
            facts.insert(item);
        }
    }
    Ok(facts)
}

/// An item's heading, and its details.
fn describe(item: &Item) -> Result<(String, Vec<String>)> {
    Ok(match item {
        Item::Const(constant) => {
            let (name, ty) = (constant.ident.to_string(), compact(&text(&constant.ty)));
            if is_version_macro(&name, &ty) {
                (format!("const {name}"), Vec::new())
            } else if is_end_marker(&name) {
                (format!("const {ty}"), vec![name])
            } else {
                let value = compact(&text(&constant.expr));
                (format!("const {ty}"), vec![format!("{name}={value}")])
            }
        }
        Item::Type(alias) => {
            let target = without_parameter_names(&alias.ty);
            (format!("type {}={target}", alias.ident), Vec::new())
        }
        Item::Use(rename) => (format!("use {}", compact(&text(&rename.tree))), Vec::new()),
        Item::Struct(record) => {
            let fields = (0..).zip(&record.fields);
            let fields = fields.map(|(index, member)| format!("{index}.{}", field(member)));
            // A struct literal names every field, so adding one breaks programs.
            let count = format!("{} fields", record.fields.len());
            let details = fields.chain([count]).chain(attributes(&record.attrs)?);
            (record.ident.to_string(), details.collect())
        }
        Item::Union(record) => {
            let details = record.fields.named.iter().map(field);
            let details = details.chain(["union".to_owned()]);
            let details = details.chain(attributes(&record.attrs)?);
            (record.ident.to_string(), details.collect())
        }
        Item::Macro(call) if call.mac.path.is_ident("zeroed_default") => {
            (call.mac.tokens.to_string(), vec!["Default".to_owned()])
        }
        Item::Impl(block) => {
            let methods = block.items.iter().filter_map(|item| match item {
                ImplItem::Fn(method) => Some(signature(&method.sig)),
                _ => None,
            });
            (text(&block.self_ty), methods.collect())
        }
        _ => bail!("cannot compare {}", text(item)),
    })
}

/// Such a macro gives the version of the headers, so its value and type change with them.
fn is_version_macro(name: &str, ty: &str) -> bool {
    let is_macro = ["i32", "u32", "&"]
        .iter()
        .any(|start| ty.starts_with(start));
    let words = ["VERSION", "Version", "_MAJOR", "_MINOR", "_PATCH"];
    is_macro && words.iter().any(|word| name.contains(word))
}

/// Each derived trait and each `repr`.
fn attributes(attributes: &[Attribute]) -> Result<Vec<String>> {
    let is_kept = |attribute: &&Attribute| {
        attribute.path().is_ident("derive") || attribute.path().is_ident("repr")
    };
    let mut words = Vec::new();
    for attribute in attributes.iter().filter(is_kept) {
        let list = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        words.extend(list.iter().map(|word| compact(&text(word))));
    }
    Ok(words)
}

fn field(field: &Field) -> String {
    let is_public = matches!(field.vis, syn::Visibility::Public(_));
    let visibility = if is_public { "" } else { "private " };
    let ty = without_parameter_names(&field.ty);
    format!("{visibility}{}:{ty}", text(&field.ident))
}

fn signature(signature: &Signature) -> String {
    let parameters = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(parameter) => without_parameter_names(&parameter.ty),
        FnArg::Receiver(receiver) => compact(&text(receiver)),
    });
    let parameters: Vec<_> = parameters.collect();
    let result = match &signature.output {
        ReturnType::Default => String::new(),
        ReturnType::Type(_, ty) => format!("->{}", without_parameter_names(ty)),
    };
    format!("fn {}({}){result}", signature.ident, parameters.join(","))
}

/// A callback's type has names for its parameters, which no program depends on.
fn without_parameter_names(ty: &syn::Type) -> String {
    let tokens = text(ty);
    let mut words: Vec<&str> = Vec::new();
    for word in tokens.split(' ') {
        if word == ":" {
            let name = words.pop().unwrap_or_default();
            words.extend(name.starts_with('(').then_some("("));
        } else {
            words.push(word);
        }
    }
    compact(&words.join(" "))
}

/// Keeps a space only between two words, so that the way tokens are printed does not matter.
fn compact(tokens: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    tokens.split(' ').fold(String::new(), |joined, token| {
        let needs_space = joined.ends_with(is_word) && token.starts_with(is_word);
        joined + if needs_space { " " } else { "" } + token
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::api_of;

    const OLDER: &str =
        "pub const hipSuccess: hipError_t = 0; pub const hipErrorTbd: hipError_t = 9; \
        #[derive(Copy, Clone)] pub struct S { pub x: u8 } extern \"C\" { fn f(p: c_int); }";

    fn add(new: Version, from: &str, to: &str) -> Result<()> {
        assert!(OLDER.contains(from));
        let changed = api_of(&OLDER.replace(from, to));
        check(
            &Views::from([(Version(7, 2), api_of(OLDER)), (new, changed)]),
            new,
        )
    }

    #[test]
    fn a_new_set_may_only_add() {
        for (from, to, named) in [
            ("pub const hipSuccess: hipError_t = 0;", "", "hipSuccess=0"),
            ("= 0", "= 1", "hipSuccess=0"),
            ("p: c_int", "p: c_uint", "fn f(c_int)"),
            ("pub x: u8", "pub x: u8, pub y: u8", "S: 1 fields"),
            ("Copy, ", "", "S: Copy"),
        ] {
            let error = add(Version(7, 3), from, to).unwrap_err().to_string();
            assert!(error.ends_with(named), "{error}");
            add(Version(8, 0), from, to).expect("a new major is free to change");
        }
    }

    #[test]
    fn additions_end_markers_and_parameter_names_pass() {
        for (from, to) in [("fn f", "fn g(); fn f"), ("= 9", "= 10"), ("p:", "q:")] {
            add(Version(7, 3), from, to).unwrap();
        }
    }
}
