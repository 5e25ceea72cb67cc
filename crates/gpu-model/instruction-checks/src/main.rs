//! Checks the software GPU against something independent of it: kernels that AMD's compiler builds
//! from HIP source have to give what the same arithmetic gives on the host.
//!
//! The program uses nothing but HIP, so it can run on a real GPU as well.

mod driver;
mod expression;
mod families;
mod gpu;
mod matrix;
mod progress;
mod sample;
mod target;
mod workloads;

use anyhow::{bail, Context, Result};

const USAGE: &str = "usage: instruction-checks CHECK [COMPILER OPTION]...
CHECK is expressions, matrix, workloads, groups, queues, peers, cooperative, pinning, virtual-memory or
managed-memory, or `kernel NAME` for one of kernels/single.hip";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments.as_slice() {
        ["expressions", options @ ..] => {
            let target = target::Target::find(options)?;
            expression::check(&families::all(&target), target.lanes, options)
        }
        ["matrix", options @ ..] => matrix::check(options),
        ["workloads", options @ ..] => workloads::check(options),
        ["groups", options @ ..] => progress::groups(options),
        ["queues", options @ ..] => progress::queues(options),
        ["peers", options @ ..] => progress::peers(options),
        ["cooperative", options @ ..] => driver::cooperative(options),
        ["virtual-memory", options @ ..] => driver::virtual_memory(options),
        ["pinning", ..] => driver::pinning(),
        ["managed-memory", options @ ..] => driver::managed_memory(options),
        ["kernel", name, options @ ..] => single_kernel(name, options),
        _ => bail!(USAGE),
    }
}

/// Runs a kernel that prints or stops the process. It runs on the first device and gets a pointer to
/// the last one's memory, so with two devices it causes a page fault.
fn single_kernel(name: &str, options: &[&str]) -> Result<()> {
    let last = rocm_hip_sys::devices()?.len().checked_sub(1);
    gpu::select(last.context("HIP finds no GPU")?)?;
    let buffer = gpu::Buffer::new(&[1000u32])?;
    gpu::select(0)?;
    let module = gpu::Module::compile(include_str!("kernels/single.hip"), options)?;
    module.run(name, 1, 2, &[buffer.address()])
}
