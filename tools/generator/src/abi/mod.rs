//! Whether a call that was compiled for one release means the same to another.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::Result;

use crate::end_markers::is_end_marker;
use crate::layout::Field;
use crate::types::{Declarations, Signature, Type};

/// What changed from the older release to the newer, or `None` if calls are interchangeable.
pub type Difference = Option<String>;

/// Constants and enums that functions take although their signatures do not show it: flag macros,
/// or an enum behind `void *`. Each comes with those functions.
pub type UntypedValues = [(&'static str, &'static [&'static str])];

pub struct Comparison<'a> {
    old: &'a Declarations,
    new: &'a Declarations,
    /// Records that tell the library their size, and so may gain fields at their end.
    self_sized: &'a [&'a str],
    compares_enumerators: bool,
    /// The records being compared, since a record may point to itself.
    open_records: RefCell<BTreeSet<String>>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Declarations, new: &'a Declarations) -> Self {
        Self {
            old,
            new,
            self_sized: &[],
            compares_enumerators: true,
            open_records: RefCell::default(),
        }
    }

    pub fn allowing_growth_of(self, self_sized: &'a [&'a str]) -> Self {
        Self { self_sized, ..self }
    }

    /// For a caller that itself compares the enumerators of an enum that has kept its name.
    pub fn ignoring_enumerators(self) -> Self {
        Self {
            compares_enumerators: false,
            ..self
        }
    }

    pub fn signatures(&self, old: &Signature, new: &Signature) -> Result<Difference> {
        if old.parameters.len() != new.parameters.len() {
            return Ok(Some("the number of parameters changed".to_owned()));
        }
        for (number, (old, new)) in (1..).zip(old.parameters.iter().zip(&new.parameters)) {
            if let Some(difference) = self.types(old, new, &format!("parameter {number}"))? {
                return Ok(Some(difference));
            }
        }
        self.types(&old.result, &new.result, "the result")
    }

    /// Compares those of `values` that `function` takes.
    pub fn untyped_values(&self, function: &str, values: &UntypedValues) -> Difference {
        values
            .iter()
            .filter(|(_, functions)| functions.contains(&function))
            .find_map(|(name, _)| self.values(name))
    }

    /// Compares what `name` stands for in both releases: a constant's value, or an enum's values.
    pub fn values(&self, name: &str) -> Difference {
        if self.old.enums.contains_key(name) {
            return self.enums(name, name);
        }
        let (old, new) = (self.old.value(name)?, self.new.value(name)?);
        (old != new).then(|| format!("{name} went from {old} to {new}"))
    }

    fn types(&self, old: &Type, new: &Type, place: &str) -> Result<Difference> {
        let other_type = Some(format!("{place} has another type"));
        match (self.old.resolve(old), self.new.resolve(new)) {
            (Type::Pointer { to: old, .. }, Type::Pointer { to: new, .. }) => {
                if self.old.is_opaque(&old) || self.new.is_opaque(&new) {
                    return Ok(None);
                }
                self.types(&old, &new, place)
            }
            (Type::Array(old, old_length), Type::Array(new, length)) if old_length == length => {
                self.types(&old, &new, place)
            }
            (Type::Callback(old), Type::Callback(new)) => {
                let difference = self.signatures(&old, &new)?;
                Ok(difference.map(|difference| format!("in its callback, {difference}")))
            }
            (Type::Named(old), Type::Named(new)) => {
                match (self.old.records.get(&old), self.new.records.get(&new)) {
                    (Some(_), Some(_)) => self.records(&old, &new),
                    (None, None) if self.same_scalar(&old, &new)? => Ok(self.enums(&old, &new)),
                    _ => Ok(other_type),
                }
            }
            _ => Ok(other_type),
        }
    }

    /// There is no difference unless both names are those of enums.
    fn enums(&self, old_name: &str, new_name: &str) -> Difference {
        let (old, new) = (self.old.enums.get(old_name)?, self.new.enums.get(new_name)?);
        let is_kept = |name: &String| new.iter().any(|other| other == self.new.real_name(name));
        if !old.iter().any(is_kept) {
            return Some(format!("{old_name} became {new_name}"));
        }
        if old_name == new_name && !self.compares_enumerators {
            return None;
        }
        let mut enumerators = old.iter().chain(new).filter(|name| !is_end_marker(name));
        enumerators.find_map(|name| self.values(name))
    }

    /// Sign makes no difference to a call, and an enum is passed as an integer.
    fn same_scalar(&self, old: &str, new: &str) -> Result<bool> {
        let is_integer = |name: &str| !["c_void", "f32", "f64", "bool"].contains(&name);
        let named = |name: &str| Type::Named(name.to_owned());
        Ok(old == new
            || is_integer(old)
                && is_integer(new)
                && self.old.layout(&named(old))? == self.new.layout(&named(new))?)
    }
}

/// Whether a struct or union has the same layout and fields.
impl Comparison<'_> {
    fn records(&self, old_name: &str, new_name: &str) -> Result<Difference> {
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

#[cfg(test)]
mod tests;
