//! Calls a library that rocm-hip does not wrap, hipFFT, on its buffers and in its order.

use std::ptr::null_mut;

use rocm_hip::{Gpu, Result};
use rocm_libs_sys::hipfft::{
    self, hipfftDestroy, hipfftExecC2C, hipfftPlan1d, hipfftSetStream, HIPFFT_C2C, HIPFFT_FORWARD,
};

const LEN: usize = 16;

pub fn main() -> Result<()> {
    let gpu = Gpu::open_default()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    // Three turns around the unit circle, as pairs of a real and an imaginary part.
    let angles = (0..LEN).map(|index| std::f32::consts::TAU * 3.0 * index as f32 / LEN as f32);
    let mut signal = stream.upload(&Vec::from_iter(
        angles.map(|angle| [angle.cos(), angle.sin()]),
    ))?;

    let mut plan = null_mut();
    stream.with_raw((&mut signal,), |stream, (signal,)| {
        // SAFETY: the buffer has the plan's number of complex values.
        unsafe {
            hipfft::check(hipfftPlan1d(&mut plan, LEN as i32, HIPFFT_C2C, 1))?;
            hipfft::check(hipfftSetStream(plan, stream))?;
            Ok(hipfft::check(hipfftExecC2C(
                plan,
                signal.cast(),
                signal.cast(),
                HIPFFT_FORWARD,
            ))?)
        }
    })?;
    // The other stream waits for the transform, as it would for a launch.
    let spectrum = other.download(&signal)?;
    // SAFETY: the plan's work has ended.
    hipfft::check(unsafe { hipfftDestroy(plan) })?;

    for (frequency, [real, imaginary]) in spectrum.into_iter().enumerate() {
        let expected = if frequency == 3 { LEN as f32 } else { 0.0 };
        assert!(
            (real - expected).hypot(imaginary) < 1e-3,
            "frequency {frequency} has {real} + {imaginary}i"
        );
    }
    println!("all {LEN} values are right");
    Ok(())
}
