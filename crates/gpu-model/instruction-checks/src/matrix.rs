//! Every matrix instruction of gfx908 against a plain matrix product.

use crate::gpu::{Buffer, Module};
use anyhow::{ensure, Result};
use fastrand::Rng;
use std::fmt::Write;

/// The size of a block's result, and how many blocks one instruction computes.
const SHAPES: [(usize, usize); 5] = [(32, 2), (32, 1), (16, 4), (16, 1), (4, 16)];
/// The format of A and B, that of the result, and how many values of A a lane holds.
const FORMATS: [(&str, &str, usize); 4] = [
    ("f32", "f32", 1),
    ("f16", "f32", 4),
    ("bf16", "f32", 2),
    ("i8", "i32", 4),
];

pub fn check(options: &[&str]) -> Result<()> {
    let mut source = include_str!("kernels/matrix.hip").to_owned();
    let mut kernels = Vec::new();
    for (size, blocks) in SHAPES {
        for (input, result, per_lane) in FORMATS {
            let depth = per_lane * 64 / (size * blocks);
            writeln!(
                source,
                "MULTIPLY({result}, {size}, {depth}, {blocks}, {input})"
            )?;
            kernels.push((format!("mfma_{size}x{depth}{input}"), size, depth, blocks));
        }
    }
    let module = Module::compile(&source, options)?;
    let mut rng = Rng::with_seed(13);
    // Every format holds these exactly, and so does `f32` their sums.
    let mut random = |count| -> Vec<f32> { (0..count).map(|_| rng.i8(..).into()).collect() };
    for (name, size, depth, blocks) in &kernels {
        let (a, b, mut d) = (
            random(blocks * size * depth),
            random(blocks * size * depth),
            random(blocks * size * size),
        );
        let buffers = [Buffer::new(&a)?, Buffer::new(&b)?, Buffer::new(&d)?];
        module.run(name, 1, 64, &buffers.each_ref().map(Buffer::address))?;
        for (index, element) in d.iter_mut().enumerate() {
            let (row, column) = (index / size, index / (size * size) * size + index % size);
            *element += (0..*depth)
                .map(|k| a[row * depth + k] * b[column * depth + k])
                .sum::<f32>();
        }
        ensure!(buffers[2].read()? == d, "{name} gives a wrong product");
    }
    println!("{} matrix instructions are right", kernels.len());
    Ok(())
}
