//! The checked expressions: a table for each family of instructions.

mod conversions;
mod floats;
mod integers;
mod lanes;
mod maths;
mod memory;
mod packed;

use crate::expression::Check;

/// The families that a device of `architecture` has, by name.
pub fn all(architecture: &str) -> Vec<(&'static str, Vec<Check>)> {
    let mut families = vec![
        ("integers", integers::arithmetic()),
        ("bits", integers::bits()),
        ("floats", floats::checks()),
        ("maths", maths::checks()),
        ("conversions", conversions::checks()),
        ("packed", packed::checks()),
        ("lanes", lanes::checks()),
        ("memory", memory::accesses()),
        ("atomics", memory::atomics()),
        ("calls", memory::stack_and_calls()),
    ];
    if architecture == "gfx908" {
        families.push(("dot_products", packed::dot_products()));
    }
    families
        .into_iter()
        .map(|(name, tables)| (name, tables.into_iter().flatten().collect()))
        .collect()
}

type Tables = Vec<Vec<Check>>;
