//! Matrix products through hipBLAS, rocBLAS and hipBLASLt. All matrices are column-major.

use std::mem::size_of_val;
use std::ptr::{addr_of, null_mut};

use half::f16;
use rocm_hip_sys::{Error, HIP_R_16F, HIP_R_32F};
use rocm_libs_sys::{hipblas, hipblaslt, rocblas};

use crate::buffer::Buffer;
use crate::values::{compare, eighths};
use crate::Outcome;

// No size is a multiple of a kernel's tile, and no two are alike.
const M: i32 = 37;
const N: i32 = 19;
const K: i32 = 23;
const ALPHA: f32 = 1.5;
const BETA: f32 = -0.5;

/// The leading dimension of every matrix: more than its rows, so that a write to the padding shows.
const STRIDE: i32 = 41;

/// The operands of `ALPHA · op(a) · op(b) + BETA · c`.
struct Product {
    /// Whether `a` and `b` are stored transposed.
    transposed: [bool; 2],
    matrices: [Vec<f32>; 3],
}

impl Product {
    fn new(transposed: [bool; 2]) -> Self {
        let matrices = [1, 2, 3].map(|seed| eighths((STRIDE * M) as usize, seed));
        Self {
            transposed,
            matrices,
        }
    }

    /// `c` afterwards, with its padding unchanged.
    fn on_cpu(&self, bias: &[f32]) -> Vec<f32> {
        let position = |row: i32, column: i32| (column * STRIDE + row) as usize;
        let element = |operand: usize, row, column| {
            let values = &self.matrices[operand];
            if self.transposed[operand] {
                values[position(column, row)]
            } else {
                values[position(row, column)]
            }
        };
        let mut c = self.matrices[2].clone();
        for (row, column) in (0..M).flat_map(|row| (0..N).map(move |column| (row, column))) {
            let products = (0..K).map(|k| element(0, row, k) * element(1, k, column));
            let value = &mut c[position(row, column)];
            *value = ALPHA * products.sum::<f32>() + BETA * *value + bias[row as usize];
        }
        c
    }

    fn upload<T: Copy + Default>(&self, convert: fn(f32) -> T) -> Result<[Buffer<T>; 3], Error> {
        let [a, b, c] = [0, 1, 2].map(|operand| {
            let values = self.matrices[operand].iter().copied();
            Buffer::new(&Vec::from_iter(values.map(convert)))
        });
        Ok([a?, b?, c?])
    }
}

const NO_BIAS: [f32; M as usize] = [0.0; M as usize];

/// Checks `multiply` with each operand plain and transposed. `operations` has the library's codes
/// for those two cases.
fn with_every_transposition<Operation: Copy>(
    operations: [Operation; 2],
    multiply: impl Fn([Operation; 2], [*mut f32; 3]) -> Result<(), Error>,
) -> Outcome {
    for transposed in [[false, false], [true, false], [false, true], [true, true]] {
        let product = Product::new(transposed);
        let [a, b, c] = product.upload(f32::from)?;
        let chosen = transposed.map(|is_transposed| operations[usize::from(is_transposed)]);
        multiply(chosen, [a.as_ptr(), b.as_ptr(), c.as_ptr()])?;
        let what = format!("transposed {transposed:?}");
        compare(&what, &c.to_vec()?, &product.on_cpu(&NO_BIAS), 0.0)?;
    }
    Ok(())
}

/// The CPU rounds its exact result once, and a kernel may round twice.
fn compare_f16(actual: &Buffer<f16>, expected: &[f32]) -> Outcome {
    let actual = Vec::from_iter(actual.to_vec()?.into_iter().map(f32::from));
    let largest = expected.iter().fold(0.0, |max, value| value.abs().max(max));
    compare("f16", &actual, expected, largest * f32::from(f16::EPSILON))
}

pub fn sgemm() -> Outcome {
    use hipblas::*;
    let mut handle = null_mut();
    // SAFETY: the matrices have `M` columns of `STRIDE` values, which no size exceeds.
    unsafe {
        check(hipblasCreate(&mut handle))?;
        with_every_transposition([HIPBLAS_OP_N, HIPBLAS_OP_T], |[op_a, op_b], [a, b, c]| {
            check(hipblasSgemm(
                handle, op_a, op_b, M, N, K, &ALPHA, a, STRIDE, b, STRIDE, &BETA, c, STRIDE,
            ))
        })?;
        Ok(check(hipblasDestroy(handle))?)
    }
}

pub fn native_sgemm() -> Outcome {
    use rocblas::*;
    let operations = [rocblas_operation_none, rocblas_operation_transpose];
    let mut handle = null_mut();
    // SAFETY: as in `sgemm`.
    unsafe {
        check(rocblas_create_handle(&mut handle))?;
        with_every_transposition(operations, |[op_a, op_b], [a, b, c]| {
            check(rocblas_sgemm(
                handle, op_a, op_b, M, N, K, &ALPHA, a, STRIDE, b, STRIDE, &BETA, c, STRIDE,
            ))
        })?;
        Ok(check(rocblas_destroy_handle(handle))?)
    }
}

