//! One release's declarations as C types, with names resolved and records laid out.

use std::collections::BTreeMap;

use anyhow::{bail, Context, Result};
use syn::punctuated::Punctuated;
use syn::{FnArg, GenericArgument, Item, LitInt, Meta, PathArguments, ReturnType, Token, UseTree};

use crate::generate::api::{text, Api, Kind};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Named(String),
    Pointer { to: Box<Type>, to_const: bool },
    Array(Box<Type>, u64),
    Callback(Box<Signature>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub is_union: bool,
    /// From `repr(align)`, or 1.
    pub least_align: u64,
    pub fields: Vec<(String, Type)>,
    /// Their names. `fields` holds only bindgen's storage for them.
    pub bit_fields: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub type_name: String,
    /// `None` for a string or a pointer.
    pub integer: Option<i128>,
}

#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub constants: BTreeMap<String, Constant>,
    pub aliases: BTreeMap<String, Type>,
    /// Each enum's enumerators.
    pub enums: BTreeMap<String, Vec<String>>,
    pub records: BTreeMap<String, Record>,
    /// For each second name, the name that it stands for.
    pub renames: BTreeMap<String, String>,
    pub functions: BTreeMap<String, Signature>,
}

impl Type {
    fn parse(syntax: &syn::Type) -> Result<Self> {
        Ok(match syntax {
            syn::Type::Ptr(pointer) => Self::Pointer {
                to: Box::new(Self::parse(&pointer.elem)?),
                to_const: text(&pointer.mutability) == "const",
            },
            syn::Type::Array(array) => {
                let length = text(&array.len).trim_end_matches("usize").parse()?;
                Self::Array(Box::new(Self::parse(&array.elem)?), length)
            }
            syn::Type::FnPtr(function) => Self::Callback(Box::new(Signature::new(
                function.inputs.iter().map(|input| &input.ty),
                &function.output,
            )?)),
            // `Option<fn>` and bindgen's storage for bit fields are laid out as what they hold.
            syn::Type::Path(named) => {
                match named.path.segments.last().map(|last| &last.arguments) {
                    Some(PathArguments::AngleBracketed(generic)) => match generic.args.first() {
                        Some(GenericArgument::Type(inner)) => Self::parse(inner)?,
                        _ => bail!("unexpected type {}", text(syntax)),
                    },
                    _ => Self::Named(text(syntax)),
                }
            }
            _ => bail!("unexpected type {}", text(syntax)),
        })
    }
}

impl Signature {
    fn parse(source: &str) -> Result<Self> {
        let signature = syn::parse_str::<syn::ForeignItemFn>(source)?.sig;
        let parameters = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(parameter) => Some(&*parameter.ty),
            FnArg::Receiver(_) => None,
        });
        Self::new(parameters, &signature.output)
    }

    fn new<'a>(inputs: impl Iterator<Item = &'a syn::Type>, output: &ReturnType) -> Result<Self> {
        Ok(Self {
            parameters: inputs.map(Type::parse).collect::<Result<_>>()?,
            result: match output {
                ReturnType::Default => Type::Named("c_void".to_owned()),
                ReturnType::Type(_, result) => Type::parse(result)?,
            },
        })
    }
}

impl Record {
    fn parse<'a>(
        is_union: bool,
        attributes: &[syn::Attribute],
        fields: impl IntoIterator<Item = &'a syn::Field>,
    ) -> Result<Self> {
        let fields = fields.into_iter();
        let fields = fields.map(|field| Ok((text(&field.ident), Type::parse(&field.ty)?)));
        let mut least_align = 1;
        let is_repr = |attribute: &&syn::Attribute| attribute.path().is_ident("repr");
        for repr in attributes.iter().filter(is_repr) {
            for hint in repr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
                if hint.path().is_ident("align") {
                    least_align = hint
                        .require_list()?
                        .parse_args::<LitInt>()?
                        .base10_parse()?;
                }
            }
        }
        Ok(Self {
            is_union,
            least_align,
            fields: fields.collect::<Result<_>>()?,
            bit_fields: Vec::new(),
        })
    }

    pub fn is_opaque(&self) -> bool {
        self.fields.iter().all(|(name, _)| name == "_unused")
    }
}

