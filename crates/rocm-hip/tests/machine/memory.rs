//! Buffers, slices and pinned memory.

use rocm_hip::half::{bf16, f16};
use rocm_hip::{ErrorKind, Gpu};

use crate::support::{gpu, mix, panics, refused, Outcome, SLOW};

pub fn values_go_there_and_back() -> Outcome {
    let stream = gpu()?.stream()?;
    let halves = [f16::from_f32(1.5), f16::MAX];
    assert_eq!(stream.download(&stream.upload(&halves)?)?, halves);
    assert_eq!(
        stream.download(&stream.upload(&[[1u8, 2, 3]])?)?,
        [[1, 2, 3]]
    );
    assert_eq!(stream.download(&stream.upload::<f64>(&[])?)?, []);
    assert_eq!(stream.download(&stream.upload(&[(); 3])?)?, [(); 3]);
    // HIP hands the same memory out again.
    drop(stream.upload(&[bf16::ONE; 999])?);
    assert_eq!(
        stream.download(&stream.zeros::<bf16>(999)?)?,
        [bf16::ZERO; 999]
    );
    refused(
        Gpu::open(99),
        ErrorKind::NoGpu,
        "there is no GPU 99; choose one of [GPU 0 (gfx",
    );
    Ok(())
}

/// From 1 MiB on, HIP 7.2 copies to and from pageable memory after it has returned.
pub fn a_large_download_is_complete() -> Outcome {
    let stream = gpu()?.stream()?;
    let expected = Vec::from_iter(1..=1u32 << 19);
    let mut values = expected.clone();
    let mut buffer = stream.upload(&values)?;
    values.fill(0);
    let zeros = stream.zeros(8)?;
    mix(&stream, zeros.slice(..), buffer.slice_mut(..8), 0, SLOW)?;
    stream.read(&buffer, &mut values)?;
    assert_eq!(values.last(), expected.last());
    assert_eq!(values[..2], [3, 6]);
    assert!(values[8..] == expected[8..]);
    Ok(())
}

pub fn slices_are_checked() -> Outcome {
    let stream = gpu()?.stream()?;
    let mut buffer = stream.upload(&[0u32, 1, 2, 3, 4, 5])?;
    let (mut front, back) = buffer.split_at_mut(2);
    stream.copy(&back.slice(1..=2), &mut front)?;
    stream.clear(&mut buffer.slice_mut(4..).slice_mut(1..))?;
    assert_eq!(stream.download(&buffer)?, [3, 4, 2, 3, 4, 0]);
    assert_eq!(
        stream.download(&buffer.slice(2..).cast::<[u32; 2]>()?)?,
        [[2, 3], [4, 0]]
    );
    assert_eq!(stream.download(&buffer.slice(6..))?, []);

    let invalid = ErrorKind::InvalidInput;
    refused(
        buffer.slice(1..3).cast::<u64>(),
        invalid,
        "aligned elements of u64",
    );
    refused(buffer.cast::<[u32; 4]>(), invalid, "24 bytes");
    refused(
        stream.copy(&buffer, &mut stream.zeros(5)?),
        invalid,
        "6 elements of u32 into 5",
    );
    refused(
        stream.write(&[1; 7], &mut buffer),
        invalid,
        "7 elements of u32 into 6",
    );
    refused(
        stream.read(&buffer, &mut [0; 2]),
        invalid,
        "6 elements of u32 into 2",
    );
    for (start, last) in [(0, 6), (4, 2), (7, 6), (0, usize::MAX)] {
        assert!(panics(|| buffer.slice(start..=last)));
    }
    Ok(())
}

pub fn a_failed_allocation_harms_nothing() -> Outcome {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let full = ErrorKind::OutOfMemory;
    refused(
        stream.zeros::<u8>(1 << 50),
        full,
        "cannot allocate 1125899906842624 bytes on GPU",
    );
    refused(stream.zeros::<u64>(1 << 61), full, "fit in no memory");
    refused(gpu.pinned::<u64>(usize::MAX), full, "fit in no memory");
    // SAFETY: it takes nothing.
    assert_eq!(unsafe { rocm_hip::rocm_hip_sys::hipGetLastError() }, 0);
    assert_eq!(stream.download(&stream.zeros::<u8>(2)?)?, [0, 0]);
    Ok(())
}

pub fn a_transfer_owns_its_host_memory() -> Outcome {
    let gpu = gpu()?;
    let (first, second) = (gpu.stream()?, gpu.stream()?);
    let (mut x, mut y) = (first.zeros(50)?, first.zeros(50)?);
    let mut input = gpu.pinned::<u32>(50)?;
    assert_eq!(*input, [0; 50]);
    input.fill(7);
    let upload = first.write_async(input, &mut x)?;
    mix(&second, x.slice(..), y.slice_mut(..), 1, SLOW)?;
    let download = first.read_async(&y, gpu.pinned(50)?)?;
    let abandoned = second.read_async(&y, gpu.pinned(50)?)?;
    assert_eq!(*download.wait()?, [8; 50]);
    drop((abandoned, x));
    assert!(upload.is_done()?);
    assert_eq!(*upload.wait()?, [7; 50]);
    refused(
        first.read_async(&y, gpu.pinned(0)?),
        ErrorKind::InvalidInput,
        "50 elements of u32 into 0",
    );
    Ok(())
}
