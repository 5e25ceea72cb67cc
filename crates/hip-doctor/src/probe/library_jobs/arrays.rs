//! Numbers on their way to the GPU and back.

use std::ptr::null_mut;

use rocm_hip_sys::{self as hip, check};

use crate::outcome::Fallible;

/// A copy of `values` on the current device.
pub fn upload<T: Copy>(values: &[T]) -> Fallible<*mut T> {
    let (mut memory, bytes) = (null_mut(), size_of_val(values));
    // SAFETY: both sides hold `bytes` bytes.
    unsafe {
        check(hip::hipMalloc(&mut memory, bytes))?;
        check(hip::hipMemcpy(
            memory,
            values.as_ptr().cast(),
            bytes,
            hip::hipMemcpyHostToDevice,
        ))?;
    }
    Ok(memory.cast())
}

/// Waits for the current device, and compares its `memory` with `expected`.
///
/// # Safety
///
/// `memory` holds as many numbers as `expected`.
pub unsafe fn expect<T: Copy + Default + Into<f64>>(
    memory: *const T,
    expected: &[T],
) -> Fallible<()> {
    let mut values = vec![T::default(); expected.len()];
    let (target, bytes) = (values.as_mut_ptr().cast(), size_of_val(expected));
    // SAFETY: both sides hold `bytes` bytes, and any bytes make a number.
    unsafe {
        check(hip::hipDeviceSynchronize())?;
        check(hip::hipMemcpy(
            target,
            memory.cast(),
            bytes,
            hip::hipMemcpyDeviceToHost,
        ))?;
    }
    let is_right = |(&value, &wanted): &(&T, &T)| (value.into() - wanted.into()).abs() < 1e-3;
    match values
        .iter()
        .zip(expected)
        .filter(|pair| !is_right(pair))
        .count()
    {
        0 => Ok(()),
        wrong => Err(format!("{wrong} of {} values are wrong", expected.len()).into()),
    }
}
