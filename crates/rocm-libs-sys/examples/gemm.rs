//! Multiplies two matrices with hipBLAS: `cargo run --example gemm --features hipblas`.

mod buffer;

use std::error::Error;
use std::ptr::null_mut;

use buffer::Buffer;
use rocm_libs_sys::hipblas::{self, *};

// C (M × N) = A (M × K) · B (K × N), all stored row by row.
const M: usize = 48;
const N: usize = 20;
const K: usize = 33;

fn main() -> Result<(), Box<dyn Error>> {
    // The first call would load it too. This says which package to install if it is absent.
    let library = hipblas::load()?;

    // Small integers, whose products and sums are exact in `f32`.
    let a: Vec<f32> = (0..M * K).map(|i| (i % 7) as f32 - 3.0).collect();
    let b: Vec<f32> = (0..K * N).map(|i| (i % 5) as f32 - 2.0).collect();
    let (device_a, device_b) = (Buffer::new(&a)?, Buffer::new(&b)?);
    let device_c = Buffer::new(&[0.0; M * N])?;

    let (m, n, k) = (M as i32, N as i32, K as i32);
    let (alpha, beta) = (1.0, 0.0);
    let mut handle = null_mut();
    // SAFETY: each buffer holds the matrix that the sizes describe.
    unsafe {
        hipblas::check(hipblasCreate(&mut handle))?;
        // BLAS stores column by column, and so sees each matrix transposed. It computes
        // Cᵀ = Bᵀ · Aᵀ if the operands swap places, and nothing has to be copied.
        #[rustfmt::skip]
        hipblas::check(hipblasSgemm(
            handle, HIPBLAS_OP_N, HIPBLAS_OP_N, n, m, k,
            &alpha, device_b.as_ptr(), n, device_a.as_ptr(), k,
            &beta, device_c.as_ptr(), n,
        ))?;
    }
    let c = device_c.to_vec()?;
    // SAFETY: the handle is not used again.
    hipblas::check(unsafe { hipblasDestroy(handle) })?;

    let expected = |i: usize| {
        (0..K)
            .map(|j| a[i / N * K + j] * b[j * N + i % N])
            .sum::<f32>()
    };
    let wrong = (0..M * N).filter(|&i| c[i] != expected(i)).count();
    if wrong > 0 {
        return Err(format!("{wrong} of {} values are wrong", M * N).into());
    }
    let path = library.path().display();
    println!("GEMM with {path}: all {} values are right", M * N);
    Ok(())
}
