//! Prints the milliseconds of a process's first `Gpu::compile`.

use std::time::Instant;

use rocm_hip::{Gpu, Program};

const SOURCE: &str = r#"
#include <hip/hip_fp16.h>
template <class T> __global__ void scale(T* x, T by) { x[threadIdx.x] = x[threadIdx.x] * by; }
"#;

fn main() -> rocm_hip::Result<()> {
    let gpu = Gpu::open_default()?;
    let start = Instant::now();
    gpu.compile(&Program::new(SOURCE), &["scale<float>", "scale<__half>"])?;
    println!("{}", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
