//! Instinct's matrix instructions, like `v_mfma_f32_16x16x4f16`.
//!
//! One instruction computes one or more blocks, each with a square result.

use super::input::{Element, Input, Sparsity};
use super::product::{Halves, Layout, Product, Row};
use crate::isa::action::Action;
use crate::isa::lanes::MAX_LANES as LANES;
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::vector::format::Format::{self, F64};

pub fn action(name: &str, is_sparse: bool, statement: &Statement) -> Option<Action> {
    let (result, shape) = name.split_once('_')?;
    let (size, rest) = shape.split_once('x')?;
    let rest = rest.strip_prefix(size)?.strip_prefix('x')?;
    let (depth, elements) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    // gfx942 sets the format apart, and counts the blocks before it, as in `16x16x4_4b_f16`.
    let elements = elements.trim_start_matches('_');
    let elements = elements.split_once("b_").map_or(elements, |(_, rest)| rest);
    let elements = Element::parse(elements, statement.architecture)?;
    let (result, size, depth): (_, usize, usize) = (
        Format::parse(result)?,
        size.parse().ok()?,
        depth.parse().ok()?,
    );
    let [to, a, b, c] = statement.exactly()?;
    let results = to.words() * 32 / result.width() as usize;
    let blocks = results * LANES / (size * size);

    // `cbsz` and `abid` broadcast blocks of A, and `blgp` moves lanes of B.
    let [group_bits, chosen, pattern] =
        ["cbsz", "abid", "blgp"].map(|name| statement.number(name).map(|number| number as usize));
    let (mut group, mut chosen, mut pattern) = (1 << group_bits?, chosen?, pattern?);
    let (mut sparsity, mut signs) = (None, 0);
    if is_sparse {
        // Here the first two choose a set of positions instead.
        let set = if group == 1 { chosen } else { 0 };
        sparsity = Some(Sparsity {
            register: c.vector()?,
            set,
        });
        (group, chosen) = (1, 0);
    } else if result == F64 {
        // These take the pattern for the signs of A, B and C on gfx942, and ignore it before.
        signs = pattern * usize::from(statement.architecture.is_cdna3());
        (group, chosen, pattern) = (1, 0, 0);
    }
    if group > blocks || chosen >= group {
        return None;
    }
    let input = |index: usize, operand: Operand, origin: &dyn Fn(usize) -> usize| {
        let origins = std::array::from_fn(|lane| origin(lane) as u8);
        Some(Input {
            first: operand.vector()?,
            element: elements[index],
            negated: [(signs >> index) & 1 != 0; 2],
            origins: (0..LANES)
                .any(|lane| origin(lane) != lane)
                .then(|| Box::new(origins)),
        })
    };
    let layout = || layout(result, size, depth, blocks);
    let product = Product {
        inputs: [
            // Every block of a group takes A from the chosen one.
            input(0, a, &|lane| {
                lane - lane / size % group * size + chosen * size
            })?,
            input(1, b, &|lane| origin_of_b(lane, pattern))?,
        ],
        sparsity,
        addend: if is_sparse {
            to
        } else {
            Operand {
                negated: signs & 4 != 0,
                ..c
            }
        },
        destination: to.vector()?,
        result,
        halves: Halves::Packed,
        saturates: false,
        layouts: [layout(), layout()],
    };
    product.action()
}

/// Patterns 1 and 2 broadcast a half of the wave, 3 rotates it, and 4 to 7 broadcast a quarter.
fn origin_of_b(lane: usize, pattern: usize) -> usize {
    match pattern {
        0 => lane,
        1 | 2 => lane % 32 + 32 * (pattern - 1),
        3 => (lane + 16) % LANES,
        _ => lane % 16 + 16 * (pattern % 4),
    }
}

/// The lanes of A and B hold a row or a column each, for every block, and then more of K.
fn layout(result: Format, size: usize, depth: usize, blocks: usize) -> Layout {
    let (rows, across) = (size * blocks, LANES / size);
    // `row` counts through all blocks.
    let row = |row: usize| {
        let (item, lane) = if result == F64 {
            // Each 16 lanes hold a row, of all blocks.
            (row % size / 4, 16 * (row % 4) + row / size * size)
        } else {
            // Four registers hold four rows. Further groups of four fill the remaining lanes,
            // then the next registers.
            (row / 4 / across * 4 + row % 4, row / 4 % across * size)
        };
        Row {
            item,
            lane,
            a: row,
            b: row - row % size,
        }
    };
    Layout {
        rows: (0..rows).map(row).collect(),
        columns: size,
        results: rows / across,
        items: depth * rows / LANES,
        parts: (0..LANES).step_by(rows).collect(),
        is_folded: false,
    }
}

/// The expected values follow the README of AMD's Matrix Instruction Calculator.
#[cfg(test)]
mod tests {
    use crate::isa::testing::{is_modelled, run};

    /// The first of the 16 lanes from which each of four blocks reads `v1`. Each lane has its number
    /// there, and `v2` is one, so an element of the result names the lane that it came from.
    fn first_lanes(sources: &str, modifiers: &str) -> [u32; 4] {
        let wave = run(&format!(
            "s_mov_b64 exec, -1; v_cvt_f32_u32 v1, v0; v_mov_b32 v2, 1.0;
            v_mfma_f32_16x16x1f32 v[4:19], {sources}, 0 {modifiers}"
        ));
        let element = |register: usize, lane: usize| f32::from_bits(wave.vectors[register][lane]);
        [4, 8, 12, 16].map(|block| {
            let (top_left, bottom_right) = (element(block, 0), element(block + 3, 63));
            assert_eq!(bottom_right, top_left + 15.0, "{modifiers}");
            top_left as u32
        })
    }

    const IN_PLACE: [u32; 4] = [0, 16, 32, 48];

    #[test]
    fn blgp_moves_the_lanes_of_b() {
        for (modifier, of_b) in [
            ("", IN_PLACE),
            ("blgp:1", [0, 16, 0, 16]),
            ("blgp:2", [32, 48, 32, 48]),
            ("blgp:3", [16, 32, 48, 0]),
            ("blgp:4", [0; 4]),
            ("blgp:5", [16; 4]),
            ("blgp:6", [32; 4]),
            ("blgp:7", [48; 4]),
        ] {
            assert_eq!(first_lanes("v2, v1", modifier), of_b, "{modifier}");
            assert_eq!(first_lanes("v1, v2", modifier), IN_PLACE, "{modifier}");
        }
    }

    #[test]
    fn cbsz_and_abid_broadcast_one_block_of_a_in_each_group() {
        for (modifiers, of_a) in [
            ("cbsz:1", [0, 0, 32, 32]),
            ("cbsz:1 abid:1", [16, 16, 48, 48]),
            ("cbsz:2", [0; 4]),
            ("cbsz:2 abid:2", [32; 4]),
            ("cbsz:2 abid:3", [48; 4]),
        ] {
            assert_eq!(first_lanes("v1, v2", modifiers), of_a, "{modifiers}");
            assert_eq!(first_lanes("v2, v1", modifiers), IN_PLACE, "{modifiers}");
        }
    }

    #[test]
    fn a_broadcast_beyond_the_blocks_or_its_group_is_refused() {
        for modifiers in ["cbsz:3", "abid:1", "cbsz:1 abid:2"] {
            let text = format!("v_mfma_f32_16x16x1f32 v[4:19], v1, v2, 0 {modifiers}");
            assert!(!is_modelled(&text), "{modifiers}");
        }
    }
}
