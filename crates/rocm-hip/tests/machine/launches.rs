//! What a launch accepts and refuses.

use std::sync::OnceLock;

use rocm_hip::bytemuck::{Pod, Zeroable};
use rocm_hip::half::f16;
use rocm_hip::{
    Arguments, ErrorKind, Gpu, Kernel, Launch, Module, Null, Nullable, Program, Result, Stream,
};

use crate::allocations;
use crate::support::{gpu, mix_kernel, refused, Outcome};

const SOURCE: &str = r#"
#include <hip/hip_fp16.h>
#define T 1
struct Line { float slope; int offset; };
struct Opaque;
enum class Sign : short { plus, minus };
extern "C" __global__ void saxpy(float a, const float* __restrict__ x, float* __restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
template <class E, int N> __global__ void scale(E* x, E by) { x[threadIdx.x] = x[threadIdx.x] * by * E(1.0f * N); }
namespace ops {
__global__ void all(Line line, float4 four, bool on, Sign sign, size_t big, char letter, const float* bias,
                    const Line* lines, const void* any, const Opaque*, volatile double* out) {
    out[0] = line.slope * four.w + line.offset;
    out[1] = (on ? 1.0 : 0.0) + (sign == Sign::minus ? 10 : 0) + letter;
    out[2] = big >> 32;
    out[3] = (bias ? *bias : -1) + lines[1].offset + *(const float*)any;
}
}
__global__ void nothing() {}
extern "C" __global__ void __launch_bounds__(64) reverse(int* x) {
    __shared__ int fixed[64];
    extern __shared__ int dynamic[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    fixed[t] = dynamic[t] = x[i];
    __syncthreads();
    x[i] = fixed[63 - t] + dynamic[63 - t];
}
extern "C" __global__ void put(int* __restrict__ out, long value) { *out = value; }
__device__ int counter;
"#;

#[derive(Clone, Copy)]
#[repr(C)]
struct Line(f32, i32);

// SAFETY: it has no padding, and any bytes are valid.
unsafe impl Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

fn module() -> Result<Module> {
    static MODULE: OnceLock<Result<Module>> = OnceLock::new();
    let names = [
        "saxpy",
        "scale<__half, 2>",
        "counter",
        "ops::all",
        "nothing",
        "reverse",
    ];
    let compile = || gpu()?.compile(Program::new(SOURCE).options(["-Wall", "-Werror"]), &names);
    MODULE.get_or_init(compile).clone()
}

pub fn every_kind_of_parameter_works() -> Outcome {
    let (module, stream) = (module()?, gpu()?.stream()?);
    assert_eq!(module.log(), "");
    let x = stream.upload(&[2.0f32; 300])?;
    let mut y = stream.zeros::<f32>(302)?;
    let mut halves = stream.upload(&[f16::from_f32(1.5); 2])?;
    let (lines, mut out) = (
        stream.upload(&[Line(0.0, 1), Line(0.0, 100)])?,
        stream.zeros::<f64>(4)?,
    );
    // SAFETY: each kernel stays within its buffers.
    unsafe {
        let arguments = (2.5f32, &x, &mut y.slice_mut(1..301), 300);
        stream.launch(
            &module.kernel("saxpy")?,
            Launch::for_elements(300),
            arguments,
        )?;
        stream.launch(
            &module.kernel("scale<__half,2>")?,
            Launch::new(1, 2),
            (&mut halves, f16::from_f32(3.0)),
        )?;
        stream.launch(
            &module.kernel("nothing")?,
            Launch::new([1, 2], [2, 2, 2]),
            (),
        )?;
        for (bias, last) in [(Some(&x), 104.0), (None, 101.0)] {
            let (line, four) = (Line(0.5, 7), [0.0f32, 0.0, 0.0, 4.0]);
            let arguments = (
                line,
                four,
                true,
                1i16,
                5usize << 32,
                b'A',
                Nullable(bias),
                &lines,
                &x,
                Null,
                &mut out,
            );
            stream.launch(&module.kernel("ops::all")?, Launch::new(1, 1), arguments)?;
            assert_eq!(stream.download(&out)?, [9.0, 76.0, 5.0, last]);
        }
    }
    assert_eq!(
        stream.download(&y)?,
        [&[0.0][..], &[5.0; 300], &[0.0]].concat()
    );
    assert_eq!(stream.download(&halves)?, [f16::from_f32(9.0); 2]);
    Ok(())
}

/// HIP 7 has these functions, and `Program` adds them to HIP 6.
pub fn the_warp_functions_agree_on_every_release() -> Outcome {
    let source = "__global__ void vote(int64_t* out) {
        int lane = threadIdx.x;
        const uint64_t all = __activemask();
        int64_t values[] = {__shfl_sync(all, lane, 5), __shfl_up_sync(all, lane, 1), __shfl_down_sync(all, lane, 4),
                            __shfl_xor_sync(all, lane, 1), int64_t(__ballot_sync(all, lane < 3)),
                            __any_sync(all, lane == 9), __all_sync(all, lane < 9), __all_sync(all, lane < 64)};
        __syncwarp();
        if (lane == 2) for (int i = 0; i < 8; i++) out[i] = values[i];
    }";
    let gpu = gpu()?;
    let (vote, stream) = (
        gpu.compile(&Program::new(source), &["vote"])?
            .kernel("vote")?,
        gpu.stream()?,
    );
    let mut out = stream.zeros::<i64>(8)?;
    // SAFETY: the kernel writes eight elements.
    unsafe { stream.launch(&vote, Launch::new(1, gpu.device().warp_size()), (&mut out,))? };
    assert_eq!(stream.download(&out)?, [5, 1, 6, 3, 7, 1, 0, 1]);
    Ok(())
}

#[track_caller]
fn refuses(
    stream: &Stream,
    kernel: &Kernel,
    launch: Launch,
    arguments: impl Arguments,
    words: &str,
) {
    // SAFETY: the kernel never runs.
    refused(
        unsafe { stream.launch(kernel, launch, arguments) },
        ErrorKind::Launch,
        words,
    );
}

pub fn a_wrong_argument_is_named() -> Outcome {
    let (module, stream) = (module()?, &gpu()?.stream()?);
    let (saxpy, one) = (&module.kernel("saxpy")?, Launch::new(1, 1));
    let (x, mut y, mut ints) = (
        stream.zeros::<f32>(4)?,
        stream.zeros::<f32>(4)?,
        stream.zeros::<i32>(4)?,
    );
    let message = "cannot launch saxpy(float a, const float* x, float* y, int n): \
                   argument 1 is `float a`, and it was given f64; pass f32";
    refuses(stream, saxpy, one, (2.5, &x, &mut y, 1), message);
    refuses(
        stream,
        saxpy,
        one,
        (2, &x, &mut y, 1),
        "given i32; pass f32",
    );
    refuses(
        stream,
        saxpy,
        one,
        (2f32, &x, &mut y, 1u32),
        "`int n`, and it was given u32; pass i32",
    );
    refuses(
        stream,
        saxpy,
        one,
        (2f32, &x, &mut y),
        "takes 4 arguments, and was given 3",
    );
    refuses(stream, saxpy, one, (2f32, &x, &mut y, 1, 1), "was given 5");
    refuses(
        stream,
        saxpy,
        one,
        (2f32, &x, &y, 1),
        "`float* y`, and it was given a buffer with `&`",
    );
    refuses(
        stream,
        saxpy,
        one,
        (2f32, &x, &y.slice_mut(..), 1),
        "pass it with `&mut`",
    );
    refuses(
        stream,
        saxpy,
        one,
        (2f32, &x, &mut ints, 1),
        "a buffer of i32; pass a buffer of f32",
    );
    refuses(
        stream,
        saxpy,
        one,
        (2f32, 0u64, &mut y, 1),
        "argument 2 is `const float* x`",
    );
    refuses(
        stream,
        saxpy,
        one,
        (&x, &x, &mut y, 1),
        "given a buffer; pass f32",
    );
    refuses(
        stream,
        saxpy,
        one,
        (Null, &x, &mut y, 1),
        "given a null pointer",
    );
    let (scale, mut brain) = (
        &module.kernel("scale<__half, 2>")?,
        stream.zeros::<rocm_hip::half::bf16>(1)?,
    );
    refuses(
        stream,
        scale,
        one,
        (&mut brain, f16::ONE),
        "bf16; pass a buffer of f16",
    );

    let (all, mut out) = (&module.kernel("ops::all")?, stream.zeros::<f64>(4)?);
    let (line, four) = (Line(0.0, 0), [0f32; 4]);
    let arguments = (
        four, four, true, 0i16, 0usize, 0u8, Null, Null, Null, Null, &mut out,
    );
    refuses(
        stream,
        all,
        one,
        arguments,
        "`Line line`, and it was given [f32; 4] (16 bytes)",
    );
    let arguments = (
        0f64, four, true, 0i16, 0usize, 0u8, Null, Null, Null, Null, &mut out,
    );
    refuses(stream, all, one, arguments, "struct or an array of 8 bytes");
    let wide = x.cast::<[f32; 4]>()?;
    let arguments = (
        line, four, true, 0i16, 0usize, 0u8, Null, &wide, Null, Null, &mut out,
    );
    refuses(
        stream,
        all,
        one,
        arguments,
        "argument 8 is `const Line* lines`",
    );
    Ok(())
}

pub fn sizes_are_checked() -> Outcome {
    let (reverse, stream) = (&module()?.kernel("reverse")?, &gpu()?.stream()?);
    let mut x = stream.upload(&Vec::from_iter(0..128))?;
    let limit = stream.gpu().device().shared_memory_per_block();
    for (launch, words) in [
        (
            Launch::new(1, [13, 5]),
            "has 65 threads, and the kernel takes 1 to 64",
        ),
        (Launch::new(1, 0), "has 0 threads"),
        (Launch::new(1, [1 << 16, 1 << 16]), "takes 1 to 64"),
        (Launch::new(1 << 26, 64), "along one axis"),
        (Launch::for_elements(1u64 << 32), "number of elements"),
        (Launch::for_elements(-1), "number of elements"),
        (
            Launch::new(1, 64).shared_memory(limit - 255),
            "the kernel's own 256",
        ),
        (
            Launch::new(1, 64).shared_memory(usize::MAX),
            "shared memory",
        ),
    ] {
        refuses(stream, reverse, launch, (&mut x,), words);
    }
    for count in [0, 128] {
        // SAFETY: there is an element for each thread, and shared memory for each of a block.
        unsafe {
            stream.launch(
                reverse,
                Launch::for_elements(count).shared_memory(256),
                (&mut x,),
            )?
        };
    }
    assert_eq!(
        stream.download(&x)?,
        Vec::from_iter((0..128).map(|index| 2 * (index ^ 63)))
    );
    Ok(())
}

pub fn names_are_checked() -> Outcome {
    for name in ["put", "counter"] {
        refused(
            module()?.kernel(name),
            ErrorKind::InvalidInput,
            "it has [\"saxpy\", \"scale<__half, 2>\", \"ops::all\"",
        );
    }
    let program = Program::new("__global__ void fine() {}");
    refused(
        gpu()?.compile(&program, &["absent"]),
        ErrorKind::Compilation,
        "undeclared identifier 'absent'",
    );
    refused(
        gpu()?.compile(&program, &["fine()"]),
        ErrorKind::InvalidInput,
        "no parameter list",
    );
    Ok(())
}

pub fn a_code_object_is_checked_by_its_metadata() -> Outcome {
    let gpu = gpu()?;
    let code = Program::new(SOURCE)
        .compile(gpu.device().arch())?
        .into_code();
    let foreign = include_bytes!("../../../../tests/code_object/fixtures/elf.hsaco");
    let (stream, one) = (&gpu.stream()?, Launch::new(1, 1));
    let mut out = stream.zeros::<i32>(1)?;
    // SAFETY: a compiler made the code, or it is refused. The kernel writes one element.
    unsafe {
        refused(
            gpu.load(&code[..code.len() / 2]),
            ErrorKind::InvalidInput,
            "truncated",
        );
        refused(
            gpu.load(SOURCE.as_bytes()),
            ErrorKind::InvalidInput,
            "not a HIP code object",
        );
        if !rocm_hip::rocm_hip_sys::code_object::CodeObject::parse(foreign)?
            .runs_on(&gpu.device().target_id().parse()?)
        {
            refused(
                gpu.load(foreign),
                ErrorKind::InvalidInput,
                "it is built for gfx",
            );
        }
        let module = gpu.load(&code)?;
        let put = &module.kernel("put")?;
        refuses(
            stream,
            put,
            one,
            (&mut out, 1i32),
            "put(pointer, 8 bytes): argument 2 is `8 bytes`, and it was given i32 (4 bytes)",
        );
        refuses(
            stream,
            put,
            one,
            (1i64, &mut out),
            "argument 1 is `pointer`",
        );
        refuses(stream, put, one, (&out, 1i64), "pass it with `&mut`");
        refuses(stream, put, one, (&mut out,), "takes 2 arguments");
        refuses(
            stream,
            &module.kernel("reverse")?,
            Launch::new(1, 128),
            (&mut out,),
            "1 to 64",
        );
        stream.launch(put, one, (&mut out, 42i64))?;
    }
    assert_eq!(stream.download(&out)?, [42]);
    Ok(())
}

pub fn another_gpus_values_are_refused() -> Outcome {
    let (first, second) = (Gpu::open(0)?.stream()?, Gpu::open(1)?.stream()?);
    let (kernel, one) = (&mix_kernel(first.gpu())?, Launch::new(1, 1));
    let (x, mut y) = (first.zeros::<u32>(1)?, second.zeros::<u32>(1)?);
    let words = "`unsigned int* y`, and its buffer is on GPU 1, but the stream is on GPU 0";
    refuses(&first, kernel, one, (&x, &mut y, 0u32, 0, 1usize), words);
    refuses(
        &second,
        kernel,
        one,
        (Null, &mut y, 0u32, 0, 1usize),
        "it is loaded on GPU 0",
    );
    let graph = second.capture(|stream| stream.clear(&mut y))?;
    refused(
        first.replay(&graph),
        ErrorKind::InvalidInput,
        "the graph is on GPU 1",
    );
    refused(
        first.capture(|stream| stream.copy(&x, &mut y)),
        ErrorKind::Capture,
        "another GPU",
    );
    Ok(())
}

pub fn a_launch_allocates_nothing() -> Outcome {
    let (saxpy, stream) = (module()?.kernel("saxpy")?, gpu()?.stream()?);
    let (x, mut y) = (stream.upload(&[1f32])?, stream.zeros::<f32>(1)?);
    // SAFETY: both have one element.
    let mut launch = || unsafe { stream.launch(&saxpy, Launch::new(1, 1), (1f32, &x, &mut y, 1)) };
    // The first call binds HIP's function.
    launch()?;
    let before = allocations::so_far();
    (0..20).try_for_each(|_| launch())?;
    assert_eq!(allocations::so_far(), before);
    assert_eq!(stream.download(&y)?, [21.0]);
    Ok(())
}
