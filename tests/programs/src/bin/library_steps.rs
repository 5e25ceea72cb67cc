//! Does each step with a library on the current GPU, and prints `STEP: RESULT` on one line.

use std::ptr::null_mut;

use rocm_hip_sys::{self as hip, Error};
use rocm_libs_sys::{hipblas, hipblaslt, hiprand, hipsolver, hipsparse, rccl, rocblas};

fn main() {
    for step in std::env::args().skip(1) {
        let (name, argument) = step.split_once('=').unwrap_or((&step, ""));
        // SAFETY: every call gets live handles and buffers of the stated size.
        match unsafe { carry_out(name, argument) } {
            Ok(result) => println!("{name}: {result}"),
            Err(error) => println!("{name}: {:?}: {error}", error.kind()),
        }
    }
}

/// Pinned memory, since a copy would need a kernel on a GPU that may run none.
unsafe fn cell(value: f32) -> Result<*mut f32, Error> {
    let mut memory = null_mut();
    // SAFETY: the memory has room for the number.
    unsafe {
        hip::check(hip::hipHostMalloc(&mut memory, 64, 0))?;
        memory.cast::<f32>().write(value);
    }
    Ok(memory.cast())
}

unsafe fn carry_out(step: &str, argument: &str) -> Result<String, Error> {
    let device = || argument.parse().unwrap();
    let mut handle = null_mut();
    // SAFETY: as in `main`.
    unsafe {
        let read =
            |cell: *mut f32| hip::check(hip::hipDeviceSynchronize()).map(|()| (*cell).to_string());
        match step {
            "gpu" => hip::check(hip::hipSetDevice(device()))?,
            "unset" => std::env::remove_var(argument),
            "start-hip" => {
                let runtime = libloading::Library::new(argument).unwrap();
                runtime
                    .get::<extern "C" fn(u32) -> u32>(b"hipInit")
                    .unwrap()(0);
                std::mem::forget(runtime);
            }
            "ask-blas" => hipblas::check_device(device())?,
            "ask-fused" => hipblaslt::check_device(device())?,
            "initialize" => rocblas::rocblas_initialize(),
            "fused" => hipblaslt::check(hipblaslt::hipblasLtCreate(&mut handle))?,
            "sparse" => hipsparse::check(hipsparse::hipsparseCreate(&mut handle))?,
            "scale" => {
                let x = cell(6.0)?;
                hipblas::check(hipblas::hipblasCreate(&mut handle))?;
                hipblas::check(hipblas::hipblasSscal(handle, 1, &7.0, x, 1))?;
                return read(x);
            }
            "gemm" => {
                let (a, c, op) = (cell(3.0)?, cell(0.0)?, hipblas::HIPBLAS_OP_N);
                a.add(1).copy_from([0.0, 0.0, 3.0].as_ptr(), 3);
                hipblas::check(hipblas::hipblasCreate(&mut handle))?;
                hipblas::check(hipblas::hipblasSgemm(
                    handle, op, op, 2, 2, 2, &1.0, a, 2, a, 2, &0.0, c, 2,
                ))?;
                return read(c);
            }
            "root" => {
                let (a, lower) = (cell(16.0)?, hipblas::HIPBLAS_FILL_MODE_LOWER);
                hipsolver::check(hipsolver::hipsolverCreate(&mut handle))?;
                let info = cell(0.0)?.cast();
                hipsolver::check(hipsolver::hipsolverSpotrf(
                    handle,
                    lower,
                    1,
                    a,
                    1,
                    null_mut(),
                    0,
                    info,
                ))?;
                return read(a);
            }
            "random" | "host-random" => {
                let (mut generator, x) = (null_mut(), cell(0.0)?);
                let create = match step {
                    "random" => hiprand::hiprandCreateGenerator,
                    _ => hiprand::hiprandCreateGeneratorHost,
                };
                hiprand::check(create(
                    &mut generator,
                    hiprand::HIPRAND_RNG_PSEUDO_PHILOX4_32_10,
                ))?;
                hiprand::check(hiprand::hiprandGenerate(generator, x.cast(), 1))?;
                return read(x).map(|_| format!("{:08x}", (*x).to_bits()));
            }
            "ranks" => {
                let devices =
                    Vec::from_iter(argument.split(',').map(|index| index.parse().unwrap()));
                let mut ranks = vec![null_mut(); devices.len()];
                let count = devices.len() as i32;
                rccl::check(rccl::ncclCommInitAll(
                    ranks.as_mut_ptr(),
                    count,
                    devices.as_ptr(),
                ))?;
                (ranks.into_iter())
                    .try_for_each(|rank| rccl::check(rccl::ncclCommDestroy(rank)))?;
            }
            _ => panic!("no step is named {step}"),
        }
    }
    Ok("done".to_owned())
}
