//! For `cargo xtask bench`: the most memory, in MiB, that a process has held after some work.
//!
//! The argument is `few-words`, `every-word` or `launches`. A wrong result is an error.

use std::ffi::c_void;
use std::ptr::null_mut;

use rocm_hip_sys::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SOURCE: &str = r#"
extern "C" __global__ void add_one(int* values, unsigned step) {
    values[(blockIdx.x * blockDim.x + threadIdx.x) * step] += 1;
}"#;
const BLOCK: u32 = 256;
const WORDS_IN_A_GIB: u32 = 1 << 28;

fn peak_mib() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let (_, rest) = status.split_once("VmHWM:").ok_or("Linux gives no VmHWM")?;
    Ok(rest
        .split_whitespace()
        .next()
        .unwrap_or("")
        .parse::<f64>()?
        / 1024.0)
}

fn main() -> Result<()> {
    let (words, blocks, launches) = match std::env::args().nth(1).as_deref() {
        Some("few-words") => (WORDS_IN_A_GIB, 1, 1),
        Some("every-word") => (WORDS_IN_A_GIB, WORDS_IN_A_GIB / BLOCK, 1),
        Some("launches") => (BLOCK, 1, 100_000),
        _ => return Err("name the work".into()),
    };
    let code = compile_source(SOURCE, devices()?[0].arch(), &["-O3"])?;
    let (mut module, mut kernel, mut values) = (null_mut(), null_mut(), null_mut());
    let (bytes, mut step, mut first) = (4 * words as usize, words / BLOCK / blocks, 0);
    // SAFETY: the arguments are those of the kernel, whose threads stay within the buffer.
    unsafe {
        check(hipModuleLoadData(&mut module, code.as_ptr().cast()))?;
        check(hipModuleGetFunction(
            &mut kernel,
            module,
            c"add_one".as_ptr(),
        ))?;
        check(hipMalloc(&mut values, bytes))?;
        check(hipMemset(values, 0, bytes))?;
        let mut arguments: [*mut c_void; 2] = [(&raw mut values).cast(), (&raw mut step).cast()];
        for _ in 0..launches {
            let arguments = arguments.as_mut_ptr();
            check(hipModuleLaunchKernel(
                kernel,
                blocks,
                1,
                1,
                BLOCK,
                1,
                1,
                0,
                null_mut(),
                arguments,
                null_mut(),
            ))?;
        }
        check(hipMemcpyDtoH((&raw mut first).cast(), values, 4))?;
    }
    if first != launches {
        return Err(format!("the first word is {first}, not {launches}").into());
    }
    println!("{}", peak_mib()?);
    Ok(())
}
