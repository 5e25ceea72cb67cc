//! Whether a call that was compiled for one release means the same to another.

mod enums;
mod records;

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::Result;

use crate::types::{Declarations, Signature, Type};

pub use enums::is_end_marker;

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

#[cfg(test)]
mod tests;
