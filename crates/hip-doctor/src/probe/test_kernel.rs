//! The kernel that shows whether a GPU works.

use std::ffi::{c_void, CString};
use std::ptr::{addr_of_mut, null_mut};

use rocm_hip_sys::{self as hip, check};

use super::protocol::{Answer, Step, Tell};
use crate::outcome::Fallible;

const KERNEL: &str = r#"
extern "C" __global__ void triple(const int* in, int* out) {
    out[threadIdx.x] = 3 * in[threadIdx.x] + 1;
}
"#;
const COUNT: usize = 64;

pub fn compile(arch: &str, tell: Tell) -> Fallible<Vec<u8>> {
    tell(Answer::Begins(Step::Compile));
    Ok(hip::compile_source(KERNEL, arch, &["-O3"])?)
}

pub fn compile_for(device: i32, tell: Tell) -> Fallible<Vec<u8>> {
    let gpu = hip::devices()?
        .into_iter()
        .find(|gpu| gpu.index() == device);
    compile(gpu.ok_or("HIP no longer lists the GPU")?.arch(), tell)
}

pub fn run(device: i32, tell: Tell) -> Fallible<()> {
    let code = compile_for(device, tell)?;
    tell(Answer::Begins(Step::Launch));
    let input = std::array::from_fn(|index| 1000 - 7 * index as i32);
    let output = launch(&code, device, &input)?;
    tell(Answer::Begins(Step::Check));
    match (0..COUNT)
        .filter(|&i| output[i] != 3 * input[i] + 1)
        .count()
    {
        0 => Ok(()),
        wrong => Err(format!("{wrong} of {COUNT} values are wrong").into()),
    }
}

/// Frees nothing: the process ends next.
fn launch(code: &[u8], device: i32, input: &[i32; COUNT]) -> Fallible<[i32; COUNT]> {
    let (name, bytes, mut output) = (
        CString::new("triple")?,
        std::mem::size_of_val(input),
        [0; COUNT],
    );
    let (mut module, mut kernel, mut from, mut to) =
        (null_mut(), null_mut(), null_mut(), null_mut());
    // SAFETY: `code` is hiprtc's, all four buffers hold `bytes` bytes, and the kernel takes two
    // pointers, to one number for each of its `COUNT` threads.
    unsafe {
        check(hip::hipSetDevice(device))?;
        check(hip::hipModuleLoadData(&mut module, code.as_ptr().cast()))?;
        check(hip::hipModuleGetFunction(
            &mut kernel,
            module,
            name.as_ptr(),
        ))?;
        // The output starts as zeroes, so that an earlier run's values cannot pass for this one's.
        for (buffer, values) in [(&mut from, input), (&mut to, &output)] {
            check(hip::hipMalloc(buffer, bytes))?;
            check(hip::hipMemcpy(
                *buffer,
                values.as_ptr().cast(),
                bytes,
                hip::hipMemcpyHostToDevice,
            ))?;
        }
        let mut arguments: [*mut c_void; 2] = [addr_of_mut!(from).cast(), addr_of_mut!(to).cast()];
        #[rustfmt::skip]
        check(hip::hipModuleLaunchKernel(
            kernel, 1, 1, 1, COUNT as u32, 1, 1, 0, null_mut(), arguments.as_mut_ptr(), null_mut(),
        ))?;
        check(hip::hipMemcpy(
            output.as_mut_ptr().cast(),
            to,
            bytes,
            hip::hipMemcpyDeviceToHost,
        ))?;
    }
    Ok(output)
}
