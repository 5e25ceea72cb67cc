//! RDNA 4's loads that transpose a matrix on its way into the registers.

use crate::isa::action::{Action, Flow, Memory, Spare};
use crate::isa::lanes::Width;
use crate::isa::wave::Wave;

const ITEMS: usize = 8;

/// `load` gives each lane eight items of `bits` bits, from the register `first` on. Then lane `n` of
/// every eight takes item `n` from eight lanes.
pub fn action(load: Action, first: usize, bits: usize) -> Option<Action> {
    let origin = move |lane: usize, item: usize| match bits {
        16 => lane / 8 * 8 + item,
        _ => lane / 16 * 16 + item / 4 * 8 + lane / 8 % 2 * 4 + item % 4,
    };
    let (words, mask) = (ITEMS * bits / 32, (1 << bits) - 1);
    Action::new(
        move |wave: &mut Wave, memory: &mut Memory, spare: &mut Spare| {
            if wave.exec() == 0 {
                return Flow::Next;
            }
            if wave.width != Width::Wave32 || wave.exec() != wave.width.all() {
                stop!("a transposing load is not modelled in wave64, or with inactive lanes");
            }
            load.perform(wave, memory, spare);
            // Undefined bits are not followed to their new lanes.
            wave.undefined.clear(first..first + words);
            let registers = &mut wave.vectors[first..][..words];
            let loaded = &mut spare[..words];
            loaded.copy_from_slice(registers);
            for (word, register) in registers.iter_mut().enumerate() {
                register.set(wave.width, |lane| {
                    let from = lane % ITEMS * bits;
                    let part = |shift: usize| {
                        let value = loaded[from / 32][origin(lane, (32 * word + shift) / bits)];
                        ((value >> (from % 32)) & mask) << shift
                    };
                    (0..32).step_by(bits).map(part).sum()
                });
            }
            Flow::Next
        },
    )
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::run;

    /// What lane 9 gets, if each item of `bytes` bytes holds its own number.
    fn lane_9(size: &str, bytes: usize) -> Vec<u32> {
        let (store, last) = (8 * bytes, 3 + 2 * bytes);
        let fill: String = (0..8)
            .map(|item| {
                format!(
                    "v_add_nc_u32 v3, {item}, v2; global_store_b{store} v1, v3, s[0:1] offset:{};",
                    item * bytes
                )
            })
            .collect();
        let wave = run(&format!(
            "gfx1201: s_mov_b32 exec_lo, -1; s_mov_b64 s[0:1], 0x1000; v_lshlrev_b32 v2, 3, v0;
            v_mul_u32_u24 v1, {bytes}, v2; {fill} global_load_tr_{size} v[4:{last}], v1, s[0:1]"
        ));
        wave.vectors[4..=last]
            .iter()
            .map(|register| register[9])
            .collect()
    }

    #[test]
    fn a_lane_gets_one_item_from_each_of_eight() {
        assert_eq!(
            lane_9("b128", 2),
            [0x49_0041, 0x59_0051, 0x69_0061, 0x79_0071]
        );
        assert_eq!(lane_9("b64", 1), [0x3931_2921, 0x7971_6961]);
    }
}
