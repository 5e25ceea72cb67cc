//! The `buffer_` instructions, which reach memory through a descriptor and check its bounds.

use super::address::{Address, BufferAddress};
use super::atomic::Update;
use super::local;
use super::transfer::{self, Transfer};
use crate::isa::action::Action;
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let (verb, rest) = name.split_once('_')?;
    let (&data, _) = statement.operands.split_first()?;
    let address = address(*statement.operands.last_chunk()?, statement)?;
    match verb {
        "load" if statement.flag("lds") => {
            transfer::load_into_local_memory(rest, address, local::by_lane(statement)?)
        }
        "load" => Transfer::new(rest, data, address, statement)?.load(),
        "store" => Transfer::new(rest, data, address, statement)?.store(),
        "atomic" => {
            let (update, values) = Update::of_global(rest, data, statement.architecture)?;
            update.action(
                address,
                values,
                statement.returns_old_value().then_some(data),
            )
        }
        _ => None,
    }
}

fn address(
    [per_lane, descriptor, scalar_offset]: [Operand; 3],
    statement: &Statement,
) -> Option<Address> {
    let index = statement.flag("idxen").then(|| per_lane.word(0));
    let offset = statement
        .flag("offen")
        .then(|| per_lane.word(index.is_some().into()));
    Some(Address::Buffer(BufferAddress {
        descriptor: descriptor.scalar()?,
        index,
        offset: offset.unwrap_or(Operand::ZERO),
        scalar_offset,
        constant: statement.number("offset")? as u32,
        major: statement.architecture.major,
    }))
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{is_modelled, lanes};

    /// Puts the words 10 to 13 at 0x1000, a buffer of the first three in s[0:3], and 4 * lane in v1.
    const FILL: &str = "s_mov_b64 s[0:1], 0x1000; s_mov_b32 s2, 12; v_lshlrev_b32 v1, 2, v0;
        v_add_u32 v2, 10, v0; global_store_dword v1, v2, s[0:1]";

    #[test]
    fn each_word_is_checked_against_the_end() {
        for (text, expected) in [
            ("buffer_load_dword v4, v1, s[0:3], 0 offen", [10, 11, 12, 0]),
            ("buffer_load_dword v4, off, s[0:3], 4 offset:4", [12; 4]),
            ("buffer_load_dwordx2 v[4:5], v1, s[0:3], 0 offen offset:4", [(12 << 32) | 11, 12, 0, 0]),
            ("v_sub_u32 v1, v1, 12; buffer_load_dword v4, v1, s[0:3], 0 offen offset:8", [0, 10, 11, 12]),
            ("s_mov_b32 s1, 0x80000; s_mov_b32 s2, 2; buffer_load_dword v4, v0, s[0:3], 0 idxen offset:4", [11, 13, 0, 0]),
            ("buffer_store_dword v0, v1, s[0:3], 0 offen; global_load_dword v4, v1, s[0:1]", [0, 1, 2, 13]),
            ("buffer_atomic_add v0, v1, s[0:3], 0 offen; global_load_dword v4, v1, s[0:1]", [10, 12, 14, 13]),
            ("s_mov_b32 m0, 16; buffer_load_dword v1, s[0:3], 0 offen lds; ds_read_b32 v4, v1 offset:16", [10, 11, 12, 0]),
            ("s_buffer_load_dwordx2 s[4:5], s[0:3], 0x8; v_lshlrev_b64 v[4:5], 0, s[4:5]", [12; 4]),
        ] {
            assert_eq!(lanes(&format!("{FILL}; {text}"), "v[4:5]"), expected, "{text}");
        }
    }

    #[test]
    fn accesses_that_convert_formats_are_refused() {
        assert!(!is_modelled("buffer_load_format_x v0, off, s[0:3], 0"));
    }
}
