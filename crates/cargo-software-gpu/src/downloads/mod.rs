//! Real HIP releases, unpacked on demand with no root and nothing installed.

pub mod apt;
pub mod catalog;
pub mod conda;
pub mod debs;
mod mirror;
mod progress;
mod store;
mod tool;

use std::path::{Path, PathBuf};

use anyhow::Result;

use catalog::Origin;
pub use store::unpack_once;
pub use tool::{check_machine, Unavailable};

/// Returns the prefix of the download `name` in the folder `downloads`. The first call unpacks it,
/// and the first that names an architecture adds the libraries' data for that.
pub fn fetch(
    downloads: &Path,
    name: &str,
    origin: Origin,
    architectures: &[impl AsRef<str>],
) -> Result<PathBuf> {
    let prefix = unpack_once(downloads, name, |dir| match origin {
        Origin::Debian { suites, packages } => {
            apt::unpack(downloads, dir, suites, packages, apt::Extent::Needed)
        }
        Origin::Conda(packages) => conda::create(downloads, dir, packages),
    })?;
    let architectures = Vec::from_iter(architectures.iter().map(AsRef::as_ref));
    debs::add_device_data(&downloads.join(name), &architectures)?;
    Ok(prefix)
}
