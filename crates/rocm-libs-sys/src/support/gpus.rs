//! HIP's GPUs, which stay the same for the life of the process.

use std::ffi::c_int;
use std::sync::OnceLock;

use rocm_hip_sys::{devices, hipGetDevice, hipSuccess, Device, Error};

pub fn listed() -> Result<&'static [Device], Error> {
    static GPUS: OnceLock<Vec<Device>> = OnceLock::new();
    match GPUS.get() {
        Some(gpus) => Ok(gpus),
        None => devices().map(|gpus| &GPUS.get_or_init(|| gpus)[..]),
    }
}

/// The device of this thread, on which ROCm's libraries do their work.
pub fn current() -> Option<c_int> {
    let mut device = 0;
    // SAFETY: it writes only the number.
    (unsafe { hipGetDevice(&mut device) } == hipSuccess).then_some(device)
}
