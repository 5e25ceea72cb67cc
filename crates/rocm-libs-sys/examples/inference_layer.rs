//! One layer of a network, `relu(input · weights + bias)`, with every step on one stream:
//! `cargo run --example inference_layer --features hipblas,hiprand`.
//!
//! hipRAND draws the weights, hipBLAS multiplies, and a kernel from hiprtc does the rest. The
//! stream keeps them in order, so the host waits only once.

mod buffer;

use std::error::Error;
use std::ffi::{c_void, CString};
use std::ptr::{addr_of_mut, null_mut};

use buffer::Buffer;
use rocm_hip_sys::{self as hip, *};
use rocm_libs_sys::hipblas::{self, *};
use rocm_libs_sys::hiprand::{self, *};

const BATCH: usize = 8;
const INPUTS: usize = 64;
const OUTPUTS: usize = 32;

/// A block for each row, and a thread for each column.
const SOURCE: &str = r#"
extern "C" __global__ void bias_relu(float* values, const float* bias) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = fmaxf(values[i] + bias[threadIdx.x], 0.0f);
}
"#;

fn main() -> Result<(), Box<dyn Error>> {
    // On a laptop, device 0 is often the integrated GPU.
    let device = devices()?.into_iter().min_by_key(Device::is_integrated);
    let device = device.ok_or("HIP finds no GPU; hip-doctor says why")?;
    let code_object = compile_source(SOURCE, device.arch(), &["-O3"])?;
    let name = CString::new("bias_relu")?;
    // SAFETY: the index is that of a listed device.
    hip::check(unsafe { hipSetDevice(device.index()) })?;

    let input: Vec<f32> = (0..BATCH * INPUTS).map(|i| (i as f32).sin()).collect();
    let bias: Vec<f32> = (0..OUTPUTS).map(|i| i as f32 / 64.0).collect();
    let (device_input, device_bias) = (Buffer::new(&input)?, Buffer::new(&bias)?);
    let weights = Buffer::new(&[0.0; INPUTS * OUTPUTS])?;
    let output = Buffer::new(&[0.0; BATCH * OUTPUTS])?;

    let (mut stream, mut module, mut kernel) = (null_mut(), null_mut(), null_mut());
    let (mut generator, mut blas) = (null_mut(), null_mut());
    // SAFETY: each buffer holds the matrix that the sizes describe, and `arguments` points to one
    // value of the right type for each of the kernel's parameters.
    unsafe {
        hip::check(hipStreamCreate(&mut stream))?;
        hip::check(hipModuleLoadData(&mut module, code_object.as_ptr().cast()))?;
        hip::check(hipModuleGetFunction(&mut kernel, module, name.as_ptr()))?;

        // The libraries take rocm-hip-sys's stream as it is.
        let kind = HIPRAND_RNG_PSEUDO_PHILOX4_32_10;
        hiprand::check(hiprandCreateGenerator(&mut generator, kind))?;
        hiprand::check(hiprandSetPseudoRandomGeneratorSeed(generator, 42))?;
        hiprand::check(hiprandSetStream(generator, stream))?;
        hipblas::check(hipblasCreate(&mut blas))?;
        hipblas::check(hipblasSetStream(blas, stream))?;

        let (mean, deviation) = (0.0, (2.0 / INPUTS as f32).sqrt());
        #[rustfmt::skip]
        hiprand::check(hiprandGenerateNormal(
            generator, weights.as_ptr(), INPUTS * OUTPUTS, mean, deviation,
        ))?;

        // The matrices are stored row by row, so the operands swap places as in gemm.rs.
        let (m, n, k) = (BATCH as i32, OUTPUTS as i32, INPUTS as i32);
        #[rustfmt::skip]
        hipblas::check(hipblasSgemm(
            blas, HIPBLAS_OP_N, HIPBLAS_OP_N, n, m, k,
            &1.0, weights.as_ptr(), n, device_input.as_ptr(), k,
            &0.0, output.as_ptr(), n,
        ))?;

        let (mut values, mut bias) = (output.as_ptr(), device_bias.as_ptr());
        let mut arguments: [*mut c_void; 2] =
            [addr_of_mut!(values).cast(), addr_of_mut!(bias).cast()];
        #[rustfmt::skip]
        hip::check(hipModuleLaunchKernel(
            kernel, BATCH as u32, 1, 1, OUTPUTS as u32, 1, 1, 0, stream, arguments.as_mut_ptr(), null_mut(),
        ))?;
        hip::check(hipStreamSynchronize(stream))?;

        hipblas::check(hipblasDestroy(blas))?;
        hiprand::check(hiprandDestroyGenerator(generator))?;
        hip::check(hipModuleUnload(module))?;
        hip::check(hipStreamDestroy(stream))?;
    }

    let (weights, output) = (weights.to_vec()?, output.to_vec()?);
    let is_right = |&i: &usize| {
        let (row, column) = (i / OUTPUTS, i % OUTPUTS);
        let products = (0..INPUTS).map(|j| input[row * INPUTS + j] * weights[j * OUTPUTS + column]);
        (output[i] - (products.sum::<f32>() + bias[column]).max(0.0)).abs() < 1e-4
    };
    let count = output.len();
    let wrong = count - (0..count).filter(is_right).count();
    if wrong > 0 {
        return Err(format!("{wrong} of {count} values are wrong").into());
    }
    let active = output.iter().filter(|&&value| value > 0.0).count();
    let name = device.name();
    println!("layer on {name}: {active} units are active, and all {count} values are right");
    Ok(())
}
