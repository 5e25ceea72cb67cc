//! Whether a call that was compiled for one release means the same to another.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::Result;

use super::layout::Field;
use super::types::{Declarations, Record, Signature, Type};

/// What changed from the older release to the newer, or `None` if calls are interchangeable.
pub type Difference = Option<String>;

/// Endings of the enumerators that only count or bound the others.
const END_MARKERS: [&str; 11] = [
    "_END",
    "NumResults",
    "NumOps",
    "NumTypes",
    "TypeCount",
    "NumOptions",
    "InputTypes",
    "_NUM_OPTIONS",
    "_INPUT_TYPES",
    "hipErrorTbd",
    "hipLimitRange",
];

pub struct Comparison<'a> {
    old: &'a Declarations,
    new: &'a Declarations,
    /// Records that tell the library their size, and so may gain fields at their end.
    self_sized: &'a [&'a str],
    minds_reused_values: bool,
    /// The records being compared, since a record may point to itself.
    open_records: RefCell<BTreeSet<String>>,
}

macro_rules! return_if_different {
    ($difference:expr) => {
        if let Some(difference) = $difference {
            return Ok(Some(difference));
        }
    };
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Declarations, new: &'a Declarations) -> Self {
        let open_records = RefCell::default();
        Self {
            old,
            new,
            self_sized: &[],
            minds_reused_values: false,
            open_records,
        }
    }

    pub fn allowing_growth_of(self, self_sized: &'a [&'a str]) -> Self {
        Self { self_sized, ..self }
    }

    /// Takes a value whose enumerator has another name for one that has another meaning.
    pub fn minding_reused_values(self) -> Self {
        Self {
            minds_reused_values: true,
            ..self
        }
    }

    pub fn signatures(&self, old: &Signature, new: &Signature) -> Result<Difference> {
        if old.parameters.len() != new.parameters.len() {
            return Ok(Some("the number of parameters changed".to_owned()));
        }
        for (number, (old, new)) in (1..).zip(old.parameters.iter().zip(&new.parameters)) {
            return_if_different!(self.types(old, new, &format!("parameter {number}"))?);
        }
        self.types(&old.result, &new.result, "the result")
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
            (Type::Named(old_name), Type::Named(name)) => {
                match (self.old.records.get(&old_name), self.new.records.get(&name)) {
                    (Some(old), Some(new)) => self.records_once(old, new, &old_name, &name),
                    (None, None) if self.same_scalar(&old_name, &name)? => {
                        Ok(self.enums(&old_name, &name))
                    }
                    _ => Ok(other_type),
                }
            }
            _ => Ok(other_type),
        }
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

    fn enums(&self, old_name: &str, name: &str) -> Difference {
        let (old, new) = (self.old.enums.get(old_name)?, self.new.enums.get(name)?);
        let is_kept = |enumerator: &String| {
            new.iter()
                .any(|other| other == self.new.real_name(enumerator))
        };
        if !old.iter().any(is_kept) {
            return Some(format!("{old_name} became {name}"));
        }
        let markers = [end_markers(self.old, old), end_markers(self.new, new)].concat();
        let mut enumerators = old.iter().chain(new).filter(|name| !markers.contains(name));
        let changed = enumerators.find_map(|name| self.values(name));

        let only_in = |names: &'a [String], other: &'a Declarations| {
            let is_own = |name: &&String| {
                !markers.contains(name) && !other.constants.contains_key(other.real_name(name))
            };
            names.iter().filter(is_own).collect::<Vec<_>>()
        };
        let added = only_in(new, self.old);
        let reused = only_in(old, self.new).into_iter().find_map(|removed| {
            let value = self.old.value(removed)?;
            // A second name that was dropped leaves the value's meaning as it was.
            let is_kept = old.iter().any(|name| self.new.value(name) == Some(value));
            let added = added
                .iter()
                .find(|name| !is_kept && self.new.value(name) == Some(value))?;
            // `miopenFloat8` became `miopenFloat8_fnuz` when a second such format appeared.
            let is_more_precise = added.starts_with(removed.as_str());
            (!is_more_precise).then(|| format!("{value} went from {removed} to {added}"))
        });
        changed.or(reused.filter(|_| self.minds_reused_values))
    }

    fn records_once(
        &self,
        old: &Record,
        new: &Record,
        old_name: &str,
        name: &str,
    ) -> Result<Difference> {
        if !self.open_records.borrow_mut().insert(name.to_owned()) {
            return Ok(None);
        }
        let difference = self.records(old, new, old_name, name);
        self.open_records.borrow_mut().remove(name);
        difference
    }

    fn records(
        &self,
        old: &Record,
        new: &Record,
        old_name: &str,
        name: &str,
    ) -> Result<Difference> {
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
            .all(|(a, b)| a == b);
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
                Some(other) => return_if_different!(self.types(field.ty, other.ty, &place)?),
                None if field.in_union || lies_in_reserved(field, &new_fields) => {}
                None => return Ok(Some(format!("{place} was removed"))),
            }
        }
        // A caller leaves padding undefined, so a field put there is safe only if no caller makes one.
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

