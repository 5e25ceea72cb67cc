//! Whether a struct or union has the same layout and fields in two releases.

use anyhow::Result;

use super::{Comparison, Difference};
use crate::layout::Field;
use crate::types::{Declarations, Type};

impl Comparison<'_> {
    pub(super) fn records(&self, old_name: &str, new_name: &str) -> Result<Difference> {
        if !self.open_records.borrow_mut().insert(new_name.to_owned()) {
            return Ok(None);
        }
        let difference = self.layouts_and_fields(old_name, new_name);
        self.open_records.borrow_mut().remove(new_name);
        difference
    }

    fn layouts_and_fields(&self, old_name: &str, name: &str) -> Result<Difference> {
        let (old, new) = (&self.old.records[old_name], &self.new.records[name]);
        let (old_layout, old_fields) = self.old.lay_out(old)?;
        let (new_layout, new_fields) = self.new.lay_out(new)?;
        let [old_name, name] = [old_name, name].map(c_name);
        let may_grow = [old_name, name]
            .iter()
            .any(|name| self.self_sized.contains(name));
        if old_layout.size != new_layout.size && !(may_grow && old_layout.size < new_layout.size) {
            let (old_size, size) = (old_layout.size, new_layout.size);
            return Ok(Some(if old_name == name {
                format!("{name} went from {old_size} to {size} bytes")
            } else {
                format!("{old_name} ({old_size} bytes) became {name} ({size} bytes)")
            }));
        }
        let bits_agree = old
            .bit_fields
            .iter()
            .zip(&new.bit_fields)
            .all(|(old, new)| old == new);
        if old_layout.align != new_layout.align || !bits_agree {
            return Ok(Some(format!("{name} is laid out differently")));
        }

        let has_moved = |field: &&Field| {
            let other = counterpart(field, &new_fields);
            !is_reserved(field) && other.is_some_and(|other| other.offset != field.offset)
        };
        if let Some(field) = old_fields.iter().find(has_moved) {
            return Ok(Some(format!("{name}.{} moved", field.name)));
        }
        for field in old_fields.iter().filter(|field| !is_reserved(field)) {
            let place = format!("{name}.{}", field.name);
            match counterpart(field, &new_fields) {
                Some(other) => {
                    if let Some(difference) = self.types(field.ty, other.ty, &place)? {
                        return Ok(Some(difference));
                    }
                }
                None if field.in_union || lies_in_reserved(field, &new_fields) => {}
                None => return Ok(Some(format!("{place} was removed"))),
            }
        }
        // Callers leave padding uninitialised, so a field may go there only if the runtime alone
        // creates the record.
        let is_added = |field: &&Field| {
            counterpart(field, &old_fields).is_none()
                && !(is_reserved(field) || field.in_union || lies_in_reserved(field, &old_fields))
                && !(may_grow && field.offset >= old_layout.size)
                && !is_allocated_by_runtime(self.new, name)
        };
        let added = new_fields.iter().find(is_added);
        Ok(added.map(|field| format!("{name}.{} was added", field.name)))
    }
}

/// Whether some function hands out pointers to `record`, as `hipMallocArray` does.
fn is_allocated_by_runtime(declarations: &Declarations, record: &str) -> bool {
    let pointee = |ty: Type| match ty {
        Type::Pointer { to, .. } => Some(declarations.resolve(&to)),
        _ => None,
    };
    let functions = declarations.functions.values();
    functions
        .flat_map(|function| &function.parameters)
        .filter_map(|parameter| pointee(declarations.resolve(parameter)).and_then(pointee))
        .any(|ty| ty == Type::Named(record.to_owned()))
}

/// The field of the same name, or the one that took its place under another name.
fn counterpart<'a>(field: &Field, others: &'a [Field<'a>]) -> Option<&'a Field<'a>> {
    let took_its_place = |other: &&Field| {
        other.offset == field.offset && !is_reserved(other) && !field.in_union && !other.in_union
    };
    let same_name = others.iter().find(|other| other.name == field.name);
    same_name.or_else(|| others.iter().find(took_its_place))
}

fn is_reserved(field: &Field) -> bool {
    let name = field.name.to_lowercase();
    name.contains("reserved") || name.trim_start_matches('_').starts_with("pad")
}

fn lies_in_reserved(field: &Field, others: &[Field]) -> bool {
    let covers = |other: &Field| {
        other.offset <= field.offset && field.offset + field.size <= other.offset + other.size
    };
    others
        .iter()
        .any(|other| is_reserved(other) && covers(other))
}

/// An anonymous member has no name in C, so messages give that of the record around it.
fn c_name(name: &str) -> &str {
    let mut parts = name.split(crate::generate::api::ANONYMOUS_MEMBER);
    parts.next().unwrap_or(name)
}
