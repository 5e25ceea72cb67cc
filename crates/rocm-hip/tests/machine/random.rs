//! Random numbers.

use rocm_hip::rand::Rng;
use rocm_hip::ErrorKind;

use crate::support::{gpu, refused, Outcome};

fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let variance = values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / values.len() as f64;
    (mean, variance.sqrt())
}

pub fn gives_philox_and_the_right_distributions() -> Outcome {
    let (stream, other) = (gpu()?.stream()?, gpu()?.stream()?);
    let mut random = Rng::new(&stream, 0)?;
    let mut bits = stream.zeros::<u32>(4)?;
    random.bits(&mut bits)?;
    // The published vector of Philox4x32-10.
    assert_eq!(
        other.download(&bits)?,
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]
    );

    let mut uniform = stream.zeros::<f32>(1003)?;
    random.uniform(&mut uniform.slice_mut(1..1002))?;
    let uniform = Vec::from_iter(stream.download(&uniform)?.into_iter().map(f64::from));
    assert_eq!([uniform[0], uniform[1002]], [0.0; 2]);
    assert!(uniform[1..1002]
        .iter()
        .all(|&value| value > 0.0 && value <= 1.0));
    assert!((mean_and_deviation(&uniform).0 - 0.5).abs() < 0.05);

    let mut normal = stream.zeros::<f64>(1001)?;
    random.normal(&mut normal, 10.0, 2.0)?;
    let (mean, deviation) = mean_and_deviation(&stream.download(&normal)?);
    assert!(
        (mean - 10.0).abs() < 0.3 && (deviation - 2.0).abs() < 0.3,
        "{mean}, {deviation}"
    );
    refused(
        stream.capture(|_| random.bits(&mut bits)),
        ErrorKind::Capture,
        "every replay would repeat",
    );
    Ok(())
}
