//! The `global_`, `flat_` and `scratch_` instructions, whose address is a sum of their operands.

use super::atomic::Update;
use super::transfer::{self, Data};
use super::{Addressing, Places, Space};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::{LANES, UNIFORM};
use crate::isa::Action;

pub fn action(space: Space, name: &str, statement: &Statement) -> Option<Action> {
    let offset = statement.number("offset")?;
    let at = |per_lane, base| addressing(space, per_lane, base, offset);
    let [first, second, third, fourth] = statement.at_most()?;
    match name.split_once('_')? {
        ("load", size) => transfer::load(Data::new(size, first)?, at(second, third)),
        ("store", size) => transfer::store(Data::new(size, second)?, at(first, third)),
        ("atomic", name) if statement.flag("glc") => {
            let (update, values) = Update::of_global(name, third)?;
            update.action(at(second, fourth), values, Some(first))
        }
        ("atomic", name) => {
            let (update, values) = Update::of_global(name, second)?;
            update.action(at(first, third), values, None)
        }
        _ => None,
    }
}

pub fn addressing(space: Space, per_lane: Operand, base: Operand, offset: i64) -> Addressing {
    Box::new(move |wave| {
        let mut places = Places::new(space, [0; LANES]);
        wave.read_lanes(&per_lane, &mut places.addresses);
        let base = wave.read64(&base, UNIFORM).wrapping_add_signed(offset);
        for address in &mut places.addresses {
            *address = address.wrapping_add(base);
        }
        places
    })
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
