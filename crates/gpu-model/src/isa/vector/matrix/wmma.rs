//! Radeon's matrix instructions, like `v_wmma_f32_16x16x16_f16`, whose result is 16 by 16.

use super::input::{Element, Input, Sparsity};
use super::product::{Halves, Layout, Product, Row};
use crate::isa::action::Action;
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::vector::format::Format::{self, I32};

const SIZE: usize = 16;

pub fn action(name: &str, is_sparse: bool, statement: &Statement) -> Option<Action> {
    let (result, rest) = name.split_once("_16x16x")?;
    let (depth, elements) = rest.split_once('_')?;
    let (result, depth): (_, usize) = (Format::parse(result)?, depth.parse().ok()?);
    let elements = Element::parse(elements, statement.architecture)?;
    let [to, a, b, c] = statement.exactly()?;
    let [low, high]: [[u8; 3]; 2] = [statement.list("neg_lo", 0)?, statement.list("neg_hi", 0)?];
    let input = |index: usize, operand: Operand| {
        let (element, negated) = match elements[index] {
            // For integers, the first sign bit says that they are signed.
            Element::Integer { width, .. } => (
                Element::Integer {
                    width,
                    is_signed: low[index] == 1,
                },
                [false; 2],
            ),
            element => (element, [low[index] == 1, high[index] == 1]),
        };
        Some(Input {
            first: operand.vector()?,
            element,
            negated,
            origins: None,
        })
    };
    let is_rdna3 = statement.architecture.major == 11;
    let selectors: [u8; 3] = statement.list("op_sel", 0)?;
    let layout = |lanes| {
        if is_rdna3 {
            of_rdna3(lanes)
        } else {
            of_rdna4(lanes, depth, elements[0].width(), is_sparse)
        }
    };
    let product = Product {
        inputs: [input(0, a)?, input(1, b)?],
        sparsity: if is_sparse {
            Some(Sparsity {
                register: c.vector()?,
                set: usize::from(selectors[0] + 2 * selectors[1]),
            })
        } else {
            None
        },
        addend: if is_sparse {
            to
        } else {
            Operand {
                negated: low[2] == 1,
                absolute: high[2] == 1,
                ..c
            }
        },
        destination: to.vector()?,
        result,
        halves: if is_rdna3 {
            Halves::Alone(16 * u32::from(selectors[2]))
        } else {
            Halves::Packed
        },
        saturates: result == I32 && statement.flag("clamp"),
        layouts: [layout(32), layout(64)],
    };
    product.action()
}

/// Every 16 lanes hold all of A and B, and the rows of the result go round those groups.
fn of_rdna3(lanes: usize) -> Layout {
    let groups = lanes / SIZE;
    let row = |row: usize| {
        let lane = SIZE * (row % groups);
        Row {
            item: row / groups,
            lane,
            a: lane + row,
            b: lane,
        }
    };
    Layout {
        rows: (0..SIZE).map(row).collect(),
        columns: SIZE,
        results: SIZE / groups,
        items: SIZE,
        parts: vec![0],
        is_folded: false,
    }
}

/// The groups of 16 lanes share K, as far as each gets a whole register of A. A sparse A
/// takes half the bits of B.
fn of_rdna4(lanes: usize, depth: usize, bits: usize, is_sparse: bool) -> Layout {
    let registers = (depth * bits / 32) >> usize::from(is_sparse);
    let (results, groups) = (SIZE * SIZE / lanes, (lanes / SIZE).min(registers));
    let row = |row: usize| Row {
        item: row % results,
        lane: SIZE * (row / 8) + 32 * (row % 8 / results),
        a: row,
        b: 0,
    };
    Layout {
        rows: (0..SIZE).map(row).collect(),
        columns: SIZE,
        results,
        items: depth / groups,
        parts: (0..groups).map(|group| SIZE * group).collect(),
        is_folded: is_sparse && groups < lanes / SIZE,
    }
}
