//! RCCL: collective operations over several GPUs and machines, with the names of NCCL.
//!
//! [`ncclCommInitAll`] joins the GPUs of one process. Ranks in several processes pass the result of one
//! [`ncclGetUniqueId`] to [`ncclCommInitRank`]. It exists only for Linux.
//!
//! ```no_run
//! use rocm_libs_sys::rccl::*;
//!
//! let mut id = ncclUniqueId::default();
//! let mut config = ncclConfig_t { blocking: 1, ..NCCL_CONFIG_INITIALIZER };
//! let mut communicator = NCCL_COMM_NULL;
//! // SAFETY: the communicator is destroyed once, after its last use.
//! unsafe {
//!     check(ncclGetUniqueId(&mut id))?;
//!     check(ncclCommInitRankConfig(&mut communicator, 1, id, 0, &mut config))?;
//!     check(ncclCommDestroy(communicator))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("rccl");

/// The calls that tools/generator/src/libraries/adapters.rs lists.
mod adapters {
    use super::*;

    /// Without a list, the devices are the first `count`.
    pub unsafe fn on_devices(
        _: &crate::translator::Table,
        count: c_int,
        list: *const c_int,
        call: impl FnOnce() -> Result<ncclResult_t, String>,
    ) -> Result<ncclResult_t, String> {
        for rank in 0..count {
            // SAFETY: the caller of the C function vouches that a list has `count` entries.
            let listed = (!list.is_null()).then(|| unsafe { *list.add(rank as usize) });
            let device = listed.unwrap_or(rank);
            if let Err(reason) = SUPPORT.check_known_device(device) {
                return Ok(ncclResult_t(LIBRARY.refuse(reason) as c_uint));
            }
        }
        call()
    }
}

// The header's macros that bindgen cannot read follow.

/// No communicator.
pub const NCCL_COMM_NULL: ncclComm_t = core::ptr::null_mut();

/// Leaves a number in [`ncclConfig_t`] to RCCL.
pub const NCCL_CONFIG_UNDEF_INT: c_int = c_int::MIN;

/// Leaves a text in [`ncclConfig_t`] to RCCL.
pub const NCCL_CONFIG_UNDEF_PTR: *const c_char = core::ptr::null();

/// A configuration that leaves every choice to RCCL. It is also the type's `Default`.
pub const NCCL_CONFIG_INITIALIZER: ncclConfig_t = ncclConfig_t {
    size: core::mem::size_of::<ncclConfig_t>(),
    magic: 0xcafe_beef,
    version: NCCL_VERSION_CODE as c_uint,
    blocking: NCCL_CONFIG_UNDEF_INT,
    cgaClusterSize: NCCL_CONFIG_UNDEF_INT,
    minCTAs: NCCL_CONFIG_UNDEF_INT,
    maxCTAs: NCCL_CONFIG_UNDEF_INT,
    netName: NCCL_CONFIG_UNDEF_PTR,
    splitShare: NCCL_CONFIG_UNDEF_INT,
    trafficClass: NCCL_CONFIG_UNDEF_INT,
    commName: NCCL_CONFIG_UNDEF_PTR,
    collnetEnable: NCCL_CONFIG_UNDEF_INT,
    CTAPolicy: NCCL_CONFIG_UNDEF_INT,
    shrinkShare: NCCL_CONFIG_UNDEF_INT,
    nvlsCTAs: NCCL_CONFIG_UNDEF_INT,
};

/// What [`ncclGroupSimulateEnd`] must be given to fill in. It is also the type's `Default`.
pub const NCCL_SIM_INFO_INITIALIZER: ncclSimInfo_t = ncclSimInfo_t {
    size: core::mem::size_of::<ncclSimInfo_t>(),
    magic: 0x7468_5283,
    version: NCCL_VERSION_CODE as c_uint,
    estimatedTime: NCCL_UNDEF_FLOAT as f32,
};

/// The number that [`ncclGetVersion`] gives for a release.
pub const fn NCCL_VERSION(major: c_int, minor: c_int, patch: c_int) -> c_int {
    let major_unit = if major <= 2 && minor <= 8 {
        1_000
    } else {
        10_000
    };
    major * major_unit + minor * 100 + patch
}

impl Default for ncclConfig_t {
    fn default() -> Self {
        NCCL_CONFIG_INITIALIZER
    }
}

impl Default for ncclSimInfo_t {
    fn default() -> Self {
        NCCL_SIM_INFO_INITIALIZER
    }
}
