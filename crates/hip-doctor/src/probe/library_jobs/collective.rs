//! RCCL's job. The parent has confined its sockets to loopback.

use std::ptr::null_mut;

use rocm_hip_sys::{self as hip, hipSetDevice};
use rocm_libs_sys::rccl::*;

use super::arrays::{expect, upload};
use crate::outcome::Fallible;

const COUNT: usize = 16;

pub fn all_reduce(devices: &[i32]) -> Fallible<()> {
    let input = |device: i32| Vec::from_iter((1..=COUNT as i32).map(|i| (100 * device + i) as f32));
    let sum = |i: usize| devices.iter().map(|&device| input(device)[i]).sum();
    let sums: Vec<f32> = (0..COUNT).map(sum).collect();
    let (mut ranks, mut buffers) = (vec![null_mut(); devices.len()], Vec::new());
    // SAFETY: there is a rank for each device, whose two buffers hold `COUNT` floats on that device.
    unsafe {
        check(ncclCommInitAll(
            ranks.as_mut_ptr(),
            devices.len() as i32,
            devices.as_ptr(),
        ))?;
        for &device in devices {
            let mut stream = null_mut();
            hip::check(hipSetDevice(device))?;
            hip::check(hip::hipStreamCreate(&mut stream))?;
            buffers.push((upload(&input(device))?, upload(&[0f32; COUNT])?, stream));
        }
        check(ncclGroupStart())?;
        for (&rank, &(from, to, stream)) in ranks.iter().zip(&buffers) {
            check(ncclAllReduce(
                from.cast(),
                to.cast(),
                COUNT,
                ncclFloat32,
                ncclSum,
                rank,
                stream,
            ))?;
        }
        check(ncclGroupEnd())?;
        for (&device, &(_, to, _)) in devices.iter().zip(&buffers) {
            hip::check(hipSetDevice(device))?;
            expect(to, &sums)?;
        }
        // Its files in /dev/shm would outlive the process.
        for rank in ranks {
            check(ncclCommDestroy(rank))?;
        }
    }
    Ok(())
}
