//! Sizes and offsets on 64-bit Linux, worked out from the declarations alone.
//!
//! Old headers disappear from registries, so releases are compared without a compiler.

use anyhow::{bail, Result};

use super::types::{Declarations, Record, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

/// A field as C sees it: the fields of an anonymous member belong to the record around it.
#[derive(Debug)]
pub struct Field<'a> {
    pub name: &'a str,
    pub ty: &'a Type,
    pub offset: u64,
    pub size: u64,
    pub in_union: bool,
}

pub const ANONYMOUS_FIELD: &str = "__bindgen_anon_";

impl Declarations {
    pub fn layout(&self, ty: &Type) -> Result<Layout> {
        let size = match self.resolve(ty) {
            Type::Pointer { .. } | Type::Callback(_) => 8,
            Type::Array(element, length) => {
                let Layout { size, align } = self.layout(&element)?;
                let size = size * length;
                return Ok(Layout { size, align });
            }
            Type::Named(name) if self.enums.contains_key(&name) => 4,
            Type::Named(name) => match self.records.get(&name) {
                Some(record) => return Ok(self.lay_out(record)?.0),
                None => scalar_size(&name)?,
            },
        };
        Ok(Layout { size, align: size })
    }

    pub fn lay_out<'a>(&'a self, record: &'a Record) -> Result<(Layout, Vec<Field<'a>>)> {
        let (mut end, mut align, mut fields) = (0u64, record.least_align, Vec::new());
        for (name, ty) in &record.fields {
            let layout = self.layout(ty)?;
            let offset = if record.is_union {
                0
            } else {
                end.next_multiple_of(layout.align)
            };
            end = end.max(offset + layout.size);
            align = align.max(layout.align);
            match ty {
                Type::Named(member) if name.starts_with(ANONYMOUS_FIELD) => {
                    let (_, inner) = self.lay_out(&self.records[member])?;
                    fields.extend(inner.into_iter().map(|field| Field {
                        offset: offset + field.offset,
                        in_union: record.is_union || field.in_union,
                        ..field
                    }));
                }
                _ => fields.push(Field {
                    name,
                    ty,
                    offset,
                    size: layout.size,
                    in_union: record.is_union,
                }),
            }
        }
        let size = end.next_multiple_of(align);
        Ok((Layout { size, align }, fields))
    }
}

fn scalar_size(name: &str) -> Result<u64> {
    Ok(match name {
        "bool" | "c_char" | "c_schar" | "c_uchar" | "i8" | "u8" => 1,
        "c_short" | "c_ushort" | "i16" | "u16" => 2,
        "c_int" | "c_uint" | "i32" | "u32" | "f32" => 4,
        "c_longlong" | "c_ulonglong" | "i64" | "u64" | "isize" | "usize" | "f64" => 8,
        // `long` is left out on purpose: its size differs between Linux and Windows, and HIP uses none.
        _ => bail!("the size of {name} is not known"),
    })
}