impl Declarations {
    pub fn parse(api: &Api) -> Result<Self> {
        let mut this = Self::default();
        for (key, sources) in &api.entries {
            if key.kind == Kind::Function {
                let signature = Signature::parse(&sources[0])?;
                this.functions.insert(key.name.clone(), signature);
            } else if !key.name.starts_with("__Bindgen") {
                for source in sources {
                    this.add(&key.name, syn::parse_str(source)?)?;
                }
            }
        }
        for (name, constant) in &this.constants {
            if this.aliases.get(&constant.type_name) == Some(&Type::Named("c_uint".to_owned())) {
                let enumerators = this.enums.entry(constant.type_name.clone()).or_default();
                enumerators.push(name.clone());
            }
        }
        this.aliases
            .retain(|name, _| !this.enums.contains_key(name));
        Ok(this)
    }

    fn add(&mut self, name: &str, item: Item) -> Result<()> {
        match item {
            Item::Const(item) => {
                let constant = Constant {
                    type_name: text(&item.ty),
                    integer: text(&item.expr).replace(' ', "").parse().ok(),
                };
                self.constants.insert(name.to_owned(), constant);
            }
            Item::Type(item) => {
                let target = Type::parse(&item.ty)?;
                self.aliases.insert(item.ident.to_string(), target);
            }
            Item::Struct(item) => {
                let record = Record::parse(false, &item.attrs, &item.fields)?;
                self.records.insert(item.ident.to_string(), record);
            }
            Item::Union(item) => {
                let record = Record::parse(true, &item.attrs, &item.fields.named)?;
                self.records.insert(item.ident.to_string(), record);
            }
            Item::Impl(block) => {
                let record = self.records.get_mut(&text(&block.self_ty));
                let record = record.context("an impl block must follow its struct")?;
                record.bit_fields = block.items.iter().filter_map(bit_field_set_by).collect();
            }
            Item::Use(item) => {
                let UseTree::Path(from_self) = &item.tree else {
                    bail!("expected `use self::A as B`");
                };
                let UseTree::Rename(rename) = &*from_self.tree else {
                    bail!("expected `use self::A as B`");
                };
                self.renames
                    .insert(name.to_owned(), rename.ident.to_string());
            }
            _ => {}
        }
        Ok(())
    }

    /// Follows second names to the item itself.
    pub fn real_name<'a>(&'a self, name: &'a str) -> &'a str {
        let target = self.renames.get(name);
        target.map_or(name, |target| self.real_name(target))
    }

    /// Follows aliases until a name is that of a record, an enum or a scalar.
    pub fn resolve(&self, ty: &Type) -> Type {
        let Type::Named(name) = ty else {
            return ty.clone();
        };
        let name = self.real_name(name);
        match self.aliases.get(name) {
            Some(target) => self.resolve(target),
            None => Type::Named(name.to_owned()),
        }
    }

    pub fn is_opaque(&self, ty: &Type) -> bool {
        matches!(self.resolve(ty), Type::Named(name) if self.records.get(&name).is_some_and(Record::is_opaque))
    }

    /// The names of the constants that belong to no enum.
    pub(crate) fn macros(&self) -> impl Iterator<Item = &String> {
        self.constants
            .iter()
            .filter(|(_, constant)| !self.enums.contains_key(&constant.type_name))
            .map(|(name, _)| name)
    }

    pub fn value(&self, name: &str) -> Option<i128> {
        self.constants.get(self.real_name(name))?.integer
    }
}

fn bit_field_set_by(item: &syn::ImplItem) -> Option<String> {
    let syn::ImplItem::Fn(method) = item else {
        return None;
    };
    let name = method.sig.ident.to_string();
    let field = name
        .strip_prefix("set_")
        .filter(|field| !field.ends_with("_raw"));
    field.map(str::to_owned)
}

/// The items of `source`, as if bindgen had written them.
#[cfg(test)]
pub(crate) fn api_of(source: &str) -> Api {
    let mut api = Api::default();
    for item in syn::parse_file(source).unwrap().items {
        match item {
            syn::Item::ForeignMod(block) => block
                .items
                .into_iter()
                .for_each(|item| api.add_foreign(item)),
            item => api.add(item).unwrap(),
        }
    }
    api
}
