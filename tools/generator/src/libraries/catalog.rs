//! The libraries of rocm-libs-sys, and the releases of ROCm that they are compared with.

use testbed::version::Version;

use super::adapters::{self, Adapter};
use super::recorded_releases::{self, Recorded};
use crate::abi::UntypedValues;
use crate::description::{self, Description};

/// The release whose headers the bindings are made of.
pub const BASE: Version = Version(7, 2);
const ROCM_6: Version = Version(6, 4);

pub struct Library {
    /// Its name is that of the feature, the module and the wrapper header.
    pub description: Description,
    /// How AMD writes its name.
    pub title: &'static str,
    /// The project at rocm.docs.amd.com.
    pub manual: &'static str,
    /// Debian's packages with its headers: its own, then those of the same release that they include.
    pub packages: &'static [&'static str],
    /// The older releases of which Debian has those packages.
    pub older: &'static [Version],
    /// The older releases of which it has none, newest first.
    pub recorded: &'static [Recorded],
    /// The PyPI wheel that declares its newest API.
    pub wheel: Option<&'static str>,
    /// A pattern for the names with its prefixes that are no part of its API.
    pub internal_names: Option<&'static str>,
    /// Structs that begin with their own size, so that a release may add fields. Each comes with
    /// the macro that fills it in, which the module declares by hand and the proof checks.
    pub self_sized: &'static [(&'static str, &'static str)],
    /// Macros that differ between releases, each with the functions that take it and are then refused.
    pub untyped_values: &'static UntypedValues,
    /// Enumerators of the bindings, each with the name that it has in some other release.
    pub renamed: &'static [(&'static str, &'static str)],
    pub adapters: &'static [Adapter],
    /// Enums that differ between releases, and that no function takes, not even untyped.
    pub never_passed: &'static [&'static str],
}

const USUAL: Library = Library {
    description: Description::new(""),
    title: "",
    manual: "",
    packages: &[],
    older: &[ROCM_6],
    recorded: &[],
    wheel: Some("rocm-bindings-libraries"),
    internal_names: None,
    self_sized: &[],
    untyped_values: &[],
    renamed: &[],
    adapters: &[],
    never_passed: &[],
};

/// Adds the status type, its value for "not initialised" and its value for "not supported".
const fn with_statuses(
    library: Description,
    status_type: &'static str,
    unavailable: i32,
    refused: i32,
) -> Description {
    library
        .status_type(status_type)
        .when_unavailable(unavailable)
        .when_function_is_missing(refused)
        .when_abi_differs(refused)
}

pub static ALL: &[Library] = &[
    Library {
        description: with_statuses(Description::new("hipblas"), "hipblasStatus_t", 1, 7)
            .prefixes(&["hipblas", "HIPBLAS"]),
        title: "hipBLAS",
        manual: "hipBLAS",
        packages: &["libhipblas-dev"],
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("hipblaslt"), "hipblasStatus_t", 1, 7)
            .prefixes(&["hipblas", "HIPBLAS", "HIP_R_"]),
        title: "hipBLASLt",
        manual: "hipBLASLt",
        packages: &["libhipblaslt-dev"],
        older: &[Version(7, 1)],
        recorded: recorded_releases::HIPBLASLT,
        renamed: &[(
            "HIPBLASLT_EPILOGUE_SIGMOID_EXT",
            "HIPBLASLT_EPILOGUE_SIGMOID",
        )],
        adapters: adapters::HIPBLASLT,
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("rocblas"), "rocblas_status", 6, 2)
            .prefixes(&["rocblas", "ROCBLAS"]),
        title: "rocBLAS",
        manual: "rocBLAS",
        packages: &["librocblas-dev"],
        // The bits of the variable ROCBLAS_LAYER.
        never_passed: &["rocblas_layer_mode"],
        wheel: None,
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("hipfft"), "hipfftResult", 7, 16).prefixes(&[
            "hipfft", "HIPFFT", "hipXt", "hipLibXt", "hiplib", "HIPLIB", "MAX_HIP_",
        ]),
        title: "hipFFT",
        manual: "hipFFT",
        packages: &["libhipfft-dev"],
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("hiprand"), "hiprandStatus_t", 203, 1000)
            .prefixes(&["hiprand", "HIPRAND"]),
        title: "hipRAND",
        manual: "hipRAND",
        packages: &["libhiprand-dev", "librocrand-dev"],
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("hipsparse"), "hipsparseStatus_t", 1, 10)
            .prefixes(&["hipsparse", "HIPSPARSE"]),
        title: "hipSPARSE",
        manual: "hipSPARSE",
        packages: &["libhipsparse-dev"],
        internal_names: Some("HIPSPARSE_HAS_.*"),
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("hipsolver"), "hipsolverStatus_t", 1, 7)
            .prefixes(&["hipsolver", "HIPSOLVER", "hipblas", "HIPBLAS"]),
        title: "hipSOLVER",
        manual: "hipSOLVER",
        packages: &["libhipsolver-dev"],
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("miopen"), "miopenStatus_t", 1, 6)
            .file_stem("MIOpen")
            .prefixes(&["miopen", "MIOPEN"]),
        title: "MIOpen",
        manual: "MIOpen",
        packages: &["libmiopen-dev"],
        internal_names: Some("MIOPEN_BACKEND_HIP|MIOPEN_BETA_API"),
        recorded: recorded_releases::MIOPEN,
        renamed: &[
            ("miopenFloat8_fnuz", "miopenFloat8"),
            ("miopenBFloat8_fnuz", "miopenBFloat8"),
        ],
        adapters: adapters::MIOPEN,
        wheel: None,
        ..USUAL
    },
    Library {
        description: with_statuses(Description::new("rccl"), "ncclResult_t", 2, 5)
            .prefixes(&["nccl", "pnccl", "NCCL", "RCCL"]),
        title: "RCCL",
        adapters: adapters::RCCL,
        manual: "rccl",
        packages: &["librccl-dev"],
        older: &[],
        recorded: recorded_releases::RCCL,
        wheel: Some("rocm-bindings-systems"),
        self_sized: &[
            ("ncclConfig_v22700", "NCCL_CONFIG_INITIALIZER"),
            ("ncclSimInfo_v22200", "NCCL_SIM_INFO_INITIALIZER"),
        ],
        ..USUAL
    },
    Library {
        description: Description::new("roctx")
            .file_stem("roctx64")
            .prefixes(&["roctx", "ROCTX"]),
        title: "roctx",
        manual: "roctracer",
        packages: &["libroctx-dev"],
        wheel: Some("rocm-bindings-systems"),
        ..USUAL
    },
];

/// Packages that several libraries include. Debian's version of them need not match the release.
pub(super) const COMMON_PACKAGES: [&str; 1] = ["libhipblas-common-dev"];

impl Library {
    pub fn name(&self) -> &'static str {
        self.description.name
    }

    /// Its file on Linux, without a version.
    pub fn linker_name(&self) -> String {
        format!("lib{}.so", self.description.file_stem)
    }

    pub(super) fn adapter_of(&self, function: &str) -> Option<&'static Adapter> {
        let mut adapters = self.adapters.iter();
        adapters.find(|adapter| adapter.functions.contains(&function))
    }

    /// Whether `name` has one of its prefixes.
    pub fn owns(&self, name: &str) -> bool {
        description::owner(name, &[&self.description]).is_some()
    }
}

impl std::fmt::Display for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
