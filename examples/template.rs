//! Compiles one kernel template for two element types at run time, launches both and checks every
//! value: `cargo run --example template`.

use std::error::Error;
use std::ffi::{c_void, CStr};
use std::ptr::{addr_of_mut, null_mut};

use rocm_hip_sys::*;

const SOURCE: &str = r#"
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "square.h"

template <typename T> __global__ void square_each(T* values) {
    values[threadIdx.x] = square(values[threadIdx.x]);
}
"#;

const SQUARE_H: &str = r#"
#pragma once
template <typename T> __device__ T square(T x) { return x * x; }
"#;

const FOR_F32: &str = "square_each<float>";
const FOR_F16: &str = "square_each<__half>";

fn main() -> Result<(), Box<dyn Error>> {
    // On a laptop, device 0 is often the integrated GPU.
    let device = devices()?.into_iter().min_by_key(Device::is_integrated);
    let device = device.ok_or("HIP finds no GPU; hip-doctor says why")?;

    let compiled = rtc::Program::new(SOURCE)
        .file_name("square_each.hip")
        .header("square.h", SQUARE_H)
        .name_expression(FOR_F32)
        .name_expression(FOR_F16)
        .option("-Wall")
        .compile(device.arch())?;
    eprint!("{}", compiled.log());
    let symbol = |expression| compiled.symbol(expression).ok_or("not a name expression");

    // Both types hold these numbers and their squares exactly.
    let numbers: Vec<f32> = (1..=32u8).map(f32::from).collect();
    let squares: Vec<f32> = numbers.iter().map(|x| x * x).collect();
    let mut singles = numbers.clone();
    let mut halves: Vec<u16> = numbers.iter().map(f16_bits).collect();

    // SAFETY: the code object is hiprtc's, and each kernel gets elements of its own type.
    unsafe {
        check(hipSetDevice(device.index()))?;
        let mut module = null_mut();
        check(hipModuleLoadData(
            &mut module,
            compiled.code().as_ptr().cast(),
        ))?;
        launch(module, symbol(FOR_F32)?, &mut singles)?;
        launch(module, symbol(FOR_F16)?, &mut halves)?;
        check(hipModuleUnload(module))?;
    }

    if singles != squares || !halves.iter().copied().eq(squares.iter().map(f16_bits)) {
        return Err(format!("wrong values: {singles:?} and {halves:x?}").into());
    }
    for expression in [FOR_F32, FOR_F16] {
        let (symbol, count) = (symbol(expression)?.to_string_lossy(), numbers.len());
        println!("{expression} is {symbol}: all {count} values are right");
    }
    Ok(())
}

/// Runs the kernel `symbol` on `values`, in one block with a thread for each.
///
/// # Safety
///
/// `module` must be loaded, and the kernel's only parameter must be a pointer to `T`.
unsafe fn launch<T: Copy>(
    module: hipModule_t,
    symbol: &CStr,
    values: &mut [T],
) -> Result<(), Box<dyn Error>> {
    let threads = u32::try_from(values.len())?;
    let (host, bytes) = (values.as_mut_ptr().cast(), std::mem::size_of_val(values));
    let (mut kernel, mut buffer) = (null_mut(), null_mut());
    // SAFETY: both buffers hold `bytes` bytes, and the caller vouches for the kernel.
    unsafe {
        check(hipModuleGetFunction(&mut kernel, module, symbol.as_ptr()))?;
        check(hipMalloc(&mut buffer, bytes))?;
        check(hipMemcpy(buffer, host, bytes, hipMemcpyHostToDevice))?;
        let mut arguments: [*mut c_void; 1] = [addr_of_mut!(buffer).cast()];
        #[rustfmt::skip]
        check(hipModuleLaunchKernel(
            kernel, 1, 1, 1, threads, 1, 1, 0, null_mut(), arguments.as_mut_ptr(), null_mut(),
        ))?;
        check(hipMemcpy(host, buffer, bytes, hipMemcpyDeviceToHost))?;
        check(hipFree(buffer))?;
    }
    Ok(())
}

/// The bits of a positive, normal number that `f16` holds exactly. Real programs use the `half` crate.
fn f16_bits(number: &f32) -> u16 {
    const EXPONENT_BIAS_DIFFERENCE: u32 = (127 - 15) << 10;
    ((number.to_bits() >> 13) - EXPONENT_BIAS_DIFFERENCE) as u16
}