/// ROCm 6 has this signature under another name, and other type codes under this one.
pub fn gemm_ex_in_f16() -> Outcome {
    use hipblas::*;
    let product = Product::new([true, false]);
    let [a, b, c] = product.upload(f16::from_f32)?;
    let (alpha, beta, mut handle) = (ALPHA, BETA, null_mut());
    // SAFETY: as in `sgemm`. The scalars have the compute type.
    unsafe {
        check(hipblasCreate(&mut handle))?;
        #[rustfmt::skip]
        check(hipblasGemmEx(
            handle, HIPBLAS_OP_T, HIPBLAS_OP_N, M, N, K,
            addr_of!(alpha).cast(), a.as_ptr().cast(), HIP_R_16F, STRIDE, b.as_ptr().cast(), HIP_R_16F, STRIDE,
            addr_of!(beta).cast(), c.as_ptr().cast(), HIP_R_16F, STRIDE,
            HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT,
        ))?;
        compare_f16(&c, &product.on_cpu(&NO_BIAS))?;
        Ok(check(hipblasDestroy(handle))?)
    }
}

pub fn matmul_with_a_bias() -> Outcome {
    use hipblaslt::*;
    let product = Product::new([false, false]);
    let [a, b, c] = product.upload(f16::from_f32)?;
    let bias = eighths(M as usize, 4);
    let device_bias = Buffer::new(&Vec::from_iter(bias.iter().copied().map(f16::from_f32)))?;
    let (epilogue, bias_pointer) = (HIPBLASLT_EPILOGUE_BIAS, device_bias.as_ptr());
    let (alpha, beta) = (ALPHA, BETA);
    let (mut handle, mut matmul, mut preference) = (null_mut(), null_mut(), null_mut());
    let mut layouts = [null_mut(); 3];
    let (mut best, mut found) = (hipblasLtMatmulHeuristicResult_t::default(), 0);
    // SAFETY: as in `gemm_ex_in_f16`. Each attribute is given with its size, and the bias has a
    // value for each row.
    #[rustfmt::skip]
    let () = unsafe {
        check(hipblasLtCreate(&mut handle))?;
        for (layout, (rows, columns)) in layouts.iter_mut().zip([(M, K), (K, N), (M, N)]) {
            check(hipblasLtMatrixLayoutCreate(layout, HIP_R_16F, rows as u64, columns as u64, STRIDE.into()))?;
        }
        let [of_a, of_b, of_c] = layouts;
        check(hipblasLtMatmulDescCreate(&mut matmul, HIPBLAS_COMPUTE_32F, HIP_R_32F))?;
        check(hipblasLtMatmulDescSetAttribute(
            matmul, HIPBLASLT_MATMUL_DESC_EPILOGUE, addr_of!(epilogue).cast(), size_of_val(&epilogue),
        ))?;
        check(hipblasLtMatmulDescSetAttribute(
            matmul, HIPBLASLT_MATMUL_DESC_BIAS_POINTER, addr_of!(bias_pointer).cast(), size_of_val(&bias_pointer),
        ))?;

        // A new preference allows no workspace.
        check(hipblasLtMatmulPreferenceCreate(&mut preference))?;
        check(hipblasLtMatmulAlgoGetHeuristic(
            handle, matmul, of_a, of_b, of_c, of_c, preference, 1, &mut best, &mut found,
        ))?;
        if found == 0 {
            return Err("hipBLASLt has no kernel for this product on this GPU".into());
        }
        let multiply = || check(hipblasLtMatmul(
            handle, matmul, addr_of!(alpha).cast(), a.as_ptr().cast(), of_a, b.as_ptr().cast(), of_b,
            addr_of!(beta).cast(), c.as_ptr().cast(), of_c, c.as_ptr().cast(), of_c,
            &best.algo, null_mut(), 0, null_mut(),
        ));
        multiply()?;
        compare_f16(&c, &product.on_cpu(&bias))?;

        // No release can write a row-major result, and those before ROCm 10.2 do not say so themselves.
        let order = HIPBLASLT_ORDER_ROW;
        check(hipblasLtMatrixLayoutSetAttribute(
            of_c, HIPBLASLT_MATRIX_LAYOUT_ORDER, addr_of!(order).cast(), size_of_val(&order),
        ))?;
        if multiply().is_ok() {
            return Err("a row-major result was written as a column-major one".into());
        }

        check(hipblasLtMatmulPreferenceDestroy(preference))?;
        check(hipblasLtMatmulDescDestroy(matmul))?;
        for layout in layouts {
            check(hipblasLtMatrixLayoutDestroy(layout))?;
        }
        check(hipblasLtDestroy(handle))?;
    };
    Ok(())
}
