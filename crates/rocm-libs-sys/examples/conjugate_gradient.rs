//! Solves a sparse system `A · x = b` by preconditioned conjugate gradients, in `f64`:
//! `cargo run --example conjugate_gradient --features hipblas,hipsparse`.
//!
//! hipSPARSE multiplies by the matrix, hipBLAS does the vector arithmetic, and a template kernel from
//! hiprtc applies the preconditioner. Only the dot products leave the GPU.

mod buffer;

use std::error::Error;
use std::ffi::c_void;
use std::ptr::{addr_of, addr_of_mut, null_mut};

use buffer::Buffer;
// Each of the three has a `check`, so this file names the module with it.
use rocm_hip_sys::{self as hip, *};
use rocm_libs_sys::hipblas::{self, *};
use rocm_libs_sys::hipsparse::{self, *};

/// The unknowns are the points of a square grid.
const SIDE: usize = 12;
const N: usize = SIDE * SIDE;
const TOLERANCE: f64 = 1e-10;

/// Jacobi's preconditioner, with a thread for each unknown.
const KERNEL: &str = "jacobi<double>";
const SOURCE: &str = r#"
template <typename T> __global__ void jacobi(const T* r, const T* diagonal, T* z) {
    z[threadIdx.x] = r[threadIdx.x] / diagonal[threadIdx.x];
}
"#;

/// A row's columns and values: the five-point Laplacian, plus a diagonal that varies.
fn row(i: usize) -> impl Iterator<Item = (usize, f64)> {
    let is_neighbour =
        move |j: usize| (i / SIDE).abs_diff(j / SIDE) + (i % SIDE).abs_diff(j % SIDE) == 1;
    let entry = move |j| (j, if j == i { diagonal(i) } else { -1.0 });
    (0..N)
        .filter(move |&j| j == i || is_neighbour(j))
        .map(entry)
}

fn diagonal(i: usize) -> f64 {
    4.0 + (i % 7) as f64
}

fn main() -> Result<(), Box<dyn Error>> {
    // On a laptop, device 0 is often the integrated GPU.
    let device = devices()?.into_iter().min_by_key(Device::is_integrated);
    let device = device.ok_or("HIP finds no GPU; hip-doctor says why")?;
    // SAFETY: the index is that of a listed device.
    hip::check(unsafe { hipSetDevice(device.index()) })?;

    let expected: Vec<f64> = (0..N).map(|i| (i as f64).sin()).collect();
    let b: Vec<f64> = (0..N)
        .map(|i| row(i).map(|(j, value)| value * expected[j]).sum())
        .collect();
    let (x, iterations) = solve(&b, device.arch())?;

    let wrong = N
        - (0..N)
            .filter(|&i| (x[i] - expected[i]).abs() < 1e-8)
            .count();
    if wrong > 0 {
        return Err(format!("{wrong} of {N} values are wrong").into());
    }
    let name = device.name();
    println!("solved on {name} in {iterations} iterations: all {N} values are right");
    Ok(())
}

