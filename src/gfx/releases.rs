//! The first release of HIP that has each format of device code, and each way of packaging it.

use crate::discover::Version;

/// A major and a minor version of HIP.
pub type Release = (u32, u32);

pub const COMPRESSED_BUNDLE: Release = (6, 0);
pub const COMPRESSED_BUNDLE_VERSION_3: Release = (7, 0);
pub const CODE_OBJECT_VERSION_6: Release = (6, 3);
/// They need code object version 6, but came a release after it.
pub const GENERIC_TARGETS: Release = (6, 4);
/// From here on, AMD's packages are named `amdrocm-…`, and the libraries' kernels come apart from them.
pub const NEW_PACKAGES: Release = (7, 13);

/// An unknown minor version counts as 0.
pub fn of(hip: Version) -> Release {
    (hip.major(), hip.minor().unwrap_or(0))
}
