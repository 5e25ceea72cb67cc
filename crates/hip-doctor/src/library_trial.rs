//! How one library fares on one GPU.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

/// A library that works on a GPU, and so has a job. roctx has none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    Rocblas,
    Hipblas,
    Hipblaslt,
    Hiprand,
    Hipsparse,
    Hipsolver,
    Hipfft,
    Miopen,
    Rccl,
}

impl Job {
    /// The GEMM comes first.
    pub const ALL: [Self; 9] = [
        Self::Rocblas,
        Self::Hipblas,
        Self::Hipblaslt,
        Self::Hiprand,
        Self::Hipsparse,
        Self::Hipsolver,
        Self::Hipfft,
        Self::Miopen,
        Self::Rccl,
    ];

    /// The library's name as AMD writes it.
    pub fn title(self) -> &'static str {
        self.words().0
    }

    /// The library's plain name.
    pub fn name(self) -> String {
        self.title().to_ascii_lowercase()
    }

    pub fn task(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Rocblas => ("rocBLAS", "GEMM, axpy"),
            Self::Hipblas => ("hipBLAS", "GEMM"),
            Self::Hipblaslt => ("hipBLASLt", "GEMM"),
            Self::Hiprand => ("hipRAND", "Philox"),
            Self::Hipsparse => ("hipSPARSE", "gather"),
            Self::Hipsolver => ("hipSOLVER", "Cholesky"),
            Self::Hipfft => ("hipFFT", "FFT"),
            Self::Miopen => ("MIOpen", "softmax"),
            Self::Rccl => ("RCCL", "all-reduce"),
        }
    }

    /// These compile kernels, or unpack hundreds of megabytes of them.
    pub fn is_slow(self) -> bool {
        matches!(
            self,
            Self::Hipsolver | Self::Hipfft | Self::Miopen | Self::Rccl
        )
    }

    pub fn calls_rocblas(self) -> bool {
        matches!(self, Self::Hipblas | Self::Hipsolver | Self::Miopen)
    }
}

/// What can be seen to be wrong without running a job.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    /// `product` was built for `archs`, and not for `gpu`. That may be another GPU than the one tried.
    NotBuilt {
        product: String,
        gpu: i32,
        archs: Vec<String>,
    },
    /// This variable names a folder without the GPU's matrix kernels.
    Misdirected(String),
    /// Of the kernels that `index` lists, these lack a file.
    Incomplete {
        index: OsString,
        missing: Vec<String>,
    },
    /// With the folder and the error.
    NoCache(String),
    /// With the size or the error.
    SmallSharedMemory(String),
}

impl Obstacle {
    /// Whether the library would end the process. With the others, its job may succeed.
    pub fn is_fatal(&self) -> bool {
        !matches!(self, Self::NoCache(_) | Self::SmallSharedMemory(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The job gave the right values.
    Ok,
    /// The library loads, and nothing speaks against it.
    Checked,
    Untried,
    NoCode,
    NoFiles,
    NoCache,
    Failed,
}

impl Status {
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Ok | Self::Checked | Self::Untried)
    }
}
