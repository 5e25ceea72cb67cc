//! An all-reduce over two devices through RCCL.

use std::ptr::null_mut;
use std::thread;

use rocm_hip_sys::{self as hip, hipSetDevice, Error};
use rocm_libs_sys::rccl::*;

use crate::buffer::Buffer;
use crate::values::{compare, eighths};
use crate::Outcome;

const RANKS: i32 = 2;
const COUNT: usize = 1001;

/// Each rank joins by the ID on a thread of its own, as ranks on several machines do. The example
/// `all_reduce` takes the other way, `ncclCommInitAll`.
pub fn all_reduce() -> Outcome {
    let mut id = ncclUniqueId::default();
    // SAFETY: the function only writes the ID.
    check(unsafe { ncclGetUniqueId(&mut id) })?;
    let ranks = [0, 1].map(|rank| thread::spawn(move || reduce_as(rank, id)));

    let pairs = input_of(0).into_iter().zip(input_of(1));
    let expected = Vec::from_iter(pairs.map(|(first, second)| first + second));
    for (rank, thread) in ranks.into_iter().enumerate() {
        let sums = thread.join().map_err(|_| "a rank panicked")??;
        compare(&format!("rank {rank}"), &sums, &expected, 0.0)?;
    }
    Ok(())
}

fn input_of(rank: i32) -> Vec<f32> {
    eighths(COUNT, 15 + rank as u64)
}

fn reduce_as(rank: i32, id: ncclUniqueId) -> Result<Vec<f32>, Error> {
    let mut communicator = null_mut();
    // SAFETY: both buffers hold `COUNT` floats on the communicator's device.
    unsafe {
        hip::check(hipSetDevice(rank))?;
        let (input, output) = (Buffer::new(&input_of(rank))?, Buffer::new(&[0.0; COUNT])?);
        check(ncclCommInitRank(&mut communicator, RANKS, id, rank))?;
        #[rustfmt::skip]
        check(ncclAllReduce(
            input.as_ptr().cast(), output.as_ptr().cast(), COUNT, ncclFloat32, ncclSum, communicator, null_mut(),
        ))?;
        let sums = output.to_vec();
        check(ncclCommDestroy(communicator))?;
        sums
    }
}
