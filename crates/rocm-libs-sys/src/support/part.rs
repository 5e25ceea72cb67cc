//! The pieces of ROCm's libraries that are built for particular GPUs, each judged at its first need.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::OnceLock;

use rocm_hip_sys::Library;

use super::advice::Product;
use super::code::Code;
use super::fault::Fault;
use super::{gpus, tensile};

pub struct Part {
    product: Product,
    /// The plain name of the library that holds it.
    library: &'static str,
    /// Where its files lie. Without this, it is the code inside the library.
    data: Option<&'static tensile::Layout>,
    /// For each GPU, what is wrong. It is empty if nothing can be told.
    faults: OnceLock<Vec<Option<Fault>>>,
}

const fn code(title: &'static str, library: &'static str, bundle: &'static str) -> Part {
    Part {
        product: Product { title, bundle },
        library,
        data: None,
        faults: OnceLock::new(),
    }
}

const fn data(
    title: &'static str,
    library: &'static str,
    layout: &'static tensile::Layout,
) -> Part {
    let mut part = code(title, library, "blas");
    part.data = Some(layout);
    part
}

pub static ROCBLAS_CODE: Part = code("rocBLAS", "rocblas", "blas");
pub static ROCBLAS_DATA: Part = data("rocBLAS", "rocblas", &tensile::ROCBLAS);
pub static HIPBLASLT_DATA: Part = data("hipBLASLt", "hipblaslt", &tensile::HIPBLASLT);
pub static ROCRAND_CODE: Part = code("rocRAND", "rocrand", "rand");
pub static ROCSOLVER_CODE: Part = code("rocSOLVER", "rocsolver", "solver");
pub static ROCSPARSE_CODE: Part = code("rocSPARSE", "rocsparse", "sparse");
pub static RCCL_CODE: Part = code("RCCL", "rccl", "rccl");

static ALL: [&Part; 7] = [
    &ROCBLAS_CODE,
    &ROCBLAS_DATA,
    &HIPBLASLT_DATA,
    &ROCRAND_CODE,
    &ROCSOLVER_CODE,
    &ROCSPARSE_CODE,
    &RCCL_CODE,
];

/// Whether a part that has been judged fails `device`. It is quick, and judges nothing.
pub fn has_any_fault(device: c_int) -> bool {
    let fails = |faults: &Vec<Option<Fault>>| matches!(faults.get(device as usize), Some(Some(_)));
    ALL.iter().any(|part| part.faults.get().is_some_and(fails))
}

impl Part {
    pub fn fails_any_gpu(&self) -> bool {
        self.faults().iter().any(Option::is_some)
    }

    pub fn fault_on(&self, device: c_int) -> Option<Fault> {
        let fault = self.faults().get(device as usize)?.clone()?;
        match self.data {
            // The library has not looked for its files yet, and the program may have named others since.
            Some(_) => self.judge().get(device as usize)?.clone(),
            None => Some(fault),
        }
    }

    /// The index of its files for `device`, if it has files.
    pub fn index_on(&self, device: c_int) -> Option<PathBuf> {
        let (layout, gpu) = (self.data?, gpus::listed().ok()?.get(device as usize)?);
        tensile::index_of(layout, self.open()?, gpu)
    }

    fn faults(&self) -> &[Option<Fault>] {
        // Judging takes the loader's lock, under which no other lock should be awaited.
        self.faults.get().unwrap_or_else(|| {
            let faults = self.judge();
            self.faults.get_or_init(|| faults)
        })
    }

    fn judge(&self) -> Vec<Option<Fault>> {
        let faults = self.open().and_then(|library| self.judge_in(library));
        faults.unwrap_or_default()
    }

    fn open(&self) -> Option<Library> {
        rocm_hip_sys::load().ok()?.open_library(self.library).ok()
    }

    fn judge_in(&self, library: Library) -> Option<Vec<Option<Fault>>> {
        match self.data {
            Some(layout) => tensile::faults(layout, self.product, library),
            None => Some(Code::of(library)?.faults(self.product, gpus::listed().ok()?)),
        }
    }
}
