//! The releases whose headers no registry has, each as its difference from the next newer release.
//!
//! Those of ROCm 6 were read in AMD's repositories: at the tags rocm-6.0.2, 6.1.2 and 6.2.2, and for
//! 6.3 at the commits of October 2024. Those of ROCm 7 follow AMD's changelogs.

use testbed::version::Version;

pub struct Recorded {
    /// The version of HIP that it goes with.
    pub release: Version,
    /// `None` for that of the newer release.
    pub soname: Option<u32>,
    /// Patterns for the functions and enumerators that came with the newer release.
    pub lacks: &'static [&'static str],
    /// Patterns for enumerators, each with what its numbers are lower than in the bindings.
    pub lower: &'static [(&'static str, u32)],
}

const fn lacking(release: Version, lacks: &'static [&'static str]) -> Recorded {
    Recorded {
        release,
        soname: None,
        lacks,
        lower: &[],
    }
}

pub const HIPBLASLT: &[Recorded] = &[
    lacking(
        Version(7, 0),
        &[
            "HIPBLASLT_EPILOGUE_(CLAMP|RELU_AUX).*",
            // In ROCm 6.3 their numbers take pointers to scale vectors.
            "HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG._EXT",
        ],
    ),
    Recorded {
        soname: Some(0),
        ..lacking(
            Version(6, 3),
            &[
                "hipblaslt[GS]et.*",
                "HIPBLASLT_EPILOGUE_SWISH.*",
                "HIPBLASLT_MATMUL_DESC_(EPILOGUE_AUX_DATA_TYPE|[AB]_SCALE_MODE)",
                "HIPBLASLT_ORDER_COL16.*",
            ],
        )
    },
    lacking(Version(6, 2), &[]),
    lacking(
        Version(6, 1),
        &["HIPBLASLT_MATMUL_DESC_(AMAX_D_POINTER|COMPUTE_INPUT_TYPE_[AB]_EXT)"],
    ),
    Recorded {
        lower: &[("HIPBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST", 3)],
        ..lacking(
            Version(6, 0),
            &["hipblasltExtAMax", "HIPBLASLT_POINTER_MODE_DEVICE"],
        )
    },
];

pub const MIOPEN: &[Recorded] = &[
    lacking(Version(7, 1), &[]),
    lacking(Version(7, 0), &["miopenConvolutionFindModeTrustVerify.*"]),
    lacking(Version(6, 3), &["miopenRNNroundedDynamic"]),
    Recorded {
        lower: &[
            ("miopenTensor(Activation|Bias|Softmax|Batchnorm).*", 1),
            ("miopenScalarBatchnorm.*", 1),
            ("MIOPEN_BACKEND_OPERATION(_RNG|_SIGNAL|GRAPH)_DESCRIPTOR", 1),
            (
                "MIOPEN_BACKEND_(POINTWISE|REDUCTION|RESAMPLE|RNG|TENSOR|VARIANT_PACK)_DESCRIPTOR",
                1,
            ),
        ],
        ..lacking(
            Version(6, 2),
            &[
                "miopenTensorMha(Bias|Mask)",
                "MIOPEN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR",
            ],
        )
    },
    Recorded {
        lower: &[("miopenTensor(Activation|Bias).*", 33)],
        ..lacking(
            Version(6, 1),
            &[
                "miopenBackend(Create|Destroy|Execute|Finalize|Get|Initialize|Set).*",
                "miopenTensor(Mha|Softmax|Batchnorm).*",
                "miopenScalarBatchnorm.*",
                "miopenTensorArgumentIsScalar",
                "miopenInt64",
                "miopenProblemDirectionInference",
                "MIOPEN_(ELEMENTWISE_AFFINE|WEIGHT_BIAS)_(FUSED_ADD|T5)",
            ],
        )
    },
    lacking(Version(6, 0), &["miopenTensor(Activation|Bias).*"]),
];

pub const RCCL: &[Recorded] = &[
    lacking(
        Version(6, 3),
        &[
            "p?ncclComm(InitRankScalable|Shrink|Window.*)",
            "p?nccl(AllReduceWithBias|GroupSimulateEnd|ResetDebugInit)",
        ],
    ),
    lacking(Version(6, 2), &[]),
    lacking(
        Version(6, 1),
        &[
            "p?nccl(CommRegister|CommDeregister|MemAlloc|MemFree)",
            "ncclFloat8e.*",
        ],
    ),
    lacking(Version(6, 0), &[]),
];
