//! One GPU.

use std::fmt;
use std::sync::Arc;

use rocm_hip_sys::{self as sys, Device};

use crate::cache::Cache;
use crate::device::DeviceId;
use crate::error::{check, Error, ErrorKind, Result};

/// One GPU, from which streams and modules come. It is cheap to clone, and nothing borrows it.
///
/// Every call selects its own GPU, on any thread, and leaves HIP's current device as it was.
#[derive(Clone)]
pub struct Gpu {
    id: DeviceId,
    device: Arc<Device>,
    pub(crate) cache: Option<Cache>,
}

impl Gpu {
    /// Opens the GPU of that number, as HIP counts them from 0.
    pub fn open(index: impl TryInto<usize> + Copy + fmt::Display) -> Result<Self> {
        let gpus = Self::at_least_one()?;
        let found = index.try_into().ok().and_then(|index| gpus.get(index));
        found.cloned().ok_or_else(|| {
            let message = format!(
                "there is no GPU {index}; choose one of {gpus:?}, or see whether HIP_VISIBLE_DEVICES hides it"
            );
            Error::new(ErrorKind::NoGpu, message)
        })
    }

    /// Opens the first discrete GPU, or else the first. On a laptop, GPU 0 is often the integrated one.
    pub fn open_default() -> Result<Self> {
        let mut gpus = Self::at_least_one()?;
        let discrete = gpus.iter().position(|gpu| !gpu.device.is_integrated());
        Ok(gpus.swap_remove(discrete.unwrap_or(0)))
    }

    /// Opens every GPU. The list is empty if HIP finds none.
    pub fn all() -> Result<Vec<Self>> {
        let devices = sys::devices()?;
        let is_only = devices.len() == 1;
        let open = |device: Device| Self {
            id: DeviceId {
                index: device.index(),
                is_only,
            },
            device: Arc::new(device),
            cache: None,
        };
        Ok(devices.into_iter().map(open).collect())
    }

    fn at_least_one() -> Result<Vec<Self>> {
        let gpus = Self::all()?;
        if gpus.is_empty() {
            let message = "HIP finds no GPU; the program hip-doctor says why, \
                           and `cargo software-gpu` runs this program without one";
            return Err(Error::new(ErrorKind::NoGpu, message));
        }
        Ok(gpus)
    }

    /// The same GPU, whose [`compile`](Self::compile) uses `cache` whatever the variables say.
    pub fn with_cache(self, cache: Cache) -> Self {
        Self {
            cache: Some(cache),
            ..self
        }
    }

    /// Its name, architecture and limits, and the [number](Device::index) that HIP's functions take.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// How many bytes of its memory are free.
    pub fn free_memory(&self) -> Result<usize> {
        let _bound = self.id.bind()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes only the two numbers.
        let status = unsafe { sys::hipMemGetInfo(&mut free, &mut total) };
        check(status, format_args!("ask {} for its free memory", self.id))?;
        Ok(free)
    }

    pub(crate) fn id(&self) -> DeviceId {
        self.id
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Gpu {}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.id, self.device.arch())
    }
}
