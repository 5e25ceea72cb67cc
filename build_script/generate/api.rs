//! One release's items, each as Rust source in a canonical form, so that releases compare as text.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;

use quote::ToTokens;
use syn::{parse_quote, ForeignItem, Item};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Constant,
    Type,
    /// A second name for an item of any kind.
    Rename,
    Function,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    pub name: String,
}

/// An entry is one Rust item, or a struct with its anonymous members and `impl` blocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Api {
    pub entries: BTreeMap<Key, Vec<String>>,
}

/// What bindgen puts between a struct's name and the number of an anonymous member.
pub const ANONYMOUS_MEMBER: &str = "__bindgen_ty_";
const ANONYMOUS_ENUM: &str = "_bindgen_ty_";

impl Api {
    pub(super) fn from_bindgen(file: syn::File) -> Result<Self> {
        let enums = enum_names(&file);

        let mut api = Self::default();
        for item in file.items {
            match item {
                Item::ForeignMod(block) => block
                    .items
                    .into_iter()
                    .for_each(|item| api.add_foreign(item)),
                // The numbers of anonymous enums shift between releases.
                Item::Type(alias) if alias.ident.to_string().starts_with(ANONYMOUS_ENUM) => {}
                Item::Type(mut alias) if enums.contains(&alias.ident.to_string()) => {
                    alias.ty = parse_quote!(c_uint);
                    api.add(Item::Type(alias))?;
                }
                Item::Const(constant) if enums.contains(&text(&constant.ty)) => {
                    api.add(Item::Const(unsigned_enumerator(constant)?))?;
                }
                Item::Impl(block) if is_default_impl(&block) => {
                    let name = block.self_ty;
                    api.add(parse_quote!(zeroed_default!(#name);))?;
                }
                Item::Impl(mut block) => {
                    // Drops bindgen's own notes: only the generator writes docs.
                    block
                        .attrs
                        .retain(|attribute| !attribute.path().is_ident("doc"));
                    api.add(Item::Impl(block))?;
                }
                item => api.add(item)?,
            }
        }
        Ok(api)
    }

    pub fn add(&mut self, item: Item) -> Result<()> {
        let (kind, name) = match &item {
            Item::Const(item) => (Kind::Constant, item.ident.to_string()),
            Item::Type(item) => (Kind::Type, item.ident.to_string()),
            Item::Struct(item) => (Kind::Type, item.ident.to_string()),
            Item::Union(item) => (Kind::Type, item.ident.to_string()),
            Item::Impl(item) => (Kind::Type, first_word(&text(&item.self_ty))),
            Item::Macro(item) => (Kind::Type, item.mac.tokens.to_string()),
            Item::Use(item) => (Kind::Rename, last_word(&text(&item.tree))),
            _ => return Err(format!("unexpected item in the bindings: {}", text(&item)).into()),
        };
        let fits_a_line = !matches!(item, Item::Struct(_) | Item::Union(_) | Item::Impl(_));
        let source = pretty(item);
        let owner = name.split(ANONYMOUS_MEMBER).next().unwrap_or(&name);
        let source = if fits_a_line {
            one_line(&source)
        } else {
            source
        };
        self.push(kind, owner, source);
        Ok(())
    }

    /// Adds a function. Left out are variables, variadic functions, which no wrapper can forward,
    /// and functions of C++, whose symbols are mangled.
    pub fn add_foreign(&mut self, item: ForeignItem) {
        let ForeignItem::Fn(function) = item else {
            return;
        };
        let is_mangled = function
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("link_name"));
        let signature = function.sig;
        if signature.variadic.is_none() && !is_mangled {
            let definition = one_line(&pretty(parse_quote!(#signature {})));
            let declaration = format!("{};", definition.trim_end_matches(" {}"));
            self.push(Kind::Function, &signature.ident.to_string(), declaration);
        }
    }

    pub fn has(&self, name: &str) -> bool {
        let kinds = [Kind::Constant, Kind::Type, Kind::Rename, Kind::Function];
        let key = |kind| Key {
            kind,
            name: name.to_owned(),
        };
        kinds
            .into_iter()
            .any(|kind| self.entries.contains_key(&key(kind)))
    }

    fn push(&mut self, kind: Kind, name: &str, source: String) {
        let name = name.to_owned();
        let entry = self.entries.entry(Key { kind, name }).or_default();
        entry.push(source);
    }
}

/// Whether the function `newer` is `older` but for parameter names and gained `const`, so that
/// every caller of `older` compiles against it. Rust coerces only an outermost `*mut` to `*const`.
pub fn only_adds_const(newer: &str, older: &str) -> bool {
    let types = |source| {
        let signature = syn::parse_str::<syn::ForeignItemFn>(source).ok()?.sig;
        let parameters = signature.inputs.iter().map(|input| match input {
            syn::FnArg::Typed(parameter) => text(&parameter.ty),
            receiver => text(receiver),
        });
        Some((parameters.collect::<Vec<_>>(), text(&signature.output)))
    };
    let accepts = |(new, old): (&String, &String)| {
        new == old
            || old
                .strip_prefix("* mut ")
                .is_some_and(|to| *new == format!("* const {to}"))
    };
    types(newer)
        .zip(types(older))
        .is_some_and(|((new, new_result), (old, old_result))| {
            new_result == old_result && new.len() == old.len() && new.iter().zip(&old).all(accepts)
        })
}

/// Enums are `c_uint` on every target, though MSVC's are signed.
fn unsigned_enumerator(mut constant: syn::ItemConst) -> Result<syn::ItemConst> {
    if text(&constant.ty).starts_with(ANONYMOUS_ENUM) {
        constant.ty = parse_quote!(c_uint);
    }
    let value: i64 = text(&constant.expr).replace(' ', "").parse()?;
    constant.expr = syn::parse_str(&(value as u32).to_string())?;
    Ok(constant)
}

/// In bindgen's output, an enum is an alias that has constants.
fn enum_names(file: &syn::File) -> BTreeSet<String> {
    let (mut aliases, mut constant_types) = (BTreeSet::new(), BTreeSet::new());
    for item in &file.items {
        match item {
            Item::Type(alias) => aliases.insert(alias.ident.to_string()),
            Item::Const(constant) => constant_types.insert(text(&constant.ty)),
            _ => continue,
        };
    }
    &aliases & &constant_types
}

fn is_default_impl(block: &syn::ItemImpl) -> bool {
    text(block).starts_with("impl Default for")
}

pub fn text(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

fn first_word(text: &str) -> String {
    text.split(' ').next().unwrap_or(text).to_owned()
}

fn last_word(text: &str) -> String {
    text.rsplit(' ').next().unwrap_or(text).to_owned()
}

fn pretty(item: Item) -> String {
    prettyplease::unparse(&parse_quote!(#item))
        .trim_end()
        .to_owned()
}

fn one_line(source: &str) -> String {
    let words: Vec<&str> = source.split_whitespace().collect();
    words
        .join(" ")
        .replace("( ", "(")
        .replace("< ", "<")
        .replace(", )", ")")
        .replace(", >", ">")
}
