//! Asks hipBLAS which GPU it serves, and computes on the CPU if there is none:
//! `cargo run --example gpu_or_cpu --features hipblas`.

#[allow(dead_code)] // The result comes back by itself.
mod buffer;

use std::ptr::null_mut;

use buffer::Buffer;
use rocm_hip_sys::{self as hip, Device, Error};
use rocm_libs_sys::hipblas::{self, hipblasCreate, hipblasDestroy, hipblasSdot};

fn main() -> Result<(), Error> {
    let x: Vec<f32> = (1..=100).map(|n| n as f32).collect();
    match served_gpu() {
        Some(gpu) => println!("{} on {}", sum_of_squares_on(&gpu, &x)?, gpu.arch()),
        None => println!("{} on the CPU", x.iter().map(|x| x * x).sum::<f32>()),
    }
    Ok(())
}

fn served_gpu() -> Option<Device> {
    let tell = |reason: Error| eprintln!("note: {reason}");
    let gpus = hip::devices().map_err(tell).ok()?;
    let is_served = |gpu: &Device| hipblas::check_device(gpu.index()).map_err(tell).is_ok();
    gpus.into_iter().find(is_served)
}

fn sum_of_squares_on(gpu: &Device, x: &[f32]) -> Result<f32, Error> {
    // SAFETY: it takes a number.
    hip::check(unsafe { hip::hipSetDevice(gpu.index()) })?;
    let (on_gpu, length) = (Buffer::new(x)?, x.len() as i32);
    let (mut handle, mut sum) = (null_mut(), 0.0);
    // SAFETY: the buffer has that length, and the handle is destroyed after its last use.
    unsafe {
        hipblas::check(hipblasCreate(&mut handle))?;
        let x = on_gpu.as_ptr();
        hipblas::check(hipblasSdot(handle, length, x, 1, x, 1, &mut sum))?;
        hipblas::check(hipblasDestroy(handle))?;
    }
    Ok(sum)
}
