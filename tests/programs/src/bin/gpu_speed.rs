//! For `cargo xtask bench`: the CPU seconds of a whole launch, and of the same loop in native code.
//!
//! The argument is `naive`, `tiled`, `transcendental` or `rocblas`. A wrong result is an error.

use std::ffi::{c_void, CString};
use std::hint::black_box;
use std::ptr::null_mut;

use rocm_hip_sys::*;
use rocm_libs_sys::rocblas;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const N: usize = 256;
const STEPS: usize = 32;

const SOURCE: &str = r#"
#define KERNEL extern "C" __global__ void
KERNEL naive(const float* a, const float* b, float* c, int n) {
    int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
KERNEL tiled(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}
KERNEL transcendental(const float* a, const float* b, float* c, int n) {
    int item = (blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x;
    float x = a[item];
    for (int step = 0; step < n / 8; step++) {
        x = sinf(x) * expf(-x * x) + logf(1 + x * x) / sqrtf(2 + x * x);
        x = (x + __shfl_xor(x, 1 << step % 4)) / 2;
    }
    c[item] = x;
}"#;

fn product(a: &[f32], b: &[f32]) -> Vec<f32> {
    let element = |index: usize| {
        (0..N)
            .map(|k| a[index / N * N + k] * b[k * N + index % N])
            .sum()
    };
    (0..N * N).map(element).collect()
}

fn transcendental(a: &[f32]) -> Vec<f32> {
    let mut values = a.to_vec();
    for step in 0..STEPS {
        let bend = |&x: &f32| x.sin() * (-x * x).exp() + (1.0 + x * x).ln() / (2.0 + x * x).sqrt();
        let bent: Vec<f32> = values.iter().map(bend).collect();
        values = (0..N * N)
            .map(|item| (bent[item] + bent[item ^ (1 << (step % 4))]) / 2.0)
            .collect();
    }
    values
}

/// The least CPU time, of all the process's threads, that `work` takes in three runs after a first.
fn cpu_seconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let now = || {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: `time` is writable.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    work()?;
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        let start = now();
        work()?;
        least = least.min(now() - start);
    }
    Ok(least)
}

fn upload(values: &[f32]) -> Result<*mut c_void> {
    let (mut memory, bytes) = (null_mut(), size_of_val(values));
    // SAFETY: both sides of the copy hold `bytes` bytes.
    unsafe {
        check(hipMalloc(&mut memory, bytes))?;
        check(hipMemcpy(
            memory,
            values.as_ptr().cast(),
            bytes,
            hipMemcpyHostToDevice,
        ))?;
    }
    Ok(memory)
}

/// # Safety
/// The three matrices have `N` rows and columns.
unsafe fn on_gpu(name: &str, [mut a, mut b, mut c]: [*mut c_void; 3]) -> Result<f64> {
    let (mut n, groups) = (N as i32, N as u32 / 16);
    // SAFETY: the caller's promise, and the arguments are those of the kernels.
    unsafe {
        if name == "rocblas" {
            let (mut handle, plain) = (null_mut(), rocblas::rocblas_operation_none);
            rocblas::check(rocblas::rocblas_create_handle(&mut handle))?;
            return cpu_seconds(|| {
                // It stores columns, so the factors change places.
                rocblas::check(rocblas::rocblas_sgemm(
                    handle,
                    plain,
                    plain,
                    n,
                    n,
                    n,
                    &1.0,
                    b.cast(),
                    n,
                    a.cast(),
                    n,
                    &0.0,
                    c.cast(),
                    n,
                ))?;
                Ok(check(hipDeviceSynchronize())?)
            });
        }
        let code = compile_source(SOURCE, devices()?[0].arch(), &["-O3"])?;
        let (mut module, mut kernel) = (null_mut(), null_mut());
        check(hipModuleLoadData(&mut module, code.as_ptr().cast()))?;
        check(hipModuleGetFunction(
            &mut kernel,
            module,
            CString::new(name)?.as_ptr(),
        ))?;
        let mut arguments: [*mut c_void; 4] = [
            (&raw mut a).cast(),
            (&raw mut b).cast(),
            (&raw mut c).cast(),
            (&raw mut n).cast(),
        ];
        cpu_seconds(|| {
            check(hipModuleLaunchKernel(
                kernel,
                groups,
                groups,
                1,
                16,
                16,
                1,
                0,
                null_mut(),
                arguments.as_mut_ptr(),
                null_mut(),
            ))?;
            Ok(check(hipDeviceSynchronize())?)
        })
    }
}

fn main() -> Result<()> {
    let name = std::env::args().nth(1).ok_or("name the work")?;
    let [a, b] = [7, 13]
        .map(|step| Vec::from_iter((0..N * N).map(|index| (index * step % 31 + 1) as f32 / 16.0)));
    let mut expected = Vec::new();
    let native = cpu_seconds(|| {
        expected = match name.as_str() {
            "transcendental" => transcendental(black_box(&a)),
            _ => product(black_box(&a), black_box(&b)),
        };
        Ok(())
    })?;

    let mut found = vec![0f32; N * N];
    let matrices = [upload(&a)?, upload(&b)?, upload(&found)?];
    // SAFETY: all the matrices have that size.
    let seconds = unsafe {
        let seconds = on_gpu(&name, matrices)?;
        check(hipMemcpy(
            found.as_mut_ptr().cast(),
            matrices[2],
            4 * N * N,
            hipMemcpyDeviceToHost,
        ))?;
        seconds
    };
    let is_close =
        |(found, expected): (&f32, &f32)| (found - expected).abs() <= 1e-4 * expected.abs();
    if !found.iter().zip(&expected).all(is_close) {
        return Err(format!("`{name}` gives wrong values").into());
    }
    println!("{seconds} {native}");
    Ok(())
}
