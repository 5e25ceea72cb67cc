//! The environment variables that steer HIP and its libraries.

use std::collections::BTreeMap;
use std::env;

pub use rocm_hip_sys::gfx::OVERRIDE;

pub const PATHS: [&str; 4] = ["ROCM_PATH", "HIP_PATH", "ROCM_HOME", "HIP_CLANG_PATH"];
pub const FILTERS: [&str; 4] = [
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
];
pub const DXG_DETECTION: &str = "HSA_ENABLE_DXG_DETECTION";
pub const DEVICE_LIBRARIES: &str = "HIP_DEVICE_LIB_PATH";
pub const MIOPEN_CACHE: &str = "MIOPEN_CUSTOM_CACHE_DIR";
pub const MIOPEN_TUNING: &str = "MIOPEN_USER_DB_PATH";

/// How the names begin that the runtime, HSA, hiprtc and comgr read.
const PREFIXES: [&str; 9] = [
    "AMD_COMGR_",
    "AMD_OCL_",
    "DEVICE_LIB_PATH",
    "HIPRTC_",
    "HIP_",
    "HSA_",
    "LLVM_PATH",
    "ROCR_",
    "ROC_",
];

/// Likewise for the libraries, and for rocm-libs-sys.
const LIBRARY_PREFIXES: [&str; 14] = [
    "HIPBLAS",
    "HIPFFT_",
    "HIPSOLVER_",
    "MIOPEN_",
    "NCCL_",
    "RCCL_",
    "ROCBLAS_",
    "ROCFFT_",
    "ROCM_LIBS_SYS_",
    "ROCM_SDK_TARGET_FAMILY",
    "ROCRAND_",
    "ROCSOLVER_",
    "ROCSPARSE_",
    "TENSILE_",
];

/// Those that are set, but for the [`PATHS`], which the search judges. An empty value counts: in a
/// filter, it hides every GPU.
#[derive(Clone, Default)]
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    pub fn current() -> Self {
        let all = env::vars_os().filter_map(|(name, value)| {
            let mut name = name.into_string().ok()?;
            if cfg!(windows) {
                name.make_ascii_uppercase();
            }
            Some((name, value.to_string_lossy().into_owned()))
        });
        let matters = |name: &str| steers_hip(name) || steers_library(name);
        Self(all.filter(|(name, _)| matters(name)).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn filters(&self) -> Vec<&'static str> {
        let is_set = |name: &&str| self.0.contains_key(*name);
        FILTERS.into_iter().filter(is_set).collect()
    }

    /// `HSA_OVERRIDE_GFX_VERSION`, and its forms for one GPU.
    pub fn overrides(&self) -> impl Iterator<Item = &str> {
        self.names().filter(|name| is_override(name))
    }

    /// Those that have no rule of their own, so that only trying HIP without them can judge them.
    pub fn suspects(&self) -> Vec<&str> {
        let has_no_rule = |name: &&str| !FILTERS.contains(name) && !is_override(name);
        self.names()
            .filter(|name| steers_hip(name))
            .filter(has_no_rule)
            .collect()
    }

    pub fn of_libraries(&self) -> Vec<&str> {
        self.names().filter(|name| steers_library(name)).collect()
    }
}

pub fn is_override(name: &str) -> bool {
    name.starts_with(OVERRIDE)
}

/// The override for the GPU that HSA gives this node number.
pub fn override_for_node(node: u32) -> String {
    format!("{OVERRIDE}_{node}")
}

fn steers_library(name: &str) -> bool {
    LIBRARY_PREFIXES.iter().any(|start| name.starts_with(start))
}

fn steers_hip(name: &str) -> bool {
    // Windows' SDK also sets the likes of HIP_PATH_62.
    let is_path = PATHS.iter().any(|path| name.starts_with(path));
    FILTERS.contains(&name) || !is_path && PREFIXES.iter().any(|start| name.starts_with(start))
}
