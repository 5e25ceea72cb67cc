//! A matrix in compressed sparse rows times a vector, through hipSPARSE.

use std::ptr::{addr_of, null_mut};

use rocm_hip_sys::HIP_R_32F;
use rocm_libs_sys::hipsparse::*;

use crate::buffer::Buffer;
use crate::values::{compare, eighths};
use crate::Outcome;

const ROWS: usize = 45;
const COLUMNS: usize = 71;

/// Computes `y = alpha · matrix · x + beta · y`.
pub fn matrix_times_vector() -> Outcome {
    // Row 0 is empty, row 1 is full, and the others thin out.
    let columns_of =
        |row: usize| (0..COLUMNS).filter(move |column| row > 0 && (column + 1) % row == 0);
    let (mut offsets, mut columns) = (vec![0], Vec::new());
    for row in 0..ROWS {
        columns.extend(columns_of(row).map(|column| column as i32));
        offsets.push(columns.len() as i32);
    }
    let (values, x, y) = (
        eighths(columns.len(), 6),
        eighths(COLUMNS, 7),
        eighths(ROWS, 8),
    );
    let (alpha, beta) = (2.0f32, 0.5f32);
    let on_cpu = |row: usize| {
        let entries = columns_of(row).zip(&values[offsets[row] as usize..]);
        alpha
            * entries
                .map(|(column, value)| value * x[column])
                .sum::<f32>()
            + beta * y[row]
    };
    let expected = Vec::from_iter((0..ROWS).map(on_cpu));

    let (offsets, columns) = (Buffer::new(&offsets)?, Buffer::new(&columns)?);
    let count = values.len() as i64;
    let (values, x, y) = (Buffer::new(&values)?, Buffer::new(&x)?, Buffer::new(&y)?);
    let (alpha, beta) = (addr_of!(alpha).cast(), addr_of!(beta).cast());
    let (operation, algorithm) = (
        HIPSPARSE_OPERATION_NON_TRANSPOSE,
        HIPSPARSE_SPMV_ALG_DEFAULT,
    );
    let (mut handle, mut matrix, mut of_x, mut of_y) =
        (null_mut(), null_mut(), null_mut(), null_mut());
    // SAFETY: each descriptor gets the sizes and types of its buffers, which outlive it.
    unsafe {
        check(hipsparseCreate(&mut handle))?;
        #[rustfmt::skip]
        check(hipsparseCreateCsr(
            &mut matrix, ROWS as i64, COLUMNS as i64, count,
            offsets.as_ptr().cast(), columns.as_ptr().cast(), values.as_ptr().cast(),
            HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HIP_R_32F,
        ))?;
        for (vector, length, buffer) in [(&mut of_x, COLUMNS, &x), (&mut of_y, ROWS, &y)] {
            let values = buffer.as_ptr().cast();
            check(hipsparseCreateDnVec(
                vector,
                length as i64,
                values,
                HIP_R_32F,
            ))?;
        }
        let mut bytes = 0;
        check(hipsparseSpMV_bufferSize(
            handle, operation, alpha, matrix, of_x, beta, of_y, HIP_R_32F, algorithm, &mut bytes,
        ))?;
        // If hipSPARSE asks for no bytes it requires a null pointer, which an empty buffer has.
        let workspace = Buffer::new(&vec![0u8; bytes])?;
        let space = workspace.as_ptr().cast();
        check(hipsparseSpMV(
            handle, operation, alpha, matrix, of_x, beta, of_y, HIP_R_32F, algorithm, space,
        ))?;
        compare("y", &y.to_vec()?, &expected, 0.0)?;

        check(hipsparseDestroyDnVec(of_x))?;
        check(hipsparseDestroyDnVec(of_y))?;
        check(hipsparseDestroySpMat(matrix))?;
        Ok(check(hipsparseDestroy(handle))?)
    }
}
