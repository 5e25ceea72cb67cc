//! Finds the operation that a mnemonic names, in the tables of all families.

use super::format::Format;
use super::operation::Operation;
use super::{bits, compare, convert, division, dot, float, integer};
use crate::isa::syntax::Statement;

/// The 16-bit operations of GFX9 that have `op_sel`, and those that accumulate.
const KEEPING_OTHER_HALF: [&str; 9] = [
    "mad",
    "mac",
    "madak",
    "madmk",
    "fma",
    "div_fixup",
    "min3",
    "max3",
    "med3",
];

/// `mnemonic` lacks its prefix, such as `v_` or `v_pk_`.
pub fn operation(mnemonic: &str, statement: &Statement) -> Option<Operation> {
    let operation = (bits::operation(mnemonic))
        .or_else(|| integer::irregular(mnemonic))
        .or_else(|| convert::operation(mnemonic, statement.architecture))
        .or_else(|| dot::operation(mnemonic, statement))
        .or_else(|| by_format(mnemonic))?;
    Some(match operation.result {
        Some(format) if operation.is_exact && statement.flag("clamp") => {
            operation.saturated(format)
        }
        _ => operation,
    })
}

/// The operations whose mnemonics are a name and the format of all their operands.
fn by_format(mnemonic: &str) -> Option<Operation> {
    let (name, suffix) = mnemonic.rsplit_once('_')?;
    let format = Format::parse(suffix)?;
    // These are the encodings of GFX8, which clear the other half.
    let legacy = name
        .strip_suffix("_legacy")
        .filter(|_| format.width() == 16);
    let by_name = [
        compare::operation,
        integer::operation,
        float::operation,
        division::operation,
    ];
    let operation = by_name
        .iter()
        .find_map(|table| table(legacy.unwrap_or(name), format))?;
    Some(Operation {
        keeps_other_half: KEEPING_OTHER_HALF.contains(&name)
            || matches!(mnemonic, "add_i16" | "sub_i16"),
        ..operation
    })
}
