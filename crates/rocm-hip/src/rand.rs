//! Random numbers on the GPU, through hipRAND. Needs the feature `rand`.
//!
//! ```no_run
//! # let stream = rocm_hip::Gpu::open_default()?.stream()?;
//! let mut random = rocm_hip::rand::Rng::new(&stream, 42)?;
//! let mut weights = stream.zeros::<f32>(1000)?;
//! random.normal(&mut weights, 0.0, 0.02)?;
//! # Ok::<(), rocm_hip::Error>(())
//! ```

use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;
/// The raw functions, for [`Rng::as_raw`].
pub use rocm_libs_sys::hiprand;
use rocm_libs_sys::hiprand::*;

use crate::buffer::MemoryMut;
use crate::device::Handle;
use crate::error::{failure, Result};
use crate::order::Resource;
use crate::stream::Stream;

/// A Philox4x32-10 generator on one stream. Its calls return at once.
///
/// It counts on the host, so a graph would repeat its numbers, and a capture refuses it.
pub struct Rng {
    resource: Arc<Resource>,
    generator: Handle<std::ffi::c_void>,
    stream: Stream,
}

fn check(status: hiprandStatus_t, action: &str) -> Result<()> {
    hiprand::check(status).map_err(|cause| failure(cause, &action))
}

impl Rng {
    /// Loads hipRAND if it is not yet. The same seed and the same calls give the same numbers.
    pub fn new(stream: &Stream, seed: u64) -> Result<Self> {
        let _bound = stream.device().bind()?;
        let mut raw = ptr::null_mut();
        // SAFETY: it writes only the handle.
        let status = unsafe { hiprandCreateGenerator(&mut raw, HIPRAND_RNG_PSEUDO_PHILOX4_32_10) };
        check(status, "start hipRAND")?;
        let generator = Handle::<std::ffi::c_void>::new(raw.cast());
        let this = Self {
            resource: Resource::new(stream.device(), move || {
                // SAFETY: the generator exists, and no work uses it.
                let _ = unsafe { hiprandDestroyGenerator(generator.get().cast()) };
            }),
            generator,
            stream: stream.clone(),
        };
        // SAFETY: the generator exists, and `this` keeps the stream.
        unsafe {
            check(
                hiprandSetStream(raw, stream.as_raw()),
                "give hipRAND its stream",
            )?;
            check(
                hiprandSetPseudoRandomGeneratorSeed(raw, seed),
                "seed hipRAND",
            )?;
        }
        Ok(this)
    }

    /// Fills `memory` with random bits.
    pub fn bits(&mut self, memory: &mut impl MemoryMut<u32>) -> Result<()> {
        // SAFETY: `fill` gives its generator, and the address of `len` elements.
        self.fill(memory, |generator, start, len| unsafe {
            hiprandGenerate(generator, start, len)
        })
    }

    /// Fills `memory` with numbers that are uniform over 0 < x ≤ 1.
    pub fn uniform<T: Float>(&mut self, memory: &mut impl MemoryMut<T>) -> Result<()> {
        // SAFETY: as in `bits`.
        self.fill(memory, |generator, start, len| unsafe {
            T::UNIFORM(generator, start, len)
        })
    }

    /// Fills `memory` with normally distributed numbers.
    pub fn normal<T: Float>(
        &mut self,
        memory: &mut impl MemoryMut<T>,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        // SAFETY: as in `bits`.
        self.fill(memory, |generator, start, len| unsafe {
            T::NORMAL(generator, start, len, mean, deviation)
        })
    }

    /// hipRAND's handle. Use it in the closure of its stream's [`with_raw`](Stream::with_raw).
    pub fn as_raw(&self) -> hiprandGenerator_t {
        self.generator.get().cast()
    }

    fn fill<T>(
        &mut self,
        memory: &mut impl MemoryMut<T>,
        generate: impl FnOnce(hiprandGenerator_t, *mut T, usize) -> hiprandStatus_t,
    ) -> Result<()> {
        let (stream, region) = (&self.stream, memory.region());
        stream.refuse_in_capture("draw random numbers, which every replay would repeat,")?;
        stream.check_gpu_of(region.resource, "the buffer to fill")?;
        if region.len == 0 {
            return Ok(());
        }
        let accesses = &mut [
            stream.access(&self.resource, true),
            stream.access(region.resource, true),
        ];
        stream.submit_now(accesses, |_| {
            check(
                generate(self.as_raw(), region.address.get().cast(), region.len),
                "draw random numbers",
            )
        })
    }
}

impl fmt::Debug for Rng {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Rng on {:?}", self.stream)
    }
}

/// `f32` or `f64`.
pub trait Float: Pod + sealed::Float {}

impl Float for f32 {}
impl Float for f64 {}

mod sealed {
    use rocm_libs_sys::hiprand::*;

    type Uniform<T> = unsafe extern "C" fn(hiprandGenerator_t, *mut T, usize) -> hiprandStatus_t;
    type Normal<T> =
        unsafe extern "C" fn(hiprandGenerator_t, *mut T, usize, T, T) -> hiprandStatus_t;

    pub trait Float: Sized {
        const UNIFORM: Uniform<Self>;
        const NORMAL: Normal<Self>;
    }

    impl Float for f32 {
        const UNIFORM: Uniform<Self> = hiprandGenerateUniform;
        const NORMAL: Normal<Self> = hiprandGenerateNormal;
    }

    impl Float for f64 {
        const UNIFORM: Uniform<Self> = hiprandGenerateUniformDouble;
        const NORMAL: Normal<Self> = hiprandGenerateNormalDouble;
    }
}
