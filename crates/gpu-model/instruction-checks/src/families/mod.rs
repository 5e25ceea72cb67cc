//! The checked expressions: a table for each family of instructions.

mod conversions;
mod floats;
mod integers;
mod lanes;
mod maths;
mod memory;
mod packed;

use crate::expression::Check;
use crate::target::Target;

/// The families that the target has, by name.
pub fn all(target: &Target) -> Vec<(&'static str, Vec<Check>)> {
    let families = [
        ("integers", integers::arithmetic()),
        ("bits", integers::bits()),
        ("floats", floats::checks()),
        ("scalar_floats", floats::on_the_scalar_unit(target)),
        ("maths", maths::checks()),
        ("conversions", conversions::checks()),
        ("float8", conversions::float8(target)),
        ("packed", packed::checks()),
        ("dot_products", packed::dot_products(target)),
        ("lanes", lanes::checks(target)),
        ("memory", memory::accesses()),
        ("atomics", memory::atomics()),
        ("float_atomics", memory::float_atomics(target)),
        ("calls", memory::stack_and_calls()),
    ];
    let families = families
        .into_iter()
        .filter(|(_, tables)| !tables.is_empty());
    families
        .map(|(name, tables)| (name, tables.into_iter().flatten().collect()))
        .collect()
}

type Tables = Vec<Vec<Check>>;

/// The tables whose condition holds.
fn those<const N: usize>(tables: [(bool, Vec<Check>); N]) -> Tables {
    tables
        .into_iter()
        .filter_map(|(holds, table)| holds.then_some(table))
        .collect()
}
