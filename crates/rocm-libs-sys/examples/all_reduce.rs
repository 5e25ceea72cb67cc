//! Sums a vector over all of this machine's GPUs, as data-parallel training does with its
//! gradients: `cargo run --example all_reduce --features rccl`.
//!
//! RCCL opens sockets even on one machine. `NCCL_SOCKET_IFNAME=lo` keeps them on loopback.

mod buffer;

use std::error::Error;
use std::ptr::null_mut;

use buffer::Buffer;
use rocm_hip_sys::{self as hip, *};
use rocm_libs_sys::rccl::{self, *};

const COUNT: usize = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    rccl::load()?;
    let devices: Vec<i32> = devices()?.iter().map(Device::index).collect();
    if devices.is_empty() {
        return Err("HIP finds no GPU; hip-doctor says why".into());
    }
    let ranks = devices.len();
    let gradient = |rank: usize, i: usize| (1000 * rank + i) as f32;

    // One process drives every GPU here, so one call makes a communicator for each.
    //
    // On several machines, each process makes its own, usually for one GPU. Rank 0 draws an ID
    // that holds its address:
    //
    //     let mut id = ncclUniqueId::default();
    //     rccl::check(ncclGetUniqueId(&mut id))?;
    //
    // It sends the bytes of `id.internal` to the other ranks in any way that you have, such as MPI,
    // a TCP connection or a shared file. Then every rank, 0 included, joins with its own number.
    // The call returns once all have made it:
    //
    //     hip::check(hipSetDevice(local_device))?;
    //     rccl::check(ncclCommInitRank(&mut communicator, world_size, id, rank))?;
    //
    // `NCCL_SOCKET_IFNAME` must then name a network that they share. The rest stays the same.
    let mut communicators = vec![null_mut(); ranks];
    let list = communicators.as_mut_ptr();
    // SAFETY: both lists have `ranks` entries.
    rccl::check(unsafe { ncclCommInitAll(list, ranks as i32, devices.as_ptr()) })?;

    let (mut buffers, mut streams) = (Vec::new(), vec![null_mut(); ranks]);
    for (rank, &device) in devices.iter().enumerate() {
        // SAFETY: the index is that of a listed device, and the second call only writes the stream.
        unsafe {
            hip::check(hipSetDevice(device))?;
            hip::check(hipStreamCreate(&mut streams[rank]))?;
        }
        let values: Vec<f32> = (0..COUNT).map(|i| gradient(rank, i)).collect();
        buffers.push(Buffer::new(&values)?);
    }

    // SAFETY: each rank's buffer holds `COUNT` floats on the device of its communicator and stream.
    unsafe {
        // Outside a group, the first rank's call could wait for the others for ever.
        rccl::check(ncclGroupStart())?;
        for rank in 0..ranks {
            let values = buffers[rank].as_ptr().cast();
            #[rustfmt::skip]
            rccl::check(ncclAllReduce(
                values, values, COUNT, ncclFloat32, ncclSum, communicators[rank], streams[rank],
            ))?;
        }
        rccl::check(ncclGroupEnd())?;

        for &stream in &streams {
            hip::check(hipStreamSynchronize(stream))?;
        }
        for (communicator, stream) in communicators.into_iter().zip(streams) {
            rccl::check(ncclCommDestroy(communicator))?;
            hip::check(hipStreamDestroy(stream))?;
        }
    }

    let sum = |i| (0..ranks).map(|rank| gradient(rank, i)).sum::<f32>();
    let expected: Vec<f32> = (0..COUNT).map(sum).collect();
    for (rank, buffer) in buffers.iter().enumerate() {
        if buffer.to_vec()? != expected {
            return Err(format!("rank {rank} has wrong sums").into());
        }
    }
    println!("all-reduce over {ranks} GPUs: all {COUNT} values are right on each");
    Ok(())
}
