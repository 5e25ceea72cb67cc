//! Reads the committed modules back, so that the proof needs no headers.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{anyhow, bail, Context, Result};
use syn::parse::ParseStream;
use syn::{parse_quote, Attribute, Expr, ForeignItem, Item, Token, UseTree};

use super::catalog;
use super::modules::{Module, Modules};
use crate::generate::api::text;

impl Modules {
    /// `dir` is the crate's `bindings/`.
    pub fn read(dir: &Path) -> Result<Self> {
        let read = |name: &str| {
            let path = dir.join(name);
            let source = fs::read_to_string(&path).map_err(Into::into);
            source
                .and_then(|source| Module::parse(&source))
                .with_context(|| format!("cannot read {path:?}"))
        };
        let libraries = catalog::ALL
            .iter()
            .map(|library| Ok((library.name(), read(&format!("{library}/api.rs"))?)));
        Ok(Self {
            shared: read("shared.rs")?,
            libraries: libraries.collect::<Result<_>>()?,
        })
    }
}

impl Module {
    fn parse(source: &str) -> Result<Self> {
        let mut this = Self::default();
        for item in syn::parse_file(source)?.items {
            match item {
                Item::Use(import) if text(&import.tree).starts_with("rocm_hip_sys") => {
                    this.from_hip = names(&import.tree)
                }
                Item::Use(import) if text(&import.tree).starts_with("crate") => {
                    this.shared = names(&import.tree)
                }
                Item::Macro(group) if group.mac.path.is_ident("functions") => {
                    for function in group.mac.parse_body_with(functions)? {
                        this.own.add_foreign(ForeignItem::Fn(function));
                    }
                }
                Item::Macro(definition) if definition.mac.path.is_ident("c_enum") => {
                    this.add_enum(definition.mac.parse_body()?)?;
                }
                item => this.add(item)?,
            }
        }
        Ok(this)
    }

    fn add_enum(&mut self, definition: syn::ItemEnum) -> Result<()> {
        let name = definition.ident;
        self.add(parse_quote!(pub type #name = c_uint;))?;
        for syn::Variant {
            ident,
            discriminant,
            ..
        } in definition.variants
        {
            let (_, value) = discriminant.context("an enumerator lacks its value")?;
            self.add(parse_quote!(pub const #ident: #name = #value;))?;
        }
        Ok(())
    }

    fn add(&mut self, mut item: Item) -> Result<()> {
        let attributes = match &mut item {
            Item::Const(item) => {
                if let Expr::Call(newtype) = &*item.expr {
                    let value = &newtype.args;
                    item.expr = parse_quote!(#value as _);
                }
                &mut item.attrs
            }
            Item::Macro(item) => &mut item.attrs,
            Item::Struct(item) => &mut item.attrs,
            Item::Type(item) => &mut item.attrs,
            Item::Union(item) => &mut item.attrs,
            Item::Use(item) => &mut item.attrs,
            _ => bail!("the generator did not write {}", text(&item)),
        };
        attributes.retain(|attribute: &Attribute| !attribute.path().is_ident("doc"));
        self.own.add(item).map_err(|error| anyhow!(error))
    }
}

fn names(tree: &UseTree) -> BTreeSet<String> {
    match tree {
        UseTree::Path(path) => names(&path.tree),
        UseTree::Group(group) => group.items.iter().map(text).collect(),
        single => [text(single)].into(),
    }
}

fn functions(input: ParseStream) -> syn::Result<Vec<syn::ForeignItemFn>> {
    input.parse::<syn::Ident>()?;
    if input.parse::<Option<Token![,]>>()?.is_some() {
        // The brackets that say how the arguments are translated.
        input.parse::<proc_macro2::Group>()?;
    }
    input.parse::<Token![;]>()?;
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}
