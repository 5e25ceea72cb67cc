//! Every claim that one release's bindings make, as a C expression and its value in Rust.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::generate::api::ANONYMOUS_MEMBER;
use crate::layout::ANONYMOUS_FIELD;
use crate::types::{Declarations, Record, Signature, Type};

pub struct Fact {
    pub label: String,
    pub in_c: String,
    pub in_rust: String,
}

pub struct Facts<'a> {
    declarations: &'a Declarations,
    /// For each C tag, the keyword that it needs: `struct`, `union` or `enum`.
    tags: &'a BTreeMap<String, String>,
    list: Vec<Fact>,
}

impl<'a> Facts<'a> {
    /// `shares_newer_signature` names the functions whose `const` may be that of a later release.
    pub fn collect(
        declarations: &'a Declarations,
        tags: &'a BTreeMap<String, String>,
        shares_newer_signature: impl Fn(&str) -> bool,
    ) -> Result<Vec<Fact>> {
        let mut this = Self {
            declarations,
            tags,
            list: Vec::new(),
        };
        this.add_constants();
        this.add_types()?;
        for (name, signature) in &declarations.functions {
            this.add_function(name, signature, shares_newer_signature(name));
        }
        Ok(this.list)
    }

    fn add(&mut self, label: String, in_c: String, in_rust: String) {
        self.list.push(Fact {
            label,
            in_c,
            in_rust,
        });
    }

    /// The C type `actual` is one of `expected`.
    fn add_type_match(&mut self, label: &str, actual: &str, expected: &[Type]) {
        let matches = expected.iter().map(|it| {
            format!(
                "__builtin_types_compatible_p({actual}, {})",
                self.c_type(it)
            )
        });
        let any = matches.collect::<Vec<_>>().join(" || ");
        self.add(format!("type of {label}"), any, "1".to_owned());
    }

    fn add_constants(&mut self) {
        let declarations = self.declarations;
        for name in declarations
            .constants
            .keys()
            .chain(declarations.renames.keys())
        {
            let Some(constant) = declarations.constants.get(declarations.real_name(name)) else {
                continue;
            };
            let label = format!("value of {name}");
            if constant.type_name.starts_with('&') {
                self.add(
                    format!("length of {name}"),
                    format!("sizeof {name}"),
                    format!("{name}.len()"),
                );
                let length = constant
                    .type_name
                    .split(' ')
                    .find_map(|word| word.parse().ok());
                for index in 0..length.unwrap_or(0usize) {
                    self.add(
                        label.clone(),
                        format!("{name}[{index}]"),
                        format!("{name}[{index}]"),
                    );
                }
            } else if declarations.enums.contains_key(&constant.type_name) {
                // MSVC's enumerators are signed; the bits are what a call passes.
                self.add(label, format!("(unsigned){name}"), name.clone());
            } else {
                self.add(label, name.clone(), name.clone());
            }
        }
    }

    fn add_types(&mut self) -> Result<()> {
        let declarations = self.declarations;
        for name in declarations.enums.keys() {
            self.add_size(name, &self.c_name(name), name);
        }
        for (name, target) in &declarations.aliases {
            self.add_type_match(name, name, std::slice::from_ref(target));
            if !declarations.is_opaque(target) {
                self.add_size(name, name, name);
            }
        }
        for (name, target) in &declarations.renames {
            let real = declarations.real_name(name);
            if declarations.functions.contains_key(real) {
                self.add(
                    format!("target of {name}"),
                    format!("&{name} == &{real}"),
                    "1".to_owned(),
                );
            } else if !declarations.constants.contains_key(real) {
                self.add_type_match(name, name, &[Type::Named(target.clone())]);
            }
        }
        for (name, record) in &declarations.records {
            if !record.is_opaque() && !name.contains(ANONYMOUS_MEMBER) {
                self.add_record(name, &self.c_name(name), name)?;
            }
        }
        Ok(())
    }

    fn add_size(&mut self, label: &str, c_type: &str, rust_type: &str) {
        self.add(
            format!("size of {label}"),
            format!("sizeof({c_type})"),
            format!("size_of::<{rust_type}>()"),
        );
        self.add(
            format!("alignment of {label}"),
            format!("_Alignof({c_type})"),
            format!("align_of::<{rust_type}>()"),
        );
    }

    fn add_record(&mut self, label: &str, c_type: &str, rust_type: &str) -> Result<()> {
        let record = &self.declarations.records[rust_type];
        self.add_size(label, c_type, rust_type);
        self.add_fields(label, c_type, rust_type, "", record)?;
        for field in &record.bit_fields {
            self.add(
                format!("bits of {label}.{field}"),
                format!("({{ union {{ unsigned long long bits; {c_type} it; }} u = {{0}}; u.it.{field} = 1; u.bits; }})"),
                format!("{{ let mut it = {rust_type}::default(); it.set_{field}(1); bits(&it) }}"),
            );
        }

        // The table of refused functions rests on the generator's own idea of the layout.
        let (layout, fields) = self.declarations.lay_out(record)?;
        self.add(
            format!("computed size of {label}"),
            format!("sizeof({c_type})"),
            layout.size.to_string(),
        );
        for field in fields.iter().filter(|field| !is_bindgens(field.name)) {
            let name = c_field(field.name);
            let offset = format!("__builtin_offsetof({c_type}, {name})");
            self.add(
                format!("computed offset of {label}.{name}"),
                offset,
                field.offset.to_string(),
            );
        }
        Ok(())
    }

