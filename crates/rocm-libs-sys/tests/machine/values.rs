//! The jobs' inputs, and the comparison of their results.

use crate::Outcome;

/// Multiples of 1/8 between -2 and 2, the same for a seed on every run. They are exact in `f16`,
/// and short sums of their products are exact in `f32`, in any order.
pub fn eighths(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let eighth = |_| f32::from(random.i8(-16..=16)) / 8.0;
    (0..count).map(eighth).collect()
}

/// Fails if a value is further than `tolerance` from the expected one, or is NaN.
pub fn compare(what: &str, actual: &[f32], expected: &[f32], tolerance: f32) -> Outcome {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let is_close = |index: usize| (actual[index] - expected[index]).abs() <= tolerance;
    let wrong: Vec<_> = (0..actual.len()).filter(|&i| !is_close(i)).collect();
    let Some(&first) = wrong.first() else {
        return Ok(());
    };
    Err(format!(
        "{what}: {} of {} values are wrong; value {first} is {}, not {}",
        wrong.len(),
        actual.len(),
        actual[first],
        expected[first]
    )
    .into())
}
