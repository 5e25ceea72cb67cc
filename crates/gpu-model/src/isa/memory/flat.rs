//! The `global_`, `flat_` and `scratch_` instructions, whose address is a sum of their operands.

use super::address::Address;
use super::atomic::Update;
use super::local;
use super::transfer::{self, Transfer};
use super::transposed;
use crate::isa::action::Action;
use crate::isa::syntax::Statement;
use crate::isa::window::Space;

pub fn action(space: Space, name: &str, statement: &Statement) -> Option<Action> {
    let offset = statement.number("offset")?;
    let at = |per_lane, base| Address::Sum {
        space,
        per_lane,
        base,
        offset,
    };
    let by_lane = |base| Address::ByLane {
        space,
        base,
        mask: u64::MAX,
        offset,
    };
    let transfer = |size, data, address| Transfer::new(size, data, address, statement);
    let [first, second, third, fourth] = statement.at_most()?;
    match name.split_once('_')? {
        ("load", "addtid_b32" | "dword_addtid") => transfer("b32", first, by_lane(second))?.load(),
        ("store", "addtid_b32" | "dword_addtid") => {
            transfer("b32", first, by_lane(second))?.store()
        }
        ("load", "tr_b64") => transposed::action(
            transfer("b64", first, at(second, third))?.load()?,
            first.vector()?,
            8,
        ),
        ("load", "tr_b128") => transposed::action(
            transfer("b128", first, at(second, third))?.load()?,
            first.vector()?,
            16,
        ),
        ("load", size) if size.starts_with("lds_") || statement.flag("lds") => {
            let [.., per_lane, base] = *statement.operands else {
                return None;
            };
            let size = size.trim_start_matches("lds_");
            transfer::load_into_local_memory(size, at(per_lane, base), local::by_lane(statement)?)
        }
        ("load", size) => transfer(size, first, at(second, third))?.load(),
        ("store", size) => transfer(size, second, at(first, third))?.store(),
        ("atomic", name) if statement.returns_old_value() => {
            let (update, values) = Update::of_global(name, third, statement.architecture)?;
            update.action(at(second, fourth), values, Some(first))
        }
        ("atomic", name) => {
            let (update, values) = Update::of_global(name, second, statement.architecture)?;
            update.action(at(first, third), values, None)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::lanes;

    /// Puts the words 0x1110 to 0x1113 at 0x1000, that address in s[0:1], and 4 * lane in v1.
    const FILL: &str =
        "s_mov_b64 s[0:1], 0x1000; v_lshlrev_b32 v1, 2, v0; v_add_u32 v2, 0x1110, v0;
        global_store_dword v1, v2, s[0:1]";

    #[test]
    fn global_memory() {
        for (text, expected) in [
            (
                "global_load_dword v4, v1, s[0:1] offset:4",
                [0x1111, 0x1112, 0x1113, 0],
            ),
            (
                "v_add_u32 v6, 0x1004, v1; global_load_dword v4, v[6:7], off offset:-4",
                [0x1110, 0x1111, 0x1112, 0x1113],
            ),
            (
                "v_mov_b32 v4, 0x1008; flat_load_dwordx2 v[4:5], v[4:5]",
                [0x1113_0000_1112; 4],
            ),
            (
                "v_mov_b32 v4, -1; global_load_ubyte v4, v1, s[0:1]",
                [0x10, 0x11, 0x12, 0x13],
            ),
            (
                "global_load_ushort v4, v0, s[0:1]",
                [0x1110, 0x11, 0, 0x1100],
            ),
            (
                "global_store_byte v1, v0, s[0:1]; global_load_dword v4, v1, s[0:1]",
                [0x1100, 0x1101, 0x1102, 0x1103],
            ),
            (
                "v_mov_b32 v3, 0x80; global_store_byte v1, v3, s[0:1];
                global_load_sbyte v4, v1, s[0:1]",
                [0xffff_ff80; 4],
            ),
            (
                "v_mov_b32 v4, 7;
                global_load_short_d16_hi v4, v1, s[0:1]",
                [0x1110_0000, 0x1111_0000, 0x1112_0000, 0x1113_0000],
            ),
            (
                "v_mov_b32 v1, 0; global_atomic_add v4, v1, v0, s[0:1] glc",
                [0x1110, 0x1110, 0x1111, 0x1113],
            ),
            (
                "v_mov_b32 v3, 0x1111; global_atomic_cmpswap v1, v[2:3], s[0:1] offset:4;
                global_load_dword v4, v1, s[0:1]",
                [0x1110, 0x1110, 0x1112, 0x1113],
            ),
            (
                "s_load_dwordx2 s[0:1], s[0:1], 0x4; v_lshlrev_b64 v[4:5], 0, s[0:1]",
                [0x1112_0000_1111; 4],
            ),
        ] {
            let program = format!("{FILL}; {text}");
            assert_eq!(lanes(&program, "v[4:5]"), expected, "{text}");
        }
    }

    #[test]
    fn a_flat_address_reaches_local_and_private_memory() {
        for (aperture, read, expected) in [
            ("shared", "ds_read_b32 v4, v2", [3; 4]),
            ("private", "scratch_load_dword v4, v2, off", [0, 1, 2, 3]),
        ] {
            let program = format!(
                "s_mov_b64 s[0:1], src_{aperture}_base; v_mov_b32 v2, 8;
                    v_mov_b32 v3, s1; flat_store_dword v[2:3], v0; {read}"
            );
            assert_eq!(lanes(&program, "v4"), expected, "{aperture}");
        }
    }
}
