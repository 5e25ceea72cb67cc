//! The GPUs that Linux's amdkfd driver lists, by their architectures.

use std::io;
use std::path::Path;

use super::name::Arch;
use crate::{gfx, topology};

/// A GPU that the kernel driver lists. See [`driver_gpus`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverGpu {
    node: u32,
    arch: Arch,
    render_minor: Option<u32>,
}

impl DriverGpu {
    /// Its node number in the topology. CPUs are nodes too, so this is not HIP's device index.
    pub fn node(&self) -> u32 {
        self.node
    }

    /// Its processor, without features: the runtime settles those for each process.
    pub fn arch(&self) -> &Arch {
        &self.arch
    }

    /// The `N` of its device file `/dev/dri/renderDN`, if the driver gives one.
    pub fn render_minor(&self) -> Option<u32> {
        self.render_minor
    }
}

/// The GPUs that the kernel driver lists, in node order, without starting HIP.
///
/// It reads `/sys/class/kfd/kfd/topology/nodes`, so `HIP_VISIBLE_DEVICES` and
/// `HSA_OVERRIDE_GFX_VERSION` have no effect. The list is empty where that folder is missing:
/// with no amdgpu driver, on WSL2 and on Windows. It leaves out nodes that cannot be read, such
/// as the GPUs that a container was not given, and nodes without a `gfx_target_version`: CPUs,
/// and every node of a kernel too old to report it.
///
/// # Errors
///
/// The folder exists but cannot be listed.
///
/// ```
/// for gpu in rocm_hip_sys::arch::driver_gpus()? {
///     println!("node {} is {}", gpu.node(), gpu.arch());
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn driver_gpus() -> io::Result<Vec<DriverGpu>> {
    if cfg!(target_os = "linux") {
        driver_gpus_under("/")
    } else {
        Ok(Vec::new())
    }
}

/// Like [`driver_gpus`], for a file system whose root is `root`.
///
/// # Errors
///
/// The topology's folder exists under `root` but cannot be listed.
pub fn driver_gpus_under(root: impl AsRef<Path>) -> io::Result<Vec<DriverGpu>> {
    let gpus = topology::gpus(root.as_ref())?;
    Ok(gpus.iter().filter_map(named).collect())
}

fn named(gpu: &topology::Gpu) -> Option<DriverGpu> {
    let name = gfx::name_of_driver_version(gpu.version)?;
    Some(DriverGpu {
        node: gpu.node,
        arch: name.parse().ok()?,
        render_minor: gpu.render_minor,
    })
}
