//! Kernels of the kind that machine-learning code is made of, against the host's results in `f64`.

use crate::gpu::{Buffer, Module};
use anyhow::{ensure, Result};
use fastrand::Rng;
use half::f16;

const GROUP_SIZE: usize = 256;
const ROWS: usize = 5;
/// No multiple of a group or a wave, so that the last ones are partly inactive.
const WIDTH: usize = 1001;

pub fn check(options: &[&str]) -> Result<()> {
    let module = Module::compile(include_str!("kernels/workloads.hip"), options)?;
    let rng = &mut Rng::with_seed(13);
    softmax(&module, rng)?;
    rms_norm(&module, rng)?;
    tiled_matmul(&module, rng)?;
    shuffle_sum(&module, rng)?;
    histogram(&module, rng)
}

/// Values from -8 to 8.
fn random(rng: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| 16.0 * rng.f32() - 8.0).collect()
}

fn compare<T: Into<f64>>(
    name: &str,
    found: Vec<T>,
    expected: &[f64],
    relative_error: f64,
) -> Result<()> {
    ensure!(
        found.len() == expected.len(),
        "{name} has {} values",
        found.len()
    );
    for (index, (found, expected)) in found.into_iter().map(Into::into).zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= relative_error * expected.abs();
        ensure!(is_close, "{name}: value {index} is {found}, not {expected}");
    }
    println!("{name}: all {} values are right", expected.len());
    Ok(())
}

fn softmax(module: &Module, rng: &mut Rng) -> Result<()> {
    let mut x = random(rng, ROWS * WIDTH);
    // A masked position, and a row whose exponentials overflow unless its maximum is subtracted.
    x[3] = f32::NEG_INFINITY;
    for value in &mut x[WIDTH..2 * WIDTH] {
        *value += 200.0;
    }
    let expected = x.chunks(WIDTH).flat_map(|row| {
        let exponentials = row.iter().map(|&value| f64::from(value).exp());
        let total: f64 = exponentials.clone().sum();
        exponentials.map(move |value| value / total)
    });
    let (input, output) = (Buffer::new(&x)?, Buffer::<f32>::zeroed(x.len())?);
    module.run(
        "softmax",
        ROWS,
        GROUP_SIZE,
        &[input.address(), output.address(), WIDTH as u64],
    )?;
    compare(
        "softmax",
        output.read()?,
        &expected.collect::<Vec<_>>(),
        2e-6,
    )
}

fn rms_norm(module: &Module, rng: &mut Rng) -> Result<()> {
    let (mut x, weights) = (random(rng, ROWS * WIDTH), random(rng, WIDTH));
    x[..WIDTH].fill(0.0);
    let expected = x.chunks(WIDTH).flat_map(|row| {
        let squares: f64 = row.iter().map(|&value| f64::from(value).powi(2)).sum();
        let root = (squares / WIDTH as f64 + 1e-5).sqrt();
        row.iter()
            .zip(&weights)
            .map(move |(&value, &weight)| f64::from(value) * f64::from(weight) / root)
    });
    let (input, scales, output) = (
        Buffer::new(&x)?,
        Buffer::new(&weights)?,
        Buffer::<f32>::zeroed(x.len())?,
    );
    module.run(
        "rms_norm",
        ROWS,
        GROUP_SIZE,
        &[
            input.address(),
            scales.address(),
            output.address(),
            WIDTH as u64,
        ],
    )?;
    compare(
        "RMSNorm",
        output.read()?,
        &expected.collect::<Vec<_>>(),
        1e-6,
    )
}

fn tiled_matmul(module: &Module, rng: &mut Rng) -> Result<()> {
    let (rows, columns, depth) = (37usize, 29usize, 53);
    // With sixteenths, the sums are exact in `f32`, so only the last rounding remains.
    let mut matrix = |count| -> Vec<f16> {
        (0..count)
            .map(|_| f16::from_f32(f32::from(rng.i8(..)) / 16.0))
            .collect()
    };
    let (a, b) = (matrix(rows * depth), matrix(depth * columns));
    let element = |index: usize| {
        let products = (0..depth).map(|k| {
            a[index / columns * depth + k].to_f64() * b[k * columns + index % columns].to_f64()
        });
        f16::from_f64(products.sum()).to_f64()
    };
    let buffers = [
        Buffer::new(&a)?,
        Buffer::new(&b)?,
        Buffer::zeroed(rows * columns)?,
    ];
    let arguments = [
        buffers.each_ref().map(Buffer::address),
        [rows, columns, depth].map(|size| size as u64),
    ];
    module.run(
        "tiled_matmul",
        rows.div_ceil(16) * columns.div_ceil(16),
        GROUP_SIZE,
        arguments.as_flattened(),
    )?;
    compare(
        "f16 tiled matmul",
        buffers[2].read()?,
        &(0..rows * columns).map(element).collect::<Vec<_>>(),
        0.0,
    )
}

fn shuffle_sum(module: &Module, rng: &mut Rng) -> Result<()> {
    // Small integers add up exactly in any order.
    let x: Vec<f32> = (0..10 * WIDTH).map(|_| rng.i8(..).into()).collect();
    let (input, total) = (Buffer::new(&x)?, Buffer::<f32>::zeroed(1)?);
    module.run(
        "shuffle_sum",
        7,
        GROUP_SIZE,
        &[input.address(), total.address(), x.len() as u64],
    )?;
    compare(
        "shuffle reduction",
        total.read()?,
        &[x.iter().copied().map(f64::from).sum()],
        0.0,
    )
}

fn histogram(module: &Module, rng: &mut Rng) -> Result<()> {
    // Skewed, so that lanes often update the same bin.
    let bytes: Vec<u8> = (0..20 * WIDTH).map(|_| rng.u8(..) >> rng.u8(..8)).collect();
    let mut expected = [0.0; 256];
    for &byte in &bytes {
        expected[usize::from(byte)] += 1.0;
    }
    let (input, counts) = (Buffer::new(&bytes)?, Buffer::<u32>::zeroed(256)?);
    module.run(
        "histogram",
        7,
        GROUP_SIZE,
        &[input.address(), counts.address(), bytes.len() as u64],
    )?;
    compare("atomic histogram", counts.read()?, &expected, 0.0)
}
