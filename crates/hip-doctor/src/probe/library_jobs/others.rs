//! The jobs of hipRAND, hipSPARSE, hipSOLVER, hipFFT and MIOpen.

use std::ptr::{addr_of, null_mut};

use super::arrays::{expect, upload};
use crate::outcome::Fallible;

pub fn philox() -> Fallible<()> {
    use rocm_libs_sys::hiprand::*;
    /// What Philox4x32-10 makes of a zero counter and a zero key.
    const FIRST: [u32; 4] = [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8];
    let (numbers, mut generator) = (upload(&[0; 4])?, null_mut());
    // SAFETY: the buffer holds four numbers.
    unsafe {
        check(hiprandCreateGenerator(
            &mut generator,
            HIPRAND_RNG_PSEUDO_PHILOX4_32_10,
        ))?;
        check(hiprandSetPseudoRandomGeneratorSeed(generator, 0))?;
        check(hiprandGenerate(generator, numbers, 4))?;
        expect(numbers, &FIRST)
    }
}

pub fn gather() -> Fallible<()> {
    use rocm_libs_sys::hipsparse::*;
    let dense = upload(&[10.0, 20.0, 30.0, 40.0, 50.0])?;
    let (indices, sparse, mut handle) = (upload(&[0, 3, 4])?, upload(&[0.0; 3])?, null_mut());
    // SAFETY: there are three indices and values, and each index lies within `dense`.
    unsafe {
        check(hipsparseCreate(&mut handle))?;
        check(hipsparseSgthr(
            handle,
            3,
            dense,
            sparse,
            indices,
            HIPSPARSE_INDEX_BASE_ZERO,
        ))?;
        expect(sparse, &[10.0, 40.0, 50.0])
    }
}

pub fn cholesky() -> Fallible<()> {
    use rocm_libs_sys::hipsolver::*;
    // By columns. The upper triangle is neither read nor written.
    let matrix = upload(&[4.0, 2.0, 6.0, 0.0, 10.0, 9.0, 0.0, 0.0, 14.0])?;
    let factor = [2.0, 1.0, 3.0, 0.0, 3.0, 2.0, 0.0, 0.0, 1.0];
    let (info, lower) = (upload(&[0])?, HIPBLAS_FILL_MODE_LOWER);
    let (mut handle, mut size) = (null_mut(), 0);
    // SAFETY: the matrix has order 3, and the workspace the size that hipSOLVER asks for.
    unsafe {
        check(hipsolverCreate(&mut handle))?;
        check(hipsolverSpotrf_bufferSize(
            handle, lower, 3, matrix, 3, &mut size,
        ))?;
        let workspace = upload(&vec![0.0; size.max(1) as usize])?;
        check(hipsolverSpotrf(
            handle, lower, 3, matrix, 3, workspace, size, info,
        ))?;
        expect(matrix, &factor)
    }
}

pub fn fft() -> Fallible<()> {
    use rocm_libs_sys::hipfft::*;
    // Pairs of a real and an imaginary part.
    let signal = upload(&[1f32, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0])?;
    let mut plan = null_mut();
    // SAFETY: the buffer holds four complex numbers, and is aligned for them.
    unsafe {
        check(hipfftPlan1d(&mut plan, 4, HIPFFT_C2C, 1))?;
        check(hipfftExecC2C(
            plan,
            signal.cast(),
            signal.cast(),
            HIPFFT_FORWARD,
        ))?;
        expect(signal, &[10.0, 0.0, -2.0, 2.0, -2.0, 0.0, -2.0, -2.0])
    }
}

pub fn softmax() -> Fallible<()> {
    use rocm_libs_sys::miopen::*;
    let shares = [0.1f32, 0.2, 0.3, 0.4];
    let (x, y) = (upload(&shares.map(f32::ln))?, upload(&[0.0; 4])?);
    let (mut handle, mut shape, one, zero) = (null_mut(), null_mut(), 1f32, 0f32);
    // SAFETY: the descriptor describes both buffers, and the scalars are floats.
    unsafe {
        check(miopenCreateWithStream(&mut handle, null_mut()))?;
        check(miopenCreateTensorDescriptor(&mut shape))?;
        check(miopenSet4dTensorDescriptor(shape, miopenFloat, 1, 4, 1, 1))?;
        #[rustfmt::skip]
        check(miopenSoftmaxForward(
            handle, addr_of!(one).cast(), shape, x.cast(), addr_of!(zero).cast(), shape, y.cast(),
        ))?;
        expect(y, &shares)
    }
}
