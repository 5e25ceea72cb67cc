//! The C API of a crate, read from its bindings: types, fields, values and derived traits.

use anyhow::{bail, Result};
use generator::generate::api::{text, Kind};
use syn::punctuated::Punctuated;
use syn::{Attribute, Field, FnArg, ImplItem, Item, Meta, ReturnType, Signature, Token};

use crate::record::{facts_of, Facts};
use crate::Bindings;

/// Enumerators that only count or bound the others, and so move when one is added.
const END_MARKERS: [&str; 12] = [
    "HIPRTC_JIT_NUM_INPUT_TYPES",
    "HIPRTC_JIT_NUM_LEGACY_INPUT_TYPES",
    "HIPRTC_JIT_NUM_OPTIONS",
    "HIP_FUNC_ATTRIBUTE_MAX",
    "hipErrorTbd",
    "hipFuncAttributeMax",
    "hipGraphNodeTypeCount",
    "hipJitNumInputTypes",
    "hipJitNumLegacyInputTypes",
    "hipJitOptionNumOptions",
    "hipLaunchAttributeMax",
    "hipLimitRange",
];

pub fn facts(bindings: &Bindings) -> Result<Facts> {
    let mut facts = Facts::new();
    for (scope, api) in bindings {
        let entries = api.entries.iter();
        for (key, sources) in entries.filter(|(key, _)| !key.name.starts_with("__Bindgen")) {
            for source in sources {
                let (item, details) = if key.kind == Kind::Function {
                    let function: syn::ForeignItemFn = syn::parse_str(source)?;
                    (signature(&function.sig), Vec::new())
                } else {
                    describe(&syn::parse_str(source)?)?
                };
                facts.extend(facts_of(scope, &item, details));
            }
        }
    }
    Ok(facts)
}

/// An item's heading in the record, and its details.
fn describe(item: &Item) -> Result<(String, Vec<String>)> {
    Ok(match item {
        Item::Const(constant) => {
            let (name, ty) = (constant.ident.to_string(), compact(&text(&constant.ty)));
            if is_version_macro(&name, &ty) {
                (format!("const {name}"), Vec::new())
            } else if END_MARKERS.contains(&name.as_str()) {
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
        _ => bail!("the guard cannot read {}", text(item)),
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
