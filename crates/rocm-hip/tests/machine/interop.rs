//! Streams, buffers and work of other code.

use std::ptr::null_mut;

use rocm_hip::rocm_hip_sys::*;
use rocm_hip::{Buffer, ErrorKind, Stream};

use crate::support::{gpu, mix, refused, Outcome, SLOW};

#[path = "../../examples/fft.rs"]
mod fft;

pub fn foreign_streams_and_buffers_are_ordered() -> Outcome {
    let gpu = gpu()?;
    let own = gpu.stream()?;
    let (mut raw_stream, mut memory, mut y) = (null_mut(), null_mut(), own.zeros(40)?);
    // SAFETY: the memory has 40 elements, and it and the stream outlive their wrappers.
    unsafe {
        check(hipSetDevice(gpu.device().index()))?;
        check(hipStreamCreate(&mut raw_stream))?;
        check(hipMalloc(&mut memory, 160))?;
        check(hipMemsetD32Async(memory, 5, 40, raw_stream))?;
        let foreign = Stream::from_raw(&gpu, raw_stream)?;
        let mut x = Buffer::<u32>::from_raw(&foreign, memory.cast(), 40, ())?;
        mix(&own, x.slice(..), y.slice_mut(..), 1, SLOW)?;
        foreign.with_raw((&y, &mut x), |stream, (y, x)| {
            refused(
                own.synchronize(),
                ErrorKind::InvalidInput,
                "the closure of `with_raw`",
            );
            Ok(check(hipMemcpyAsync(
                x.cast(),
                y.cast(),
                160,
                hipMemcpyDeviceToDevice,
                stream,
            ))?)
        })?;
        assert_eq!(Stream::from_raw(&gpu, null_mut())?.download(&x)?, [6; 40]);
        refused(
            Stream::from_raw(&gpu, hipStreamPerThread),
            ErrorKind::InvalidInput,
            "each thread",
        );
        drop((x, foreign));
        // The wrappers have freed neither.
        check(hipFree(memory))?;
        check(hipStreamDestroy(raw_stream))?;
        check(hipSetDevice(0))?;
    }
    assert_eq!(own.download(&y)?, [6; 40]);
    Ok(())
}

pub fn hipfft_works_on_these_buffers() -> Outcome {
    Ok(fft::main()?)
}
