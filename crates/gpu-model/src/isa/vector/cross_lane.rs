//! Instructions that name lanes: reads and writes of one lane, permutes, and lane counts.

use super::field::Field;
use crate::isa::action::Action;
use crate::isa::lanes::{flag, has_lane, join, Lanes, MAX_LANES};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::{Wave, UNIFORM};

/// What a lane gets if the one that it reads is inactive.
#[derive(Clone, Copy, PartialEq)]
enum Inactive {
    Zero,
    /// The destination stays as it was.
    Nothing,
    Value,
}

pub fn action(statement: &Statement) -> Option<Action> {
    let [to, a, b, c] = statement.at_most()?;
    let named_lane = move |wave: &Wave| wave.read32(&b, UNIFORM) as usize % wave.width.lanes();
    // In wave64, RDNA 1 to 3 permute each half of the wave by itself.
    let reach = match statement.architecture.major {
        10 | 11 => 32,
        _ => MAX_LANES,
    };
    let addressed = move |wave: &Wave, lane: usize, address: u32| {
        let moving = reach.min(wave.width.lanes()) - 1;
        (lane & !moving) | ((address / 4) as usize & moving)
    };
    match statement.mnemonic {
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
        "v_swap_b32" => swap([to, a], [Field::ALL; 2]),
        "v_swap_b16" => swap(
            [to, a],
            [to, a].map(|operand| Field::half(operand.is_high.into())),
        ),
        name @ ("v_mbcnt_lo_u32_b32" | "v_mbcnt_hi_u32_b32") => {
            let shift = if name.contains("_hi_") { 32 } else { 0 };
            let below = Lanes(std::array::from_fn(|lane| {
                (((1u64 << lane) - 1) >> shift) as u32
            }));
            let to = to.vector()?;
            Action::dense(
                #[inline(always)]
                move |wave, _, [first, second, result, ..]| {
                    let (bits, addends) = (wave.read_lanes(&a, first), wave.read_lanes(&b, second));
                    result.set(wave.width, |lane| {
                        (bits[lane] & below[lane])
                            .count_ones()
                            .wrapping_add(addends[lane])
                    });
                    wave.write_active(to, result);
                },
            )
        }
        "ds_swizzle_b32" => {
            let origins = swizzle(statement.number("offset")? as usize)?;
            gather([to, a, a], Inactive::Zero, move |_, lane, _| origins[lane])
        }
        name @ ("ds_bpermute_b32" | "ds_bpermute_fi_b32") => {
            let offset = statement.number("offset")? as u32;
            let inactive = if name.contains("_fi_") {
                Inactive::Value
            } else {
                Inactive::Zero
            };
            gather([to, b, a], inactive, move |wave, lane, address| {
                addressed(wave, lane, address.wrapping_add(offset))
            })
        }
        "ds_permute_b32" => {
            let (to, offset) = (to.vector()?, statement.number("offset")? as u32);
            Action::compute(move |wave| {
                let mut values = Lanes::ZERO;
                for lane in wave.active_lanes() {
                    let address = wave.read32(&a, lane).wrapping_add(offset);
                    values[addressed(wave, lane, address)] = wave.read32(&b, lane);
                }
                wave.write_active(to, &values);
            })
        }
        "v_permlane64_b32" => {
            let (to, from) = (to.vector()?, a.vector()?);
            Action::compute(move |wave| {
                if wave.width.lanes() == MAX_LANES {
                    let values = Lanes(std::array::from_fn(|lane| wave.vectors[from][lane ^ 32]));
                    wave.write_active(to, &values);
                }
            })
        }
        name => {
            // Within a row of 16 lanes, or with an `x` from the neighbouring row.
            let (other_row, is_per_lane) = match name.strip_prefix("v_permlane")? {
                "16_b32" => (0, false),
                "x16_b32" => (16, false),
                "16_var_b32" => (0, true),
                "x16_var_b32" => (16, true),
                _ => return None,
            };
            let inactive = match statement.list("op_sel", 0)? {
                [1, _, 0, 0] => Inactive::Value,
                [0, 1, 0, 0] => Inactive::Zero,
                [0, 0, 0, 0] => Inactive::Nothing,
                _ => return None,
            };
            gather([to, a, b], inactive, move |wave, lane, selector| {
                let nibbles = join(wave.read32(&c, UNIFORM), selector);
                let within = if is_per_lane {
                    selector.into()
                } else {
                    nibbles >> (4 * (lane % 16))
                };
                ((lane & !15) ^ other_row) | (within as usize & 15)
            })
        }
    }
}

fn swap(operands: [Operand; 2], fields: [Field; 2]) -> Option<Action> {
    let registers = [operands[0].vector()?, operands[1].vector()?];
    Action::compute(move |wave| {
        for lane in wave.active_lanes() {
            let values = [1, 0]
                .map(|other| fields[other].extract(wave.vectors[registers[other]][lane], false));
            for ((register, field), value) in registers.into_iter().zip(fields).zip(values) {
                let word = &mut wave.vectors[register][lane];
                *word = (*word & !field.mask()) | (value << field.shift);
            }
        }
    })
}

/// Each active lane reads `from` in another. `origin` gets a lane and its value of `selector`.
fn gather(
    [to, from, selector]: [Operand; 3],
    inactive: Inactive,
    origin: impl Fn(&Wave, usize, u32) -> usize + Send + Sync + 'static,
) -> Option<Action> {
    let (to, from) = (to.vector()?, from.vector()?);
    Action::dense(
        #[inline(always)]
        move |wave, _, [buffer, origins, values, present, ..]| {
            let (width, mut written) = (wave.width, wave.exec());
            let (selectors, from) = (wave.read_lanes(&selector, buffer), &wave.vectors[from]);
            origins.set(width, |lane| origin(wave, lane, selectors[lane]) as u32);
            values.set(width, |lane| from[origins[lane] as usize % MAX_LANES]);
            if written != width.all() && inactive != Inactive::Value {
                present.set(width, |lane| {
                    flag(has_lane(written, origins[lane] as usize))
                });
                values.update(width, |lane, value| value & present[lane]);
                if inactive == Inactive::Nothing {
                    written &= present.mask(width);
                }
            }
            wave.vectors[to].assign(width, written, values);
        },
    )
}

/// The lane that each lane reads under a pattern of `ds_swizzle_b32`.
fn swizzle(pattern: usize) -> Option<[usize; MAX_LANES]> {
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
                lane + MAX_LANES - by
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