    /// `path` leads through the anonymous members that Rust names and C does not.
    fn add_fields(
        &mut self,
        label: &str,
        c_type: &str,
        rust_type: &str,
        path: &str,
        record: &Record,
    ) -> Result<()> {
        for (field, ty) in &record.fields {
            let unnamed = match ty {
                Type::Named(name) if name.contains(ANONYMOUS_MEMBER) => Some(name),
                _ => None,
            };
            if let Some(member) = unnamed.filter(|_| field.starts_with(ANONYMOUS_FIELD)) {
                let member = &self.declarations.records[member];
                self.add_fields(label, c_type, rust_type, &format!("{path}{field}."), member)?;
            } else if !is_bindgens(field) {
                let name = c_field(field);
                let label = format!("{label}.{name}");
                self.add(
                    format!("offset of {label}"),
                    format!("__builtin_offsetof({c_type}, {name})"),
                    format!("offset_of!({rust_type}, {path}{field})"),
                );
                let field_type = format!("__typeof__((({c_type} *)0)->{name})");
                match unnamed {
                    Some(member) => self.add_record(&label, &field_type, member)?,
                    None => self.add_type_match(&label, &field_type, std::slice::from_ref(ty)),
                }
            }
        }
        Ok(())
    }

    fn add_function(&mut self, name: &str, signature: &Signature, may_have_gained_const: bool) {
        let mut forms = vec![signature.clone()];
        for (index, parameter) in signature.parameters.iter().enumerate() {
            if let (Type::Pointer { to, to_const: true }, true) = (parameter, may_have_gained_const)
            {
                for mut form in forms.clone() {
                    form.parameters[index] = Type::Pointer {
                        to: to.clone(),
                        to_const: false,
                    };
                    forms.push(form);
                }
            }
        }
        let forms: Vec<_> = forms
            .into_iter()
            .map(|form| Type::Callback(Box::new(form)))
            .collect();
        self.add_type_match(name, &format!("__typeof__(&{name})"), &forms);
    }

    fn c_name(&self, name: &str) -> String {
        let is_definition = self.declarations.records.contains_key(name)
            || self.declarations.enums.contains_key(name);
        match self.tags.get(name).filter(|_| is_definition) {
            Some(keyword) => format!("{keyword} {name}"),
            None => scalar_in_c(name).to_owned(),
        }
    }

    /// `__typeof__` lets types be put together left to right, with no declarator syntax.
    fn c_type(&self, ty: &Type) -> String {
        match ty {
            Type::Named(name) => self.c_name(name),
            Type::Pointer { to, to_const } => {
                format!(
                    "__typeof__({}){} *",
                    self.c_type(to),
                    if *to_const { " const" } else { "" }
                )
            }
            Type::Array(element, length) => {
                format!("__typeof__({})[{length}]", self.c_type(element))
            }
            Type::Callback(signature) => {
                let parameters: Vec<_> = signature
                    .parameters
                    .iter()
                    .map(|it| self.c_type(it))
                    .collect();
                let parameters = if parameters.is_empty() {
                    "void".to_owned()
                } else {
                    parameters.join(", ")
                };
                format!(
                    "__typeof__({}) (*)({parameters})",
                    self.c_type(&signature.result)
                )
            }
        }
    }
}

/// The storage and padding that bindgen adds for bit fields.
fn is_bindgens(field: &str) -> bool {
    ["_bitfield", "_bindgen", "__bindgen"]
        .iter()
        .any(|start| field.starts_with(start))
}

/// bindgen puts an underscore behind a field that is named like a keyword of Rust.
fn c_field(name: &str) -> &str {
    let keyword = name
        .strip_suffix('_')
        .filter(|it| syn::parse_str::<syn::Ident>(it).is_err());
    keyword.unwrap_or(name)
}

fn scalar_in_c(name: &str) -> &str {
    match name {
        "c_void" => "void",
        "c_char" => "char",
        "c_uchar" => "unsigned char",
        "c_ushort" => "unsigned short",
        "c_int" => "int",
        "c_uint" => "unsigned",
        "c_longlong" => "long long",
        "c_ulonglong" => "unsigned long long",
        "bool" => "_Bool",
        "f32" => "float",
        "f64" => "double",
        "u8" => "uint8_t",
        "u16" => "uint16_t",
        "u32" => "uint32_t",
        "u64" => "uint64_t",
        "i32" => "int32_t",
        "i64" => "int64_t",
        "usize" => "size_t",
        _ => name,
    }
}
