//! The host time of a launch with four arguments, three ways, in one process and on one runtime.

use std::error::Error;
use std::ptr::{addr_of_mut, null_mut};
use std::time::Instant;

use rocm_hip::{Cache, Gpu, Launch, Program};
use rocm_hip_sys::{check, hipDeviceSynchronize, hipModuleLaunchKernel};
use rocmrc::{HipContext, LaunchConfig, PushKernelArg};

const SOURCE: &str = r#"extern "C" __global__ void axpy(float a, const float* x, float* y, int n) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}"#;

/// The ways take turns in many short rounds, so that a busy moment hits them all alike.
const ROUNDS: usize = 101;

/// Nanoseconds for one of `count` launches, without the wait for them.
fn time(count: u32, mut launch: impl FnMut()) -> f64 {
    let start = Instant::now();
    (0..count).for_each(|_| launch());
    let nanoseconds = start.elapsed().as_secs_f64() * 1e9 / f64::from(count);
    // SAFETY: it takes nothing.
    check(unsafe { hipDeviceSynchronize() }).unwrap();
    nanoseconds
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Takes the launches of a round, and `null` to put rocmrc on the null stream.
/// Prints the raw launch's nanoseconds, then what rocm-hip and rocmrc add.
fn main() -> Result<(), Box<dyn Error>> {
    let count = std::env::args()
        .nth(1)
        .ok_or("how many launches?")?
        .parse()?;
    let gpu = Gpu::open(0)?.with_cache(Cache::off());
    let (kernel, stream) = (
        gpu.compile(&Program::new(SOURCE), &["axpy"])?
            .kernel("axpy")?,
        gpu.stream()?,
    );
    let (x, mut y) = (stream.zeros::<f32>(1)?, stream.zeros::<f32>(1)?);
    let mut raw = (2f32, x.as_raw(), y.as_raw(), 1i32);

    let context = HipContext::new(0)?;
    let code = rocmrc::hiprtc::compile_hsaco(SOURCE, context.gfx_version()?)?;
    let function = context.load_module(code)?.load_function("axpy")?;
    // With a stream other than the null one, it records events.
    let peer_stream = match std::env::args().nth(2).as_deref() {
        Some("null") => context.default_stream(),
        _ => context.new_stream()?,
    };
    let (peer_x, mut peer_y) = (
        peer_stream.alloc_zeros::<f32>(1)?,
        peer_stream.alloc_zeros::<f32>(1)?,
    );
    let config = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (1, 1, 1),
        shared_mem_bytes: 0,
    };

    // SAFETY: each way passes the kernel's four arguments, and both buffers have one element.
    let round = |_| unsafe {
        [
            time(count, || {
                let mut arguments = [
                    addr_of_mut!(raw.0).cast(),
                    addr_of_mut!(raw.1).cast(),
                    addr_of_mut!(raw.2).cast(),
                    addr_of_mut!(raw.3).cast(),
                ];
                let (kernel, stream, arguments) =
                    (kernel.as_raw(), stream.as_raw(), arguments.as_mut_ptr());
                check(hipModuleLaunchKernel(
                    kernel,
                    1,
                    1,
                    1,
                    1,
                    1,
                    1,
                    0,
                    stream,
                    arguments,
                    null_mut(),
                ))
                .unwrap();
            }),
            time(count, || {
                stream
                    .launch(&kernel, Launch::new(1, 1), (2f32, &x, &mut y, 1i32))
                    .unwrap()
            }),
            time(count, || {
                let mut builder = peer_stream.launch_builder(&function);
                builder
                    .arg(&2f32)
                    .arg(&peer_x)
                    .arg(&mut peer_y)
                    .arg(&1i32)
                    .launch(config)
                    .unwrap();
            }),
        ]
    };
    let rounds: Vec<[f64; 3]> = (0..ROUNDS).map(round).collect();
    let [ours, peer] = [1, 2].map(|way| median(rounds.iter().map(|round| round[way] - round[0])));
    println!(
        "{} {ours} {peer}",
        median(rounds.iter().map(|round| round[0]))
    );
    Ok(())
}
