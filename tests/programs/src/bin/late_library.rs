//! Uses rocBLAS only after HIP has listed its GPUs, as most programs do.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use rocm_hip_sys::library::{Description, LazyLibrary};
use rocm_hip_sys::*;

static ROCBLAS: LazyLibrary = LazyLibrary::new(Description::new("rocblas"));

lazy_functions! {
    library: ROCBLAS, refused: |status, _| status;
    fn rocblas_create_handle(handle: *mut *mut c_void) -> c_int;
    fn rocblas_sscal(handle: *mut c_void, n: c_int, factor: *const f32, x: *mut c_void, step: c_int) -> c_int;
}

fn main() -> Result<(), Error> {
    let gpus = devices()?.len();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    println!("{gpus} GPUs, opened: {}", maps.contains("librocblas"));
    let (mut handle, mut cell, mut value) = (null_mut(), null_mut(), 6f32);
    // SAFETY: the cell and the value each hold one float.
    unsafe {
        check(hipMalloc(&mut cell, 4))?;
        check(hipMemcpyHtoD(cell, (&raw mut value).cast(), 4))?;
        ROCBLAS.check(rocblas_create_handle(&mut handle))?;
        ROCBLAS.check(rocblas_sscal(handle, 1, &7.0, cell, 1))?;
        check(hipMemcpyDtoH((&raw mut value).cast(), cell, 4))?;
    }
    println!("scaled: {value}");
    Ok(())
}
