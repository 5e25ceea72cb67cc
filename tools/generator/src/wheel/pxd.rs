//! Reads the `cy*.pxd` files of AMD's Python wheels, which declare the C API of releases whose
//! headers no registry has.
//!
//! The format keeps names and types. It drops the values of constants and the widths of bit fields,
//! leaves a struct's anonymous unions out of it, and resolves most typedefs.

use anyhow::{bail, Context, Result};

use super::declarator::declaration;
use crate::types::{Constant, Declarations, Record, Type};

/// The block that an indented line belongs to.
enum Block {
    Enum(Option<String>),
    Record(String),
}

/// What `text` declares, with bindgen's names for the scalar types. No constant has a value.
pub fn parse(text: &str) -> Result<Declarations> {
    let mut declarations = Declarations::default();
    let mut open: Option<(usize, Block)> = None;
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.split('#').next().unwrap_or(line).trim_end();
        let statement = code.trim_start();
        let indent = code.len() - statement.len();
        if statement.is_empty() || statement == "pass" {
            continue;
        }
        let added = match &open {
            Some((outer, block)) if indent > *outer => {
                add_member(&mut declarations, block, statement)
            }
            _ => add_statement(&mut declarations, statement)
                .map(|block| open = block.map(|block| (indent, block))),
        };
        added.with_context(|| format!("line {number} of the .pxd file: {statement}"))?;
    }
    Ok(declarations)
}

/// Returns the block that `statement` opens, if any.
fn add_statement(declarations: &mut Declarations, statement: &str) -> Result<Option<Block>> {
    let words: Vec<&str> = statement.trim_end_matches(':').split(' ').collect();
    match words[..] {
        ["from", _, "cimport", target, "as", name] => {
            declarations.renames.insert(name.into(), target.into());
        }
        ["from", ..] | ["cimport", ..] | ["cdef", "extern", ..] | ["ctypedef", "bint", _] => {}
        ["cdef" | "ctypedef", "enum"] => return Ok(Some(Block::Enum(None))),
        ["cdef" | "ctypedef", "enum", name, ..] => {
            declarations.enums.entry(name.into()).or_default();
            return Ok(Some(Block::Enum(Some(name.into()))));
        }
        ["cdef" | "ctypedef", keyword @ ("struct" | "union"), name, ..] => {
            let record = Record {
                is_union: keyword == "union",
                least_align: 1,
                fields: Vec::new(),
                bit_fields: Vec::new(),
            };
            declarations.records.insert(name.into(), record);
            return Ok(Some(Block::Record(name.into())));
        }
        ["ctypedef", ref rest @ ..] => {
            let (name, target) = declaration(&rest.join(" "))?;
            declarations.aliases.insert(name, target);
        }
        ["cdef", ref rest @ ..] => add_function_or_macro(declarations, &rest.join(" "))?,
        _ => bail!("this is not a declaration"),
    }
    Ok(None)
}

fn add_function_or_macro(declarations: &mut Declarations, source: &str) -> Result<()> {
    // Cython's own clauses, such as `noexcept nogil`, follow the parameters.
    let end = source.rfind(')').map_or(source.len(), |index| index + 1);
    match declaration(&source[..end])? {
        (name, _) if name.ends_with("_has_symbol") => {}
        (name, Type::Callback(signature)) => {
            declarations.functions.insert(name, *signature);
        }
        (name, Type::Named(type_name)) => add_constant(declarations, &name, &type_name),
        (name, _) => add_constant(declarations, &name, "*const c_char"),
    }
    Ok(())
}

fn add_member(declarations: &mut Declarations, block: &Block, statement: &str) -> Result<()> {
    match block {
        Block::Enum(owner) => {
            add_constant(
                declarations,
                statement,
                owner.as_deref().unwrap_or("c_uint"),
            );
            if let Some(owner) = owner {
                let enumerators = declarations.enums.entry(owner.clone()).or_default();
                enumerators.push(statement.to_owned());
            }
        }
        Block::Record(name) => {
            let record = declarations.records.get_mut(name);
            let record = record.context("the field belongs to no record")?;
            record.fields.push(declaration(statement)?);
        }
    }
    Ok(())
}

fn add_constant(declarations: &mut Declarations, name: &str, type_name: &str) {
    let constant = Constant {
        type_name: type_name.to_owned(),
        integer: None,
    };
    declarations.constants.insert(name.to_owned(), constant);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::api_of;

    const SAMPLE: &str = r#"
from libc.stdint cimport *
from other cimport Old as New
ctypedef bint _Bool # a remark
cdef extern from "a.h":
    cdef int FLAG

    cdef enum Kind:
        First
        Second
    cdef enum:
        Loose
    cdef struct Opaque:
        pass
    ctypedef Opaque * Handle
    ctypedef unsigned long long[64] Vector
    ctypedef void (*Callback) (Handle,void *)
cdef union Value "Value2":
    unsigned char bytes[8]
    const Kind * kind

# A remark (with parentheses)
cdef Kind run(const char *const * names,unsigned int (**rows)[32],float *const[] all,size_t n) except? First nogil
cdef const char * name() noexcept nogil
cdef bint __a_has_symbol(const char* name) noexcept nogil
"#;

    const IN_RUST: &str = r#"
pub type Handle = *mut Opaque;
pub type Vector = [c_ulonglong; 64];
pub type Callback = Option<unsafe extern "C" fn(a: Handle, b: *mut c_void)>;
pub union Value { bytes: [c_uchar; 8], kind: *const Kind }
extern "C" {
    fn run(names: *const *const c_char, rows: *mut *mut [c_uint; 32], all: *const *mut f32, n: usize) -> Kind;
    fn name() -> *const c_char;
}
"#;

    #[test]
    fn declarations_come_out_as_bindgen_writes_them() {
        let read = parse(SAMPLE).unwrap();
        let expected = Declarations::parse(&api_of(IN_RUST)).unwrap();
        assert_eq!(read.functions, expected.functions);
        assert_eq!(read.aliases, expected.aliases);
        assert_eq!(
            read.records["Value"].fields,
            expected.records["Value"].fields
        );
        assert!(read.records["Value"].is_union && read.records["Opaque"].is_opaque());
        assert_eq!(read.enums["Kind"], ["First", "Second"]);
        assert_eq!(read.real_name("New"), "Old");
        assert!(read
            .constants
            .keys()
            .eq(["FLAG", "First", "Loose", "Second"]));
    }

    #[test]
    fn an_error_names_its_line() {
        let error = parse("cdef int a\ncdef int f(int\n").unwrap_err();
        assert!(error.to_string().starts_with("line 2 "), "{error}");
    }

    #[test]
    fn no_truncation_or_lost_byte_makes_it_panic() {
        let refused = (0..SAMPLE.len()).filter(|&index| {
            let (start, rest) = SAMPLE.split_at(index);
            parse(start).is_err() | parse(&format!("{start}{}", &rest[1..])).is_err()
        });
        assert!(refused.count() > 100);
    }
}
