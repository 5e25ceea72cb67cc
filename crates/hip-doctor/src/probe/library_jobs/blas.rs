//! One matrix product, through each of the three libraries that offer it.

use std::ptr::{addr_of, null_mut};

use rocm_hip_sys::{HIP_R_16F, HIP_R_32F};

use super::arrays::{expect, upload};
use crate::outcome::Fallible;

const ORDER: usize = 8;
const N: i32 = ORDER as i32;

/// The factors and the room for the result, on the device.
struct Product {
    a: *mut f32,
    b: *mut f32,
    c: *mut f32,
    expected: Vec<f32>,
}

impl Product {
    fn new() -> Fallible<Self> {
        let [a, b, expected] = on_cpu();
        Ok(Self {
            a: upload(&a)?,
            b: upload(&b)?,
            c: upload(&[0.0; ORDER * ORDER])?,
            expected,
        })
    }
}

/// Two column-major matrices of small integers, and their product, which is exact.
fn on_cpu() -> [Vec<f32>; 3] {
    let matrix = |period| Vec::from_iter((0..ORDER * ORDER).map(|i| (i % period + 1) as f32));
    let (a, b) = (matrix(5), matrix(7));
    let entry = |i: usize| {
        let term = |k| a[k * ORDER + i % ORDER] * b[i / ORDER * ORDER + k];
        (0..ORDER).map(term).sum()
    };
    let product = (0..ORDER * ORDER).map(entry).collect();
    [a, b, product]
}

/// The product's kernel comes from a file, and that of the vector operation from the library itself.
pub fn rocblas() -> Fallible<()> {
    use rocm_libs_sys::rocblas::*;
    let Product { a, b, c, expected } = Product::new()?;
    let (mut handle, plain) = (null_mut(), rocblas_operation_none);
    let (x, y) = (upload(&[1.0, 2.0, 3.0])?, upload(&[10.0, 20.0, 30.0])?);
    // SAFETY: each matrix has that order, and each vector three numbers.
    unsafe {
        check(rocblas_create_handle(&mut handle))?;
        #[rustfmt::skip]
        check(rocblas_sgemm(handle, plain, plain, N, N, N, &1.0, a, N, b, N, &0.0, c, N))?;
        expect(c, &expected)?;
        check(rocblas_saxpy(handle, 3, &2.0, x, 1, y, 1))?;
        expect(y, &[12.0, 24.0, 36.0])
    }
}

pub fn hipblas() -> Fallible<()> {
    use rocm_libs_sys::hipblas::*;
    let Product { a, b, c, expected } = Product::new()?;
    let (mut handle, plain) = (null_mut(), HIPBLAS_OP_N);
    // SAFETY: each matrix has that order.
    unsafe {
        check(hipblasCreate(&mut handle))?;
        #[rustfmt::skip]
        check(hipblasSgemm(handle, plain, plain, N, N, N, &1.0, a, N, b, N, &0.0, c, N))?;
        expect(c, &expected)
    }
}

/// In halves, which are what it is made for. A build need not have kernels for floats.
pub fn hipblaslt() -> Fallible<()> {
    use rocm_libs_sys::hipblaslt::*;
    let [a, b, expected] = on_cpu().map(|matrix| halves(&matrix));
    let (a, b) = (upload(&a)?, upload(&b)?);
    let c = upload(&[0u16; ORDER * ORDER])?;
    let (mut handle, mut matmul, mut wishes, mut shape) =
        (null_mut(), null_mut(), null_mut(), null_mut());
    let (mut best, mut found) = (hipblasLtMatmulHeuristicResult_t::default(), 0);
    let (one, zero, order) = (1f32, 0f32, ORDER as u64);
    // SAFETY: the layout describes each matrix, and with no wish for a workspace the kernel needs none.
    unsafe {
        check(hipblasLtCreate(&mut handle))?;
        check(hipblasLtMatrixLayoutCreate(
            &mut shape,
            HIP_R_16F,
            order,
            order,
            N.into(),
        ))?;
        check(hipblasLtMatmulDescCreate(
            &mut matmul,
            HIPBLAS_COMPUTE_32F,
            HIP_R_32F,
        ))?;
        check(hipblasLtMatmulPreferenceCreate(&mut wishes))?;
        check(hipblasLtMatmulAlgoGetHeuristic(
            handle, matmul, shape, shape, shape, shape, wishes, 1, &mut best, &mut found,
        ))?;
        if found == 0 {
            return Err("it offers no kernel for a product of halves".into());
        }
        #[rustfmt::skip]
        check(hipblasLtMatmul(
            handle, matmul, addr_of!(one).cast(), a.cast(), shape, b.cast(), shape, addr_of!(zero).cast(),
            c.cast(), shape, c.cast(), shape, &best.algo, null_mut(), 0, null_mut(),
        ))?;
        expect(c, &expected)
    }
}

/// The bits of integers from 1 to 2048, which a half holds exactly: its exponent's bias is 112 lower.
fn halves(values: &[f32]) -> Vec<u16> {
    let half = |value: &f32| ((value.to_bits() >> 13) - (112 << 10)) as u16;
    values.iter().map(half).collect()
}
