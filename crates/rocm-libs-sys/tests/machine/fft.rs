//! A complex FFT through hipFFT, against the definition of the transform.

use std::f64::consts::TAU;
use std::ptr::null_mut;

use rocm_libs_sys::hipfft::*;

use crate::buffer::Buffer;
use crate::values::{compare, eighths};
use crate::Outcome;

/// With the factors 2, 3 and 5, each of which has its own butterfly.
const LENGTH: usize = 60;

/// Both slices hold pairs of a real and an imaginary part.
fn on_cpu(signal: &[f32]) -> Vec<f32> {
    let coefficient = |frequency: usize| {
        let terms = signal.chunks(2).enumerate();
        let sum = terms.fold([0.0; 2], |[real, imaginary], (time, value)| {
            let (sin, cos) = (-TAU * (frequency * time) as f64 / LENGTH as f64).sin_cos();
            let (x, y) = (f64::from(value[0]), f64::from(value[1]));
            [real + x * cos - y * sin, imaginary + x * sin + y * cos]
        });
        sum.map(|part| part as f32)
    };
    (0..LENGTH).flat_map(coefficient).collect()
}

pub fn there_and_back() -> Outcome {
    let signal = eighths(2 * LENGTH, 5);
    let buffer = Buffer::new(&signal)?;
    let (values, mut plan) = (buffer.as_ptr().cast(), null_mut());
    // SAFETY: the buffer holds `LENGTH` complex numbers, and is aligned for them.
    unsafe {
        check(hipfftPlan1d(&mut plan, LENGTH as i32, HIPFFT_C2C, 1))?;
        check(hipfftExecC2C(plan, values, values, HIPFFT_FORWARD))?;
        compare("the spectrum", &buffer.to_vec()?, &on_cpu(&signal), 1e-4)?;
        check(hipfftExecC2C(plan, values, values, HIPFFT_BACKWARD))?;
        // Neither direction normalises.
        let scaled = Vec::from_iter(signal.iter().map(|part| part * LENGTH as f32));
        compare("the signal", &buffer.to_vec()?, &scaled, 1e-3)?;
        Ok(check(hipfftDestroy(plan))?)
    }
}
