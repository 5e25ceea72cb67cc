//! The `ds_` instructions, on a group's local data share.

use super::address::Address;
use super::atomic::Update;
use super::transfer::{Part, Size, Transfer};
use crate::isa::action::Action;
use crate::isa::operand::{Operand, Value};
use crate::isa::registers::M0;
use crate::isa::syntax::Statement;
use crate::isa::vector::Format;
use crate::isa::window::Space;

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let [first, second, third, fourth] = statement.at_most()?;
    let offset = statement.number("offset")?;
    let at = |per_lane| Address::Sum {
        space: Space::Local,
        per_lane,
        base: Operand::ZERO,
        offset,
    };
    let transfer = |size, data, address| Transfer::new(size, data, address, statement);
    let (verb, rest) = name.split_once('_')?;
    let is_paired = verb.contains('2') || rest.starts_with("2addr");
    match (verb.trim_end_matches("st64").trim_end_matches('2'), rest) {
        ("read" | "load", "addtid_b32") => transfer("b32", first, by_lane(statement)?)?.load(),
        ("write" | "store", "addtid_b32") => transfer("b32", first, by_lane(statement)?)?.store(),
        ("read" | "load", _) if is_paired => {
            let registers = [first.vector()?, first.vector()? + first.words() / 2];
            pair(name, registers, at(second), statement)?.load()
        }
        ("write" | "store", _) if is_paired => pair(
            name,
            [second.vector()?, third.vector()?],
            at(first),
            statement,
        )?
        .store(),
        ("read" | "load", size) => transfer(size, first, at(second))?.load(),
        ("write" | "store", size) => transfer(size, second, at(first))?.store(),
        _ => {
            let (name, suffix) = name.rsplit_once('_')?;
            let format = Format::parse(suffix)?;
            match name.strip_suffix("_rtn") {
                Some(name) => {
                    Update::new(name, format)?.action(at(second), [third, fourth], Some(first))
                }
                None => Update::new(name, format)?.action(at(first), [second, third], None),
            }
        }
    }
}

/// An access to two places. Their offsets count elements, or runs of 64 elements.
fn pair(
    name: &str,
    registers: [usize; 2],
    address: Address,
    statement: &Statement,
) -> Option<Transfer> {
    let size = Size::parse(name.rsplit_once('_')?.1)?;
    let is_far = name.contains("st64") || name.contains("stride64");
    let stride = size.bytes * if is_far { 64 } else { 1 };
    let offsets = [statement.number("offset0")?, statement.number("offset1")?];
    let part = |(first, offset)| Part {
        first,
        distance: offset as u32 * stride,
    };
    let parts = registers.into_iter().zip(offsets).map(part).collect();
    Some(Transfer::in_parts(size, parts, address, statement))
}

/// A word for each lane, from the address in `m0` on.
pub fn by_lane(statement: &Statement) -> Option<Address> {
    Some(Address::ByLane {
        space: Space::Local,
        base: Operand::new(Value::Scalar {
            first: M0,
            count: 1,
        }),
        mask: 0xffff,
        offset: statement.number("offset")?,
    })
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{is_modelled, lanes};

    #[test]
    fn local_memory() {
        let reverse = "v_lshlrev_b32 v1, 2, v0; ds_write_b32 v1, v0 offset:16;
            v_sub_u32 v1, 0, v1; ds_read_b32 v2, v1 offset:28";
        assert_eq!(lanes(reverse, "v2"), [3, 2, 1, 0]);
        let swap = "v_lshlrev_b32 v2, 2, v0; v_mov_b32 v1, 9;
            ds_write2_b32 v2, v0, v1 offset1:4; ds_read2_b32 v[2:3], v2 offset0:4";
        assert_eq!(
            lanes(swap, "v[2:3]"),
            [0, 1, 2, 3].map(|lane| (lane << 32) | 9)
        );
        let far = "v_lshlrev_b32 v1, 2, v0;
            ds_write_b32 v1, v0 offset:512; ds_read2st64_b32 v[2:3], v1 offset0:2";
        assert_eq!(lanes(far, "v[2:3]"), [0, 1, 2, 3]);
    }

    #[test]
    fn past_its_end_local_memory_reads_as_zero() {
        let program = "v_lshlrev_b32 v1, 2, v0; v_mov_b32 v2, 9;
            ds_write_b32 v1, v2 offset:1016; ds_read_b32 v2, v1 offset:1016";
        assert_eq!(lanes(program, "v2"), [9, 9, 0, 0]);
    }

    #[test]
    fn the_global_data_share_is_refused() {
        assert!(is_modelled("ds_add_u32 v0, v1"));
        assert!(!is_modelled("ds_add_u32 v0, v1 gds"));
    }
}
