//! Every claim that a set of bindings makes, as a C expression and its value in Rust.

use anyhow::Result;

use super::spelling::{c_field, c_name, c_type, Tags};
use crate::generate::api::ANONYMOUS_MEMBER;
use crate::layout::ANONYMOUS_FIELD;
use crate::types::{Declarations, Record, Signature, Type};

#[derive(Clone)]
pub struct Fact {
    pub label: String,
    pub in_c: String,
    pub claim: Claim,
}

impl Fact {
    /// The item that it is about: `T` for "offset of T.field".
    pub fn subject(&self) -> &str {
        let place = self.label.rsplit(' ').next().unwrap_or_default();
        place.split('.').next().unwrap_or(place)
    }
}

/// The value that the bindings give a fact.
#[derive(Clone)]
pub enum Claim {
    /// A constant expression of Rust.
    Constant(String),
    /// An expression that has to run.
    Call(String),
    /// A value that needs no Rust compiler.
    Known(i64),
    /// A size or offset from `layout.rs`, on which the tables of refused functions depend.
    Computed(i64),
}

pub struct Facts<'a> {
    declarations: &'a Declarations,
    tags: &'a Tags,
    list: Vec<Fact>,
}

impl<'a> Facts<'a> {
    /// `shares_newer_signature` names the functions whose `const` may be that of a later release.
    pub fn collect(
        declarations: &'a Declarations,
        tags: &'a Tags,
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

    fn add(&mut self, label: String, in_c: String, claim: Claim) {
        self.list.push(Fact { label, in_c, claim });
    }

    /// The C type `actual` is one of `expected`, of which the bindings declare the first.
    fn add_type_match(&mut self, label: &str, actual: &str, expected: &[Type]) {
        let spell = |ty, tags| c_type(ty, self.declarations, tags);
        let matches = expected
            .iter()
            .map(|ty| format!("SAME_TYPE({actual}, {})", spell(ty, self.tags)));
        let any = matches.collect::<Vec<_>>().join(" || ");
        let checksum = crc32fast::hash(spell(&expected[0], &Tags::new()).as_bytes());
        self.add(
            format!("type of {label}"),
            format!("({any}) ? {checksum} : 0"),
            Claim::Known(checksum.into()),
        );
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
            if constant.type_name.starts_with('&') {
                // Only the length: the strings are empty or name the commit of the headers.
                self.add(
                    format!("length of {name}"),
                    format!("sizeof {name}"),
                    Claim::Constant(format!("{name}.len()")),
                );
                continue;
            }
            let (in_c, in_rust) = if declarations.enums.contains_key(&constant.type_name) {
                // MSVC's enumerators are signed; the bits are what a call passes.
                (
                    format!("(unsigned){name}"),
                    format!("transmute::<_, u32>({name})"),
                )
            } else if constant.type_name.starts_with('f') {
                // Only integers can be measured, so this keeps 16 bits of the fraction.
                (format!("{name} * 65536.0"), format!("{name} * 65536.0"))
            } else if constant.integer.is_none() {
                (name.clone(), format!("transmute::<_, isize>({name})"))
            } else {
                (name.clone(), name.clone())
            };
            self.add(format!("value of {name}"), in_c, Claim::Constant(in_rust));
        }
    }

    fn add_types(&mut self) -> Result<()> {
        let declarations = self.declarations;
        for name in declarations.enums.keys() {
            self.add_size(name, &c_name(name, declarations, self.tags), name);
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
                    Claim::Known(1),
                );
            } else if !declarations.constants.contains_key(real) {
                self.add_type_match(name, name, &[Type::Named(target.clone())]);
            }
        }
        for (name, record) in &declarations.records {
            if !record.is_opaque() && !name.contains(ANONYMOUS_MEMBER) {
                self.add_record(name, &c_name(name, declarations, self.tags), name)?;
            }
        }
        Ok(())
    }

    fn add_size(&mut self, label: &str, c_type: &str, rust_type: &str) {
        self.add(
            format!("size of {label}"),
            format!("sizeof({c_type})"),
            Claim::Constant(format!("size_of::<{rust_type}>()")),
        );
        self.add(
            format!("alignment of {label}"),
            format!("__alignof__({c_type})"),
            Claim::Constant(format!("align_of::<{rust_type}>()")),
        );
    }

    fn add_record(&mut self, label: &str, c_type: &str, rust_type: &str) -> Result<()> {
        let record = &self.declarations.records[rust_type];
        self.add_size(label, c_type, rust_type);
        self.add_fields(label, c_type, rust_type, "", record)?;
        for field in &record.bit_fields {
            self.add(
                format!("bits of {label}.{field}"),
                format!("({{ union {{ unsigned long long bits; {c_type} record; }} u = {{0}}; u.record.{field} = 1; u.bits; }})"),
                Claim::Call(format!("{{ let mut record = {rust_type}::default(); record.set_{field}(1); bits(&record) }}")),
            );
        }

        let (layout, fields) = self.declarations.lay_out(record)?;
        self.add(
            format!("size of {label}"),
            format!("sizeof({c_type})"),
            Claim::Computed(layout.size.try_into()?),
        );
        for field in fields.iter().filter(|field| !is_bindgen_filler(field.name)) {
            let name = c_field(field.name);
            let offset = format!("__builtin_offsetof({c_type}, {name})");
            self.add(
                format!("offset of {label}.{name}"),
                offset,
                Claim::Computed(field.offset.try_into()?),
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
            } else if !is_bindgen_filler(field) {
                let name = c_field(field);
                let label = format!("{label}.{name}");
                self.add(
                    format!("offset of {label}"),
                    format!("__builtin_offsetof({c_type}, {name})"),
                    Claim::Constant(format!("offset_of!({rust_type}, {path}{field})")),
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

    /// If it may have gained `const`, the headers may lack that on any of its pointer parameters.
    fn add_function(&mut self, name: &str, signature: &Signature, may_have_gained_const: bool) {
        let mut forms = vec![signature.clone()];
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let Type::Pointer { to, to_const } = parameter else {
                continue;
            };
            if *to_const && may_have_gained_const {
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
}

/// The storage and padding that bindgen adds for bit fields.
fn is_bindgen_filler(field: &str) -> bool {
    ["_bitfield", "_bindgen", "__bindgen"]
        .iter()
        .any(|start| field.starts_with(start))
}
