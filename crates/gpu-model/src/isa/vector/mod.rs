//! Vector arithmetic: a result for each active lane.
//!
//! A family's table gives an operation on one lane's values. `elementwise` joins it with the
//! operands and modifiers, so SDWA, DPP, `op_sel` and `clamp` are written once for all of them.

// Only a closure can be marked so that it is inlined into its loop.
#![allow(clippy::redundant_closure)]

mod bits;
mod compare;
mod convert;
mod cross_lane;
mod destination;
mod division;
mod dot;
mod dpp;
mod elementwise;
mod field;
mod float;
mod format;
mod indexing;
mod integer;
mod matrix;
mod operation;
mod packed;
mod small_floats;
mod source;
mod step;
mod tables;
mod transcendental;
mod uniform;

pub use compare::relation;
pub use elementwise::dual_issue;
pub use format::Format;
pub use indexing::add_index;

use super::action::Action;
use super::syntax::Statement;

pub fn action(statement: &Statement) -> Option<Action> {
    let families = [
        uniform::action,
        cross_lane::action,
        indexing::action,
        matrix::action,
        packed::action,
        elementwise::action,
    ];
    families.iter().find_map(|family| family(statement))
}
