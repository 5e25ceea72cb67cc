//! A small job for each of ROCm's libraries, called through rocm-libs-sys as a program would call it.
//!
//! The jobs free nothing: the process ends next.

mod arrays;
mod blas;
mod collective;
mod kernel_files;
mod others;

use std::env;

use rocm_hip_sys::{self as hip, check};
use rocm_libs_sys::inspection::{self, Evidence};
use rocm_libs_sys::{
    hipblas, hipblaslt, hipfft, hiprand, hipsolver, hipsparse, miopen, rccl, rocblas,
};

use super::protocol::{Answer, Step, Tell};
use crate::library_trial::{Job, Obstacle};
use crate::outcome::Fallible;

/// Loads the library and tells its obstacles. If `runs`, it then does the job on the `devices` that
/// it serves, of which only RCCL takes more than one.
pub fn try_library(job: Job, devices: &[i32], runs: bool, tell: Tell) -> Fallible<()> {
    load(job)?;
    let mut served = Vec::new();
    for &device in devices {
        let obstacles = obstacles(job, device)?;
        if !obstacles.iter().any(Obstacle::is_fatal) {
            served.push(device);
        }
        for obstacle in obstacles {
            tell(Answer::Obstacle(device, obstacle));
        }
    }
    let first = *served.first().ok_or("it serves none of these GPUs")?;
    if !runs {
        return Ok(());
    }
    tell(Answer::Begins(Step::Launch));
    // SAFETY: it takes a number.
    check(unsafe { hip::hipSetDevice(first) })?;
    match job {
        Job::Rocblas => blas::rocblas(),
        Job::Hipblas => blas::hipblas(),
        Job::Hipblaslt => blas::hipblaslt(),
        Job::Hiprand => others::philox(),
        Job::Hipsparse => others::gather(),
        Job::Hipsolver => others::cholesky(),
        Job::Hipfft => others::fft(),
        Job::Miopen => others::softmax(),
        Job::Rccl => collective::all_reduce(&served),
    }
}

fn load(job: Job) -> Result<hip::Library, hip::Error> {
    match job {
        Job::Rocblas => rocblas::load(),
        Job::Hipblas => hipblas::load(),
        Job::Hipblaslt => hipblaslt::load(),
        Job::Hiprand => hiprand::load(),
        Job::Hipsparse => hipsparse::load(),
        Job::Hipsolver => hipsolver::load(),
        Job::Hipfft => hipfft::load(),
        Job::Miopen => miopen::load(),
        Job::Rccl => rccl::load(),
    }
}

fn obstacles(job: Job, device: i32) -> Fallible<Vec<Obstacle>> {
    let mut found = Vec::new();
    for fault in inspection::faults(job.title(), device) {
        match fault.evidence {
            Evidence::NotBuilt {
                product,
                gpu,
                archs,
            } => {
                let product = product.into();
                found.push(Obstacle::NotBuilt {
                    product,
                    gpu,
                    archs,
                });
            }
            Evidence::Misdirected(variable) => found.push(Obstacle::Misdirected(variable.into())),
            // Reading the index, below, names the files.
            Evidence::Incomplete => {}
        }
    }
    if let Some(index) = inspection::kernel_index(job.title(), device) {
        let missing = kernel_files::missing(
            &index,
            hip::devices()?
                .get(device as usize)
                .map_or("", |gpu| gpu.arch()),
        );
        if !missing.is_empty() {
            let index = index.into();
            found.push(Obstacle::Incomplete { index, missing });
        }
    }
    if job == Job::Miopen {
        found.extend(inspection::miopen_cache_fault().map(Obstacle::NoCache));
    }
    let shares_memory = env::var_os("NCCL_SHM_DISABLE").is_none_or(|value| value == "0");
    if job == Job::Rccl && shares_memory && hip::devices()?.len() > 1 {
        found.extend(inspection::shared_memory_fault().map(Obstacle::SmallSharedMemory));
    }
    Ok(found)
}
