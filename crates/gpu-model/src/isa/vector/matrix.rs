//! The matrix multiply-adds (MFMA), like `v_mfma_f32_16x16x4f16`, which ignore the `exec` mask.
//!
//! One instruction computes D = A × B + C for one or more blocks, each with a square result.

use super::Format::{self, F16, F32, I32};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::wave::{Wave, LANES};
use crate::isa::Action;
use half::bf16;

/// A lane holds up to four values of A or B, which are neighbours along K.
type Values = [f64; 4];

struct Multiplication {
    /// The rows and columns of a block's result.
    size: usize,
    blocks: usize,
    unpack: fn(u64) -> Values,
    result: Format,
    /// For each lane of A and of B, the lane that is read in its place.
    origins: [[usize; LANES]; 2],
}

pub fn action(statement: &Statement) -> Option<Action> {
    let (result, shape) = statement
        .mnemonic
        .strip_prefix("v_mfma_")?
        .split_once('_')?;
    let (size, rest) = shape.split_once('x')?;
    let input = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == 'x');
    let [to, a, b, c] = statement.exactly()?;
    let unpack: fn(u64) -> Values = match (input, a.words()) {
        ("f32", 1) => |bits| [F32.decode(bits), 0.0, 0.0, 0.0],
        ("f16", _) => |bits| [0, 16, 32, 48].map(|shift| F16.decode(bits >> shift)),
        ("bf16", 1) => {
            |bits| [0, 16, 32, 48].map(|shift| bf16::from_bits((bits >> shift) as u16).to_f64())
        }
        ("i8", 1) => |bits| [0, 8, 16, 24].map(|shift| ((bits >> shift) as i8).into()),
        _ => return None,
    };
    let size: usize = size.parse().ok()?;
    let blocks = to.words() * LANES / (size * size);
    // `cbsz` and `abid` broadcast blocks of A, and `blgp` moves lanes of B.
    let [group_bits, chosen, pattern] =
        ["cbsz", "abid", "blgp"].map(|name| statement.number(name).map(|number| number as usize));
    let (group, chosen, pattern) = (1 << group_bits?, chosen?, pattern?);
    if group > blocks || chosen >= group {
        return None;
    }
    let multiplication = Multiplication {
        size,
        blocks,
        unpack,
        result: Format::parse(result)?,
        origins: [
            // Every block of a group takes A from the chosen one.
            std::array::from_fn(|lane| lane - lane / size % group * size + chosen * size),
            std::array::from_fn(|lane| origin_of_b(lane, pattern)),
        ],
    };
    let (first, c) = (to.vector()?, multiplication.result.constant(c));
    if a.vector().is_none() || b.vector().is_none() {
        return None;
    }
    Action::compute(move |wave| {
        let results = multiplication.run(wave, [a, b], c, to.words());
        wave.vectors[first..][..results.len()].copy_from_slice(&results);
    })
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

impl Multiplication {
    fn run(
        &self,
        wave: &Wave,
        inputs: [Operand; 2],
        addend: Operand,
        registers: usize,
    ) -> Vec<[u32; LANES]> {
        let [a, b] = [0, 1].map(|input| {
            self.origins[input].map(|lane| (self.unpack)(wave.read64(&inputs[input], lane)))
        });
        let element = |register: usize, lane: usize| {
            // Four registers hold four rows, with a column in each lane. Further groups of four
            // rows fill the remaining lanes, then the next registers, block after block.
            let row = 4 * (register / 4 * (LANES / self.size) + lane / self.size) + register % 4;
            let (block_start, column) = (row - row % self.size, lane % self.size);
            let mut sum = match addend.vector() {
                Some(first) => wave.vectors[first + register][lane],
                None => wave.read32(&addend, lane),
            };
            // The lanes of A and B hold a row or a column each, for every block, then more of K.
            for start in (0..LANES).step_by(self.size * self.blocks) {
                let pairs = a[start + row].iter().zip(&b[start + block_start + column]);
                sum = self.add(sum, pairs.map(|(a, b)| a * b).sum());
            }
            sum
        };
        (0..registers)
            .map(|register| std::array::from_fn(|lane| element(register, lane)))
            .collect()
    }

    fn add(&self, sum: u32, products: f64) -> u32 {
        if self.result == I32 {
            sum.wrapping_add_signed(products as i32)
        } else {
            ((f64::from(f32::from_bits(sum)) + products) as f32).to_bits()
        }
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
