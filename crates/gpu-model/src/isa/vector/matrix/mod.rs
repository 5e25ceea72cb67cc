//! The matrix multiply-adds: MFMA on Instinct and WMMA on Radeon. They ignore the `exec` mask.
//!
//! Each of the two describes where its matrices lie in the registers, and `product` does the rest.

mod input;
mod mfma;
mod product;
mod wmma;

use crate::isa::action::Action;
use crate::isa::syntax::Statement;

pub fn action(statement: &Statement) -> Option<Action> {
    match statement.mnemonic.strip_prefix("v_")?.split_once('_')? {
        ("mfma", name) => mfma::action(name, false, statement),
        ("smfmac", name) => mfma::action(name, true, statement),
        ("wmma", name) => wmma::action(name, false, statement),
        ("swmmac", name) => wmma::action(name, true, statement),
        _ => None,
    }
}
