//! The bindings' names and types as C writes them.

use std::collections::BTreeMap;

use crate::types::{Declarations, Type};

/// For each C tag, the keyword that it needs: `struct`, `union` or `enum`. C++ needs none.
pub type Tags = BTreeMap<String, String>;

pub fn c_name(name: &str, declarations: &Declarations, tags: &Tags) -> String {
    let is_definition =
        declarations.records.contains_key(name) || declarations.enums.contains_key(name);
    match tags.get(name).filter(|_| is_definition) {
        Some(keyword) => format!("{keyword} {name}"),
        None => scalar_in_c(name).to_owned(),
    }
}

/// `__typeof__` lets types be put together left to right, with no declarator syntax.
pub fn c_type(ty: &Type, declarations: &Declarations, tags: &Tags) -> String {
    let spell = |ty: &Type| c_type(ty, declarations, tags);
    match ty {
        Type::Named(name) => c_name(name, declarations, tags),
        Type::Pointer { to, to_const } => {
            let qualifier = if *to_const { " const" } else { "" };
            format!("__typeof__({}){qualifier} *", spell(to))
        }
        Type::Array(element, length) => format!("__typeof__({})[{length}]", spell(element)),
        Type::Callback(signature) => {
            let mut parameters: Vec<_> = signature.parameters.iter().map(spell).collect();
            if parameters.is_empty() {
                parameters.push("void".to_owned());
            }
            format!(
                "__typeof__({}) (*)({})",
                spell(&signature.result),
                parameters.join(", ")
            )
        }
    }
}

/// bindgen puts an underscore behind a field that is named like a keyword of Rust.
pub fn c_field(name: &str) -> &str {
    let is_keyword = |word: &&str| syn::parse_str::<syn::Ident>(word).is_err();
    name.strip_suffix('_').filter(is_keyword).unwrap_or(name)
}

fn scalar_in_c(name: &str) -> &str {
    match name {
        "c_void" => "void",
        "c_char" => "char",
        "c_schar" => "signed char",
        "c_uchar" => "unsigned char",
        "c_short" => "short",
        "c_ushort" => "unsigned short",
        "c_int" => "int",
        "c_uint" => "unsigned",
        "c_long" => "long",
        "c_ulong" => "unsigned long",
        "c_longlong" => "long long",
        "c_ulonglong" => "unsigned long long",
        // C has the name only with a header, and C++ has no `_Bool`.
        "bool" => "BOOL_TYPE",
        "f32" => "float",
        "f64" => "double",
        "u8" => "uint8_t",
        "u16" => "uint16_t",
        "u32" => "uint32_t",
        "u64" => "uint64_t",
        "i8" => "int8_t",
        "i16" => "int16_t",
        "i32" => "int32_t",
        "i64" => "int64_t",
        "usize" => "size_t",
        _ => name,
    }
}
