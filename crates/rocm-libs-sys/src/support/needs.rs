//! Which code and data each function needs on its GPU.

use super::part::*;

/// The functions that end the process if HIP lists no GPU.
pub const ANY_GPU: [&str; 2] = ["hipblasLtCreate", "rocblas_initialize"];

static MATRIX_PRODUCT: &[&Part] = &[&ROCBLAS_DATA];
static VECTORS: &[&Part] = &[&ROCBLAS_CODE];
static BLAS: &[&Part] = &[&ROCBLAS_DATA, &ROCBLAS_CODE];
static SOLVER: &[&Part] = &[&ROCSOLVER_CODE, &ROCBLAS_DATA, &ROCBLAS_CODE];
static FUSED_PRODUCT: &[&Part] = &[&HIPBLASLT_DATA];
static RANDOM: &[&Part] = &[&ROCRAND_CODE];
static SPARSE: &[&Part] = &[&ROCSPARSE_CODE];
static COLLECTIVES: &[&Part] = &[&RCCL_CODE];

/// hipFFT and MIOpen compile their own kernels as they run.
pub fn of_library(title: &str) -> &'static [&'static Part] {
    match title {
        "hipBLAS" | "rocBLAS" => BLAS,
        "hipBLASLt" => FUSED_PRODUCT,
        "hipRAND" => RANDOM,
        "hipSOLVER" => SOLVER,
        "hipSPARSE" => SPARSE,
        "MIOpen" => MATRIX_PRODUCT,
        "RCCL" => COLLECTIVES,
        _ => &[],
    }
}

pub fn of_function(title: &str, function: &str) -> &'static [&'static Part] {
    let has = |words: &[&str]| words.iter().any(|word| function.contains(word));
    let needs_all = match title {
        "hipBLAS" | "rocBLAS" => return of_blas(function),
        "hipBLASLt" => function == "hipblasLtMatmul",
        "hipRAND" => function.starts_with("hiprandGenerate"),
        "hipSOLVER" => has(&["Setup"]) || !has(&["Create", "Destroy", "Get", "Set", "_bufferSize"]),
        // Nothing runs without a handle, and making one launches a kernel.
        "hipSPARSE" => function == "hipsparseCreate",
        // They try or use rocBLAS's matrix product.
        "MIOpen" => {
            has(&["RNNForward", "RNNBackward"])
                || has(&["miopenFind", "Immediate"]) && convolves_by_gemm()
        }
        // `ncclCommInitAll` names its devices, and has an adapter.
        "RCCL" => has(&["ncclCommInitRank"]),
        _ => false,
    };
    if needs_all {
        of_library(title)
    } else {
        &[]
    }
}

fn convolves_by_gemm() -> bool {
    std::env::var_os("MIOPEN_DEBUG_CONV_GEMM").map_or(true, |value| value != "0")
}

fn of_blas(function: &str) -> &'static [&'static Part] {
    const ON_HOST: &[&str] = &[
        "create", "destroy", "device_", "get", "is_", "pointer_", "set", "start_", "status",
        "stop_",
    ];
    // These hand large blocks to the matrix product.
    const BLOCKED: &[&str] = &[
        "gemmt", "hemm", "her2k", "herk", "symm", "syr2k", "syrk", "trmm", "trsm", "trtri",
    ];
    let name = function.to_ascii_lowercase();
    let name = name
        .trim_start_matches("hipblas")
        .trim_start_matches("rocblas_");
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    // With their numbers on the host, the makers of rotations launch nothing.
    if ON_HOST.iter().any(|start| name.starts_with(start)) || has(&["rotg", "rotmg"]) {
        &[]
    } else if has(&["gels", "geqrf", "getr"]) {
        SOLVER
    } else if has(BLOCKED) {
        BLAS
    } else if has(&["gemm", "initialize"]) {
        MATRIX_PRODUCT
    } else {
        VECTORS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_needs_only_what_it_runs() {
        for (title, function, expected) in [
            ("hipBLAS", "hipblasCreate", &[][..]),
            ("hipBLAS", "hipblasGetMatrix", &[]),
            ("hipBLAS", "hipblasStatusToString", &[]),
            ("hipBLAS", "hipblasIsamax", VECTORS),
            ("hipBLAS", "hipblasStpmv", VECTORS),
            ("hipBLAS", "hipblasGemmStridedBatchedEx_64", MATRIX_PRODUCT),
            ("hipBLAS", "hipblasDgetrfBatched", SOLVER),
            ("rocBLAS", "rocblas_is_managing_device_memory", &[]),
            ("rocBLAS", "rocblas_sgemmt", BLAS),
            ("rocBLAS", "rocblas_sgemv", VECTORS),
            ("rocBLAS", "rocblas_trsm_ex", BLAS),
            ("hipSOLVER", "hipsolverDnSgetrf", SOLVER),
            ("hipSOLVER", "hipsolverDnSgetrf_bufferSize", &[]),
            ("hipRAND", "hiprandCreateGenerator", &[]),
            ("RCCL", "pncclCommInitRankConfig", COLLECTIVES),
            ("MIOpen", "miopenSoftmaxForward", &[]),
        ] {
            let parts = of_function(title, function);
            let addresses =
                |parts: &[&Part]| Vec::from_iter(parts.iter().map(|&part| part as *const Part));
            assert_eq!(addresses(parts), addresses(expected), "{function}");
        }
    }
}
