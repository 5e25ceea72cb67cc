//! A Cholesky factorisation through hipSOLVER. The matrices are column-major.

use std::cmp::Ordering;
use std::ptr::null_mut;

use rocm_libs_sys::hipsolver::*;

use crate::buffer::Buffer;
use crate::values::{compare, eighths};
use crate::Outcome;

const ORDER: usize = 13;

/// The factor is unique, so hipSOLVER must recover the one from which the CPU built the matrix.
pub fn cholesky() -> Outcome {
    let positions = || (0..ORDER * ORDER).map(|index| (index % ORDER, index / ORDER));
    let entry = |((row, column), value): (_, f32)| match usize::cmp(&row, &column) {
        Ordering::Less => 0.0,
        Ordering::Equal => 6.0 + value,
        Ordering::Greater => value,
    };
    let factor = Vec::from_iter(positions().zip(eighths(ORDER * ORDER, 9)).map(entry));
    // The upper triangle is neither read nor written, so it can be zero as in the factor.
    let lower_product = |(row, column): (usize, usize)| {
        let terms = factor.chunks(ORDER).filter(|_| row >= column);
        terms.map(|values| values[row] * values[column]).sum()
    };
    let mut matrix: Vec<f32> = positions().map(lower_product).collect();

    let (found, failed_minor) = factorise(&matrix)?;
    assert_eq!(failed_minor, 0);
    compare("the factor", &found, &factor, 1e-4)?;

    matrix[4 * ORDER + 4] = -1.0;
    assert_eq!(factorise(&matrix)?.1, 5);
    Ok(())
}

/// The lower factor, and the order of the first minor that is not positive definite, or 0.
fn factorise(matrix: &[f32]) -> Result<(Vec<f32>, i32), rocm_hip_sys::Error> {
    let (matrix, info) = (Buffer::new(matrix)?, Buffer::new(&[-1])?);
    let (order, lower, values) = (ORDER as i32, HIPBLAS_FILL_MODE_LOWER, matrix.as_ptr());
    let (mut handle, mut size) = (null_mut(), 0);
    // SAFETY: the matrix has that order, and the workspace the size that hipSOLVER asks for.
    unsafe {
        check(hipsolverCreate(&mut handle))?;
        check(hipsolverSpotrf_bufferSize(
            handle, lower, order, values, order, &mut size,
        ))?;
        let workspace = Buffer::new(&vec![0.0; size.max(1) as usize])?;
        #[rustfmt::skip]
        check(hipsolverSpotrf(
            handle, lower, order, values, order, workspace.as_ptr(), size, info.as_ptr(),
        ))?;
        let result = (matrix.to_vec()?, info.to_vec()?[0]);
        check(hipsolverDestroy(handle))?;
        Ok(result)
    }
}
