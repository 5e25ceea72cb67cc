//! How an ioctl fails.

use crate::device::Device;
use crate::settings::SETTINGS;
use std::ffi::c_int;

#[derive(Debug, PartialEq)]
pub struct Errno(pub c_int);

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

pub const INVALID: Errno = Errno(libc::EINVAL);

/// The device that an ioctl names.
pub fn device(gpu_id: u32) -> Result<Device, Errno> {
    let mut devices = SETTINGS.devices.iter().copied();
    devices
        .find(|device| device.gpu_id() == gpu_id)
        .ok_or(INVALID)
}
