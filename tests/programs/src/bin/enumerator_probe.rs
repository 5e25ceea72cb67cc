//! Passes the numbers of each argument, such as `matmul 2 32`, to tests/mocks/enumerators.c, and prints
//! a line for each argument.

use std::ffi::c_void;
use std::ptr::{addr_of, addr_of_mut, null, null_mut};

use rocm_hip_sys::Error;
use rocm_libs_sys::hipblaslt::{self, *};
use rocm_libs_sys::miopen::{self, *};
use rocm_libs_sys::rccl::{self, *};

fn main() {
    for step in std::env::args().skip(1) {
        let mut words = step.split(' ');
        let name = words.next().unwrap();
        let numbers = Vec::from_iter(words.map(|word| word.parse().unwrap()));
        // SAFETY: the mock follows only the pointers to values and arrays, which are valid.
        let result = unsafe { call(name, &numbers) };
        let ending = result.unwrap_or_else(|error| format!("error: {error}"));
        // SAFETY: a null stream stands for all, among them the one that the mock began this line on.
        unsafe { fflush(null_mut()) };
        println!("{ending}");
    }
}

extern "C" {
    fn fflush(stream: *mut c_void) -> i32;
}

/// A descriptor, which the mock never reads.
fn handle<T>(number: u32) -> *mut T {
    number as usize as *mut T
}

/// Sets an attribute of hipBLASLt, and reads it back.
macro_rules! round_trip {
    ($set:ident, $get:ident, $descriptor:expr, $attribute:expr, $value:expr) => {{
        let (value, mut back) = (u64::from($value), 0u32);
        hipblaslt::check($set(
            handle($descriptor),
            $attribute,
            addr_of!(value).cast(),
            8,
        ))?;
        hipblaslt::check($get(
            handle($descriptor),
            $attribute,
            addr_of_mut!(back).cast(),
            4,
            null_mut(),
        ))?;
        return Ok(format!("gives {back}"));
    }};
}

/// The product's descriptor is 9, and the layouts of A to D are 1 to 4.
unsafe fn call(name: &str, numbers: &[u32]) -> Result<String, Error> {
    // SAFETY: as in `main`.
    unsafe {
        match (name, numbers) {
            ("matmul", &[attribute, value]) => round_trip!(
                hipblasLtMatmulDescSetAttribute,
                hipblasLtMatmulDescGetAttribute,
                9,
                hipblasLtMatmulDescAttributes_t(attribute),
                value
            ),
            ("transform", &[attribute, value]) => round_trip!(
                hipblasLtMatrixTransformDescSetAttribute,
                hipblasLtMatrixTransformDescGetAttribute,
                8,
                hipblasLtMatrixTransformDescAttributes_t(attribute),
                value
            ),
            ("order", &[layout, order]) => round_trip!(
                hipblasLtMatrixLayoutSetAttribute,
                hipblasLtMatrixLayoutGetAttribute,
                layout,
                HIPBLASLT_MATRIX_LAYOUT_ORDER,
                order
            ),
            ("destroy", &[9]) => hipblaslt::check(hipblasLtMatmulDescDestroy(handle(9))),
            ("destroy", &[layout]) => {
                hipblaslt::check(hipblasLtMatrixLayoutDestroy(handle(layout)))
            }
            #[rustfmt::skip]
            ("multiply", []) => hipblaslt::check(hipblasLtMatmul(
                null_mut(), handle(9), null(), null(), handle(1), null(), handle(2), null(), null(), handle(3),
                null_mut(), handle(4), null(), null_mut(), 0, null_mut(),
            )),
            ("tensor", &[id]) => {
                let id = miopenTensorArgumentId_t(id);
                miopen::check(miopenSetProblemTensorDescriptor(handle(1), id, null_mut()))?;
                miopen::check(miopenSetFindOptionPreallocatedTensor(
                    handle(1),
                    id,
                    null_mut(),
                ))
            }
            ("run", ids) => {
                let arguments = Vec::from_iter(ids.iter().map(|&id| miopenTensorArgument_t {
                    id: miopenTensorArgumentId_t(id),
                    descriptor: null_mut(),
                    buffer: handle(2),
                }));
                let (count, array) = (arguments.len(), arguments.as_ptr());
                let status = miopenRunSolution(handle(1), handle(2), count, array, null_mut(), 0);
                assert!(arguments.iter().map(|argument| &argument.id.0).eq(ids));
                miopen::check(status)
            }
            ("backend", &[kind]) => {
                let kind = miopenBackendDescriptorType_t(kind);
                miopen::check(miopenBackendCreateDescriptor(kind, null_mut()))
            }
            ("activation", &[mode]) => {
                let mode = miopenActivationMode_t(mode);
                miopen::check(miopenSetActivationDescriptor(
                    handle(1),
                    mode,
                    0.0,
                    0.0,
                    0.0,
                ))
            }
            ("send", &[kind]) => {
                let kind = ncclDataType_t(kind);
                rccl::check(ncclSend(handle(1), 1, kind, 0, null_mut(), null_mut()))
            }
            ("free", []) => rccl::check(ncclMemFree(null_mut())),
            ("end", []) => rccl::check(ncclGroupEnd()),
            _ => panic!("no step is {name} {numbers:?}"),
        }?;
    }
    Ok("ok".to_owned())
}
