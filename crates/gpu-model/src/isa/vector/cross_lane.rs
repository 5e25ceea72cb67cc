//! Instructions that name lanes: reads and writes of one lane, permutes, and lane counts.

use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::{has_lane, Wave, LANES, UNIFORM};
use crate::isa::Action;

pub fn action(statement: &Statement) -> Option<Action> {
    let [to, a, b] = statement.at_most()?;
    let named_lane = move |wave: &Wave| wave.read32(&b, UNIFORM) as usize % LANES;
    match statement.mnemonic {
        "v_nop" => Action::compute(|_| {}),
        "v_readfirstlane_b32" => Action::compute(move |wave| {
            let lane = wave.active_lanes().next().unwrap_or(0);
            wave.write(&to, UNIFORM, wave.read32(&a, lane).into());
        }),
        // These two work on inactive lanes as well.
        "v_readlane_b32" => Action::compute(move |wave| {
            wave.write(&to, UNIFORM, wave.read32(&a, named_lane(wave)).into())
        }),
        "v_writelane_b32" => Action::compute(move |wave| {
            wave.write(&to, named_lane(wave), wave.read32(&a, UNIFORM).into())
        }),
        "v_swap_b32" => Action::compute(move |wave| {
            for lane in wave.active_lanes() {
                let (first, second) = (wave.read64(&to, lane), wave.read64(&a, lane));
                wave.write(&to, lane, second);
                wave.write(&a, lane, first);
            }
        }),
        name @ ("v_mbcnt_lo_u32_b32" | "v_mbcnt_hi_u32_b32") => {
            let shift = if name.contains("_hi_") { 32 } else { 0 };
            Action::compute(move |wave| {
                for lane in wave.active_lanes() {
                    let below = (((1u64 << lane) - 1) >> shift) as u32;
                    let count = (wave.read32(&a, lane) & below).count_ones();
                    wave.write(&to, lane, count.wrapping_add(wave.read32(&b, lane)).into());
                }
            })
        }
        "ds_swizzle_b32" => {
            let origins = swizzle(statement.number("offset")? as usize)?;
            gather(to, a, move |_, lane| origins[lane])
        }
        "ds_bpermute_b32" => {
            let offset = statement.number("offset")?;
            gather(to, b, move |wave, lane| {
                addressed_lane(wave.read32(&a, lane), offset)
            })
        }
        "ds_permute_b32" => {
            let (first, offset) = (to.vector()?, statement.number("offset")?);
            Action::compute(move |wave| {
                let mut values = [0; LANES];
                for lane in wave.active_lanes() {
                    values[addressed_lane(wave.read32(&a, lane), offset)] = wave.read64(&b, lane);
                }
                wave.write_lanes(first, 1, wave.exec(), &values);
            })
        }
        _ => None,
    }
}

fn addressed_lane(address: u32, offset: i64) -> usize {
    (i64::from(address) + offset) as usize / 4 % LANES
}

/// Each active lane reads `from` in another, or zero if that one is inactive.
fn gather(
    to: Operand,
    from: Operand,
    origin: impl Fn(&Wave, usize) -> usize + 'static,
) -> Option<Action> {
    let first = to.vector()?;
    Action::compute(move |wave| {
        let mut values = [0; LANES];
        for lane in wave.active_lanes() {
            let origin = origin(wave, lane);
            if has_lane(wave.exec(), origin) {
                values[lane] = wave.read64(&from, origin);
            }
        }
        wave.write_lanes(first, 1, wave.exec(), &values);
    })
}

/// The lane that each lane reads under a pattern of `ds_swizzle_b32`.
fn swizzle(pattern: usize) -> Option<[usize; LANES]> {
    let origin: fn(usize, usize) -> usize = match pattern >> 12 {
        // Masks for AND, OR and XOR, within each half of the wave.
        0..=7 => {
            |lane, masks| (lane & 32) | ((((lane & masks) | (masks >> 5)) ^ (masks >> 10)) & 31)
        }
        8..=11 => |lane, quad| (lane & !3) | ((quad >> (2 * (lane % 4))) & 3),
        // A rotation within each half, which leaves the bits of a mask alone.
        12..=13 => |lane, pattern| {
            let (fixed, by) = (pattern & 31 | 32, (pattern >> 5) & 31);
            let moved = if pattern & (1 << 10) == 0 {
                lane + by
            } else {
                lane + LANES - by
            };
            (lane & fixed) | (moved & 31 & !fixed)
        },
        _ => return None,
    };
    Some(std::array::from_fn(|lane| origin(lane, pattern)))
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::lanes;

    #[test]
    fn values_move_between_lanes() {
        for (text, expected) in [
            (
                "s_mov_b64 exec, 12; v_readfirstlane_b32 s0, v1; v_mov_b32 v2, s0",
                [0, 0, 12, 12],
            ),
            (
                "s_mov_b64 exec, 1; v_readlane_b32 s0, v1, 3; v_writelane_b32 v2, s0, 1",
                [0, 13, 0, 0],
            ),
            ("v_swap_b32 v1, v2", [10, 11, 12, 13]),
            ("v_mbcnt_lo_u32_b32 v2, 5, 1", [1, 2, 2, 3]),
            (
                "v_lshlrev_b32 v3, 2, v0; ds_bpermute_b32 v2, v3, v1 offset:4",
                [11, 12, 13, 0],
            ),
            (
                "v_lshlrev_b32 v3, 2, v0; ds_permute_b32 v2, v3, v1 offset:4",
                [0, 10, 11, 12],
            ),
            ("ds_swizzle_b32 v2, v1 offset:0x41f", [11, 10, 13, 12]),
            ("ds_swizzle_b32 v2, v1 offset:0x801b", [13, 12, 11, 10]),
            ("ds_swizzle_b32 v2, v1 offset:0xc03c", [11, 12, 13, 10]),
        ] {
            assert_eq!(
                lanes(&format!("v_add_u32 v1, 10, v0; {text}"), "v2"),
                expected,
                "{text}"
            );
        }
    }
}
