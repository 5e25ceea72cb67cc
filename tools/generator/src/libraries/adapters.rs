//! The functions of rocm-libs-sys whose calls pass through hand-written code, because a value
//! travels where the generator cannot translate it, or because an argument must be checked.

/// A function in the module `adapters` of a library's source file.
pub struct Adapter {
    pub name: &'static str,
    pub functions: &'static [&'static str],
    /// The parameters that it is given. A closure that makes the call follows them.
    pub reads: &'static [&'static str],
    /// The parameters that the closure takes.
    pub replaces: &'static [&'static str],
    /// The enums that it translates.
    pub carries: &'static [&'static str],
}

const MATMUL_VALUES: &[&str] = &[
    "hipblasLtEpilogue_t",
    "hipblasLtMatmulMatrixScale_t",
    "hipblasLtPointerMode_t",
];

pub const HIPBLASLT: &[Adapter] = &[
    Adapter {
        name: "set_attribute",
        functions: &["hipblasLtMatmulDescSetAttribute"],
        reads: &["matmulDesc", "attr", "buf", "sizeInBytes"],
        replaces: &["buf"],
        carries: MATMUL_VALUES,
    },
    Adapter {
        name: "set_attribute",
        functions: &["hipblasLtMatrixLayoutSetAttribute"],
        reads: &["matLayout", "attr", "buf", "sizeInBytes"],
        replaces: &["buf"],
        carries: &["hipblasLtOrder_t"],
    },
    Adapter {
        name: "set_attribute",
        functions: &["hipblasLtMatrixTransformDescSetAttribute"],
        reads: &["transformDesc", "attr", "buf", "sizeInBytes"],
        replaces: &["buf"],
        carries: &["hipblasLtPointerMode_t"],
    },
    Adapter {
        name: "get_attribute",
        functions: &[
            "hipblasLtMatmulDescGetAttribute",
            "hipblasLtMatrixLayoutGetAttribute",
            "hipblasLtMatrixTransformDescGetAttribute",
        ],
        reads: &["attr", "buf", "sizeInBytes"],
        replaces: &[],
        carries: &[],
    },
    Adapter {
        name: "destroy",
        functions: &["hipblasLtMatmulDescDestroy"],
        reads: &["matmulDesc"],
        replaces: &[],
        carries: &[],
    },
    Adapter {
        name: "destroy",
        functions: &["hipblasLtMatrixLayoutDestroy"],
        reads: &["matLayout"],
        replaces: &[],
        carries: &[],
    },
    Adapter {
        name: "multiply",
        functions: &["hipblasLtMatmul", "hipblasLtMatmulAlgoGetHeuristic"],
        reads: &["matmulDesc", "Adesc", "Bdesc", "Cdesc", "Ddesc"],
        replaces: &[],
        carries: &[],
    },
];

pub const RCCL: &[Adapter] = &[Adapter {
    name: "on_devices",
    functions: &["ncclCommInitAll"],
    reads: &["ndev", "devlist"],
    replaces: &[],
    carries: &[],
}];

pub const MIOPEN: &[Adapter] = &[Adapter {
    name: "with_tensor_arguments",
    functions: &["miopenRunSolution"],
    reads: &["tensors", "nInputs"],
    replaces: &["tensors"],
    carries: &["miopenTensorArgumentId_t"],
}];
