//! Loads, stores and atomics.
//!
//! Each family of instructions gives an `Address`. `places` resolves that to the host's memory,
//! once for all the lanes that share an allocation, and `transfer` and `atomic` do the rest.

mod address;
mod atomic;
mod buffer;
mod copy;
mod descriptor;
mod flat;
mod grid_barrier;
mod local;
mod places;
mod scalar;
mod transfer;
mod transposed;

pub use descriptor::scratch_descriptor;

use super::action::Action;
use super::syntax::Statement;
use super::window::Space;

pub fn action(statement: &Statement) -> Option<Action> {
    let (unit, name) = statement.mnemonic.split_once('_')?;
    let action = match unit {
        "global" => flat::action(Space::Global, name, statement),
        "flat" => flat::action(Space::Flat, name, statement),
        "scratch" => flat::action(Space::Private, name, statement),
        "buffer" => buffer::action(name, statement),
        "ds" if name.starts_with("gws_") => grid_barrier::action(name, statement),
        "ds" => local::action(name, statement),
        "s" => scalar::action(name, statement),
        _ => None,
    }?;
    // This accepts the hints for caches, which the model lacks.
    statement.is_coherent();
    Some(action)
}
