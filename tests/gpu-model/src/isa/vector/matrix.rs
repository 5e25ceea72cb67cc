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
    a.vector().and(b.vector())?;
    Action::compute(move |wave| {
        let results = multiplication.run(wave, [a, b], c, to.words());
        wave.vectors[first..][..results.len()].copy_from_slice(&results);
    })
}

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