/// Returns `x`, and the number of iterations.
fn solve(b: &[f64], arch: &str) -> Result<(Vec<f64>, usize), Box<dyn Error>> {
    let compiled = rtc::Program::new(SOURCE)
        .name_expression(KERNEL)
        .compile(arch)?;
    let symbol = compiled.symbol(KERNEL).ok_or("the kernel was not named")?;

    // The matrix in compressed sparse rows.
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for i in 0..N {
        columns.extend(row(i).map(|(j, _)| j as i32));
        values.extend(row(i).map(|(_, value)| value));
        offsets.push(values.len() as i32);
    }
    let (n, count) = (N as i32, values.len() as i64);
    let (offsets, columns) = (Buffer::new(&offsets)?, Buffer::new(&columns)?);
    let values = Buffer::new(&values)?;
    let diagonal = Buffer::new(&Vec::from_iter((0..N).map(diagonal)))?;

    // The residual, its preconditioned form, the direction, and the matrix times the direction.
    let zeros = || Buffer::new(&[0.0; N]);
    let (x, r, z, p, q) = (zeros()?, Buffer::new(b)?, zeros()?, zeros()?, zeros()?);

    let (mut module, mut kernel) = (null_mut(), null_mut());
    let (mut blas, mut sparse) = (null_mut(), null_mut());
    let (mut matrix, mut of_p, mut of_q) = (null_mut(), null_mut(), null_mut());
    let mut iterations = 0;
    // SAFETY: every vector holds N numbers, the descriptors get the sizes and types of buffers that
    // outlive them, and `arguments` points to the kernel's three pointers.
    unsafe {
        let code = compiled.code().as_ptr().cast();
        hip::check(hipModuleLoadData(&mut module, code))?;
        hip::check(hipModuleGetFunction(&mut kernel, module, symbol.as_ptr()))?;
        hipblas::check(hipblasCreate(&mut blas))?;
        hipsparse::check(hipsparseCreate(&mut sparse))?;
        #[rustfmt::skip]
        hipsparse::check(hipsparseCreateCsr(
            &mut matrix, N as i64, N as i64, count,
            offsets.as_ptr().cast(), columns.as_ptr().cast(), values.as_ptr().cast(),
            HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HIP_R_64F,
        ))?;
        for (vector, buffer) in [(&mut of_p, &p), (&mut of_q, &q)] {
            let values = buffer.as_ptr().cast();
            hipsparse::check(hipsparseCreateDnVec(vector, N as i64, values, HIP_R_64F))?;
        }

        // hipSPARSE takes its scalars through `void*`, so they must have the compute type.
        let (one, zero) = (1.0f64, 0.0f64);
        let (one, zero) = (addr_of!(one).cast(), addr_of!(zero).cast());
        let (plain, algorithm) = (
            HIPSPARSE_OPERATION_NON_TRANSPOSE,
            HIPSPARSE_SPMV_ALG_DEFAULT,
        );
        let mut bytes = 0;
        hipsparse::check(hipsparseSpMV_bufferSize(
            sparse, plain, one, matrix, of_p, zero, of_q, HIP_R_64F, algorithm, &mut bytes,
        ))?;
        let work = Buffer::new(&vec![0u8; bytes])?;
        let work = work.as_ptr().cast();

        let dot = |a: &Buffer<f64>, b: &Buffer<f64>| {
            let mut sum = 0.0;
            let status = hipblasDdot(blas, n, a.as_ptr(), 1, b.as_ptr(), 1, &mut sum);
            hipblas::check(status).map(|()| sum)
        };
        let add = |factor: f64, from: &Buffer<f64>, to: &Buffer<f64>| {
            let status = hipblasDaxpy(blas, n, &factor, from.as_ptr(), 1, to.as_ptr(), 1);
            hipblas::check(status)
        };
        let mut pointers = [r.as_ptr(), diagonal.as_ptr(), z.as_ptr()];
        let mut arguments: [*mut c_void; 3] = [0, 1, 2].map(|i| addr_of_mut!(pointers[i]).cast());

        let mut previous = f64::INFINITY;
        while dot(&r, &r)?.sqrt() > TOLERANCE {
            if iterations == N {
                return Err(format!("no convergence in {N} iterations").into());
            }
            #[rustfmt::skip]
            hip::check(hipModuleLaunchKernel(
                kernel, 1, 1, 1, N as u32, 1, 1, 0, null_mut(), arguments.as_mut_ptr(), null_mut(),
            ))?;
            let current = dot(&r, &z)?;
            hipblas::check(hipblasDscal(blas, n, &(current / previous), p.as_ptr(), 1))?;
            add(1.0, &z, &p)?;
            hipsparse::check(hipsparseSpMV(
                sparse, plain, one, matrix, of_p, zero, of_q, HIP_R_64F, algorithm, work,
            ))?;
            let step = current / dot(&p, &q)?;
            add(step, &p, &x)?;
            add(-step, &q, &r)?;
            previous = current;
            iterations += 1;
        }

        hipsparse::check(hipsparseDestroyDnVec(of_p))?;
        hipsparse::check(hipsparseDestroyDnVec(of_q))?;
        hipsparse::check(hipsparseDestroySpMat(matrix))?;
        hipsparse::check(hipsparseDestroy(sparse))?;
        hipblas::check(hipblasDestroy(blas))?;
        hip::check(hipModuleUnload(module))?;
    }
    Ok((x.to_vec()?, iterations))
}
