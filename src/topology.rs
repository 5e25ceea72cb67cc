//! The GPUs in the topology that Linux's amdkfd driver shows in sysfs. Reading it does not start HIP.
//!
//! It serves this crate's siblings too, and is free to change.

use std::path::Path;
use std::{fs, io};

use crate::{files, gfx};

/// Missing with no amdgpu driver, on WSL2 and on Windows.
pub const NODES: &str = "sys/class/kfd/kfd/topology/nodes";

pub struct Gpu {
    /// CPUs are nodes too, so this is not HIP's device index.
    pub node: u32,
    /// Such as `gfx90a`, whatever `HSA_OVERRIDE_GFX_VERSION` says.
    pub name: String,
    /// The `N` of its device file `/dev/dri/renderDN`.
    pub render_minor: Option<u32>,
}

/// The readable nodes that are GPUs, in their order, on the file system whose root is `root`.
pub fn gpus(root: &Path) -> io::Result<Vec<Gpu>> {
    let nodes = root.join(NODES);
    let unlisted = |error: io::Error| {
        let message = format!("cannot list {nodes:?}: {error}; check how sysfs is mounted");
        io::Error::new(error.kind(), message)
    };
    let entries = match fs::read_dir(&nodes) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(unlisted)?,
    };
    let mut gpus: Vec<Gpu> = Vec::new();
    for entry in entries {
        if let Some(gpu) = gpu_of_node(&entry.map_err(unlisted)?.path()) {
            gpus.insert(gpus.partition_point(|other| other.node < gpu.node), gpu);
        }
    }
    Ok(gpus)
}

fn gpu_of_node(folder: &Path) -> Option<Gpu> {
    let bytes = files::read_start(&folder.join("properties"), files::TEXT_LIMIT + 1).ok()?;
    // A sysfs attribute holds one memory page at most.
    let properties = String::from_utf8(bytes).ok()?;
    (properties.len() as u64 <= files::TEXT_LIMIT).then_some(Gpu {
        node: files::name(folder).parse().ok()?,
        name: gfx::name_of_driver_version(nonzero_property(&properties, "gfx_target_version")?)?,
        render_minor: nonzero_property(&properties, "drm_render_minor"),
    })
}

/// The driver prints 0 for a property that a node does not have.
fn nonzero_property(properties: &str, name: &str) -> Option<u32> {
    let value = properties
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
    value.trim().parse().ok().filter(|&number| number != 0)
}
