//! What the tests share.

use std::fmt::Debug;
use std::panic;
use std::sync::Mutex;

use rocm_hip::{Cache, ErrorKind, Gpu, Kernel, Launch, Program, Result, Slice, SliceMut, Stream};

pub type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// The default GPU, which leaves the user's cache alone.
pub fn gpu() -> Result<Gpu> {
    Ok(Gpu::open_default()?.with_cache(Cache::off()))
}

#[track_caller]
pub fn refused<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.expect_err(words);
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!(error.kind(), kind, "{error}");
}

/// Whether `call` panics. It keeps the message out of the tests' output.
pub fn panics<T>(call: impl FnOnce() -> T) -> bool {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(call));
    panic::set_hook(hook);
    outcome.is_err()
}

pub const MIX: &str = r#"
__global__ void mix(const uint32_t* x, uint32_t* y, uint32_t add, int delay, size_t n) {
    for (int i = 0; i < delay; i++) __builtin_amdgcn_s_sleep(1);
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 3 * y[i] + x[i] + add;
}
"#;

/// Long enough for the host and another stream to get ahead of the kernel.
pub const SLOW: i32 = 20_000;

/// The kernel of [`MIX`], compiled once for each GPU.
pub fn mix_kernel(gpu: &Gpu) -> Result<Kernel> {
    static COMPILED: Mutex<Vec<(Gpu, Kernel)>> = Mutex::new(Vec::new());

    let mut compiled = COMPILED.lock().unwrap();
    if let Some((_, kernel)) = compiled.iter().find(|(other, _)| other == gpu) {
        return Ok(kernel.clone());
    }
    let module = gpu
        .clone()
        .with_cache(Cache::off())
        .compile(&Program::new(MIX), &["mix"])?;
    compiled.push((gpu.clone(), module.kernel("mix")?));
    module.kernel("mix")
}

/// `y = 3 * y + x + add`, after a delay.
pub fn mix(
    stream: &Stream,
    x: Slice<u32>,
    mut y: SliceMut<u32>,
    add: u32,
    delay: i32,
) -> Result<()> {
    let (kernel, n) = (mix_kernel(stream.gpu())?, y.len());
    assert_eq!(x.len(), n);
    let launch = Launch::new(n.div_ceil(64) as u32, 64);
    // SAFETY: both have `n` elements.
    unsafe { stream.launch(&kernel, launch, (&x, &mut y, add, delay, n)) }
}