fn end_markers<'a>(declarations: &Declarations, enumerators: &'a [String]) -> Vec<&'a String> {
    let highest = enumerators
        .iter()
        .map(|name| declarations.value(name))
        .max();
    let is_marker = |name: &&String| {
        // hipExtLimitScratchMax is an ordinary enumerator.
        let bounds_the_others = Some(declarations.value(name)) == highest;
        END_MARKERS.iter().any(|end| name.ends_with(end))
            || bounds_the_others && name.to_lowercase().ends_with("max")
    };
    enumerators.iter().filter(is_marker).collect()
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
mod tests {
    use super::*;
    use crate::hip::api_of;

    /// Compares `fn f(p: *mut T)` under two definitions of `T`.
    fn difference(old: &str, new: &str) -> Difference {
        let [old, new] = [old, new].map(|source| {
            let source = format!("{source} extern \"C\" {{ fn f(p: *mut T); }}");
            Declarations::parse(&api_of(&source)).unwrap()
        });
        let comparison = Comparison::new(&old, &new);
        comparison
            .signatures(&old.functions["f"], &new.functions["f"])
            .unwrap()
    }

    #[test]
    fn safe_changes_are_no_difference() {
        for (old, new) in [
            ("type T = c_int;", "type T = c_uint;"),
            ("struct T { a: u32 }", "struct T { renamed: u32 }"),
            ("struct T { a: u64 }", "struct T { _unused: [u8; 0] }"),
            ("struct T { next: *mut T }", "struct T { next: *const T }"),
            ("union T { a: u64 }", "union T { a: u64, b: f32 }"),
            (
                "struct T { a: u32, b: u8 }",
                "struct T { a: u32, b: u8, c: u8 } extern \"C\" { fn make(t: *mut *mut T); }",
            ),
            (
                "struct T { a: u64, reserved: [u8; 16] }",
                "struct T { a: u64, b: u64, reserved: [u8; 8] }",
            ),
            (
                "type T = c_uint; const a: T = 0; const aMax: T = 1;",
                "type T = c_uint; const a: T = 0; const b: T = 1; const aMax: T = 2;",
            ),
        ] {
            assert_eq!(difference(old, new), None, "{old} to {new}");
        }
    }

    #[test]
    fn unsafe_changes_are_named() {
        for (old, new, expected) in [
            (
                "type T = u32;",
                "type T = f32;",
                "parameter 1 has another type",
            ),
            (
                "type T = *mut u64;",
                "type T = u64;",
                "parameter 1 has another type",
            ),
            (
                "struct T { a: u32 }",
                "struct T { a: u64 }",
                "T went from 4 to 8 bytes",
            ),
            (
                "struct T { a: u8, b: u8 }",
                "struct T { b: u8, a: u8 }",
                "T.a moved",
            ),
            (
                "struct T { a: u32, b: u8 }",
                "struct T { a: u32, b: u8, c: u8 }",
                "T.c was added",
            ),
            (
                "union T { a: u32 }",
                "union T { a: f32 }",
                "T.a has another type",
            ),
            (
                "struct T { e: *mut E } type E = c_uint; const a: E = 0;",
                "struct T { e: *mut E } type E = c_uint; const a: E = 1;",
                "a went from 0 to 1",
            ),
            (
                "type T = c_uint; const aMax: T = 0; const b: T = 5;",
                "type T = c_uint; const aMax: T = 1; const b: T = 5;",
                "aMax went from 0 to 1",
            ),
            (
                "type T = c_uint; const old: T = 0;",
                "type T = c_uint; const new: T = 1; use self::new as old;",
                "old went from 0 to 1",
            ),
            (
                "type T = Option<unsafe extern \"C\" fn(a: u8)>;",
                "type T = Option<unsafe extern \"C\" fn()>;",
                "in its callback, the number of parameters changed",
            ),
        ] {
            assert_eq!(difference(old, new).as_deref(), Some(expected));
        }
    }
}
