//! Every matrix instruction of a GPU against a plain matrix product.

mod instructions;

use crate::gpu::{Buffer, Module};
use crate::target::Target;
use anyhow::{ensure, Result};
use fastrand::Rng;
use half::{bf16, f16};
use instructions::{Family, Instruction};
use std::fmt::Write;

/// What each lane has of each operand. `kernels/matrix.hip` has to agree.
const WORDS: usize = 32;

pub fn check(options: &[&str]) -> Result<()> {
    let instructions = instructions::all(&Target::find(options)?);
    let mut source = include_str!("../kernels/matrix.hip").to_owned();
    for Instruction {
        name, arguments, ..
    } in &instructions
    {
        writeln!(source, "MULTIPLY({name}, {arguments})")?;
    }
    if !instructions.is_empty() {
        let (module, mut rng) = (Module::compile(&source, options)?, Rng::with_seed(13));
        for instruction in &instructions {
            multiply(instruction, &module, &mut rng)?;
        }
    }
    println!("{} matrix instructions are right", instructions.len());
    Ok(())
}

/// The registers of all lanes for one operand.
struct Registers(Vec<u32>);

impl Registers {
    fn new() -> Self {
        Self(vec![0; 64 * WORDS])
    }

    fn set(&mut self, lane: usize, item: usize, (bits, width): (u64, usize)) {
        for bit in 0..width {
            let position = 32 * WORDS * lane + item * width + bit;
            self.0[position / 32] |= ((bits >> bit) as u32 & 1) << (position % 32);
        }
    }

    fn holds(&self, lane: usize, item: usize, (bits, width): (u64, usize)) -> bool {
        (0..width).all(|bit| {
            let position = 32 * WORDS * lane + item * width + bit;
            u64::from(self.0[position / 32] >> (position % 32)) & 1 == (bits >> bit) & 1
        })
    }
}

/// Every format holds these exactly, and so does the result's their sums.
fn random(format: &str, rng: &mut Rng) -> i32 {
    match format {
        "i8" => rng.i8(..).into(),
        "u8" => rng.u8(..).into(),
        "i4" => rng.i32(-8..8),
        "u4" => rng.i32(0..16),
        _ => rng.i32(-3..4),
    }
}

/// The bits of a value, and how many there are.
fn encode(value: i32, format: &str, family: Family) -> (u64, usize) {
    // Instinct's 8-bit floats have a bias that is one more.
    let float8 = |fraction: u32| {
        let bias = (1 << (6 - fraction)) - u32::from(family != Family::Instinct);
        let size = ((value.abs() as f32).to_bits() >> (23 - fraction))
            .saturating_sub((127 - bias) << fraction);
        (u64::from(size | (u32::from(value < 0) << 7)), 8)
    };
    match format {
        "fp8" => float8(3),
        "bf8" => float8(2),
        "f16" => (f16::from_f32(value as f32).to_bits().into(), 16),
        "bf16" => (bf16::from_f32(value as f32).to_bits().into(), 16),
        "f32" => ((value as f32).to_bits().into(), 32),
        "f64" => (f64::from(value).to_bits(), 64),
        "i32" => (value as u64, 32),
        "i8" | "u8" => (value as u64, 8),
        _ => (value as u64, 4),
    }
}

fn multiply(instruction: &Instruction, module: &Module, rng: &mut Rng) -> Result<()> {
    let Instruction {
        size,
        depth,
        blocks,
        formats,
        family,
        ..
    } = *instruction;
    let encode = |value, operand: usize| encode(value, formats[operand], family);
    let mut registers = [(); 4].map(|()| Registers::new());
    // The rows of A and the columns of B.
    let mut factors = [(); 2].map(|()| vec![vec![0; depth]; size * blocks]);
    for (operand, lines) in factors.iter_mut().enumerate() {
        for (line, values) in lines.iter_mut().enumerate() {
            let is_sparse = instruction.is_sparse && operand == 0;
            for start in (0..depth).step_by(if is_sparse { 4 } else { 1 }) {
                let first = rng.usize(..3);
                let kept = if is_sparse {
                    vec![first, rng.usize(first + 1..4)]
                } else {
                    vec![0]
                };
                let (lanes, item) = instruction.input_place(operand, line, start);
                for (index, &position) in kept.iter().enumerate() {
                    values[start + position] = random(formats[operand], rng);
                    let item = if is_sparse { item / 2 + index } else { item };
                    for &lane in &lanes {
                        registers[operand].set(
                            lane,
                            item,
                            encode(values[start + position], operand),
                        );
                        if is_sparse {
                            registers[3].set(lane, item, (position as u64, 2));
                        }
                    }
                }
            }
        }
    }
    let mut expected = Vec::new();
    for (row, a) in factors[0].iter().enumerate() {
        for (column, b) in factors[1][row - row % size..][..size].iter().enumerate() {
            let (lane, item) = instruction.result_place(row / size, row % size, column);
            let addend = rng.i32(1..9);
            registers[2].set(lane, item, encode(addend, 2));
            let products = a.iter().zip(b).map(|(a, b)| a * b);
            expected.push((lane, item, encode(addend + products.sum::<i32>(), 2)));
        }
    }

    let result = Buffer::<u32>::zeroed(64 * WORDS)?;
    let address = |registers: &Registers| Ok(Buffer::new(&registers.0)?.address());
    let mut arguments = registers.iter().map(address).collect::<Result<Vec<_>>>()?;
    arguments.push(result.address());
    module.run(&instruction.name, 1, instruction.lanes, &arguments)?;
    let result = Registers(result.read()?);
    let is_right = |&(lane, item, value): &_| result.holds(lane, item, value);
    ensure!(
        expected.iter().all(is_right),
        "{} gives a wrong product",
        instruction.name
    );
    Ok(())
}
