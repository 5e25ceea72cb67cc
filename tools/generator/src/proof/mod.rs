//! Checks bindings against what C compilers make of the real headers.
//!
//! Each claim of the bindings is a `Fact`. The compilers measure the facts when bindings
//! are generated, and their values are committed as a `Record`. Rust's values are then compared
//! with that record, which needs no headers.

pub(crate) mod compilers;
pub(crate) mod facts;
pub(crate) mod record;
pub(crate) mod rust;
pub(crate) mod spelling;

use std::collections::{BTreeMap, BTreeSet};

/// The value of each fact, by its label.
pub(crate) type Measurements = BTreeMap<String, i64>;

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    Linux,
    /// MinGW and MSVC, for which Rust lays out C types alike.
    Windows,
}

/// The labels that have different values in the two, or that one of them lacks.
pub(crate) fn differences(one: &Measurements, other: &Measurements) -> Vec<String> {
    let labels: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    let differs = |label: &&String| one.get(*label) != other.get(*label);
    labels.into_iter().filter(differs).cloned().collect()
}
