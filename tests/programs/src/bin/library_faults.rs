//! A matrix product by rocBLAS whose caller makes the mistake that the argument names, or none.

use std::ffi::c_void;
use std::ptr::null_mut;

use rocm_hip_sys::*;
use rocm_libs_sys::rocblas::{self, rocblas_operation_none as PLAIN};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Odd, so that the library's tiles reach past the matrices.
const N: i32 = 37;
/// The distance between columns. Nothing sets the values between them.
const PITCH: i32 = 40;

fn matrix(columns: i32, is_set: bool) -> Result<*mut c_void> {
    let (mut start, column, pitch) = (null_mut(), 4 * N as usize, 4 * PITCH as usize);
    let (ones, columns) = (vec![1f32; (N * N) as usize], columns as usize);
    // SAFETY: both sides of the copy hold that many columns.
    unsafe {
        check(hipMalloc(&mut start, pitch * (columns - 1) + column))?;
        if is_set {
            let from = ones.as_ptr().cast();
            check(hipMemcpy2D(
                start,
                pitch,
                from,
                column,
                column,
                columns,
                hipMemcpyHostToDevice,
            ))?;
        }
    }
    Ok(start)
}

fn main() -> Result<()> {
    let mistake = std::env::args().nth(1).unwrap_or_default();
    let columns = |name| N - i32::from(mistake == name);
    let a = matrix(columns("short-input"), mistake != "unset-input")?;
    let (b, c) = (matrix(N, true)?, matrix(columns("short-output"), false)?);
    let beta = f32::from(mistake == "unset-addend");
    let (mut handle, mut stream, mut first) = (null_mut(), null_mut(), 0f32);
    // SAFETY: it is sound with no mistake. With one, the software GPU has to stop it.
    unsafe {
        check(hipStreamCreateWithFlags(&mut stream, hipStreamNonBlocking))?;
        rocblas::check(rocblas::rocblas_create_handle(&mut handle))?;
        rocblas::check(rocblas::rocblas_set_stream(handle, stream))?;
        rocblas::check(rocblas::rocblas_sgemm(
            handle,
            PLAIN,
            PLAIN,
            N,
            N,
            N,
            &1.0,
            a.cast(),
            PITCH,
            b.cast(),
            PITCH,
            &beta,
            c.cast(),
            PITCH,
        ))?;
        if mistake != "no-wait" {
            check(hipStreamSynchronize(stream))?;
        }
        check(hipMemcpyDtoH((&raw mut first).cast(), c, 4))?;
        check(hipDeviceSynchronize())?;
    }
    println!("the first value is {first}");
    Ok(())
}
