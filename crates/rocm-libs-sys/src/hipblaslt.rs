//! hipBLASLt: matrix products with a fused bias or activation, with the interface of cuBLASLt.
//!
//! Describe the product, ask [`hipblasLtMatmulAlgoGetHeuristic`] for a kernel, and run it with
//! [`hipblasLtMatmul`]. Its status and several of its enums are the same Rust types as hipBLAS's.
//!
//! ```no_run
//! use rocm_libs_sys::hipblaslt::*;
//!
//! let mut product = std::ptr::null_mut();
//! let epilogue = HIPBLASLT_EPILOGUE_RELU_BIAS;
//! // SAFETY: the attribute is read as the enum whose size is given.
//! unsafe {
//!     check(hipblasLtMatmulDescCreate(&mut product, HIPBLAS_COMPUTE_32F, rocm_hip_sys::HIP_R_32F))?;
//!     let (value, size) = (std::ptr::addr_of!(epilogue).cast(), std::mem::size_of_val(&epilogue));
//!     check(hipblasLtMatmulDescSetAttribute(product, HIPBLASLT_MATMUL_DESC_EPILOGUE, value, size))?;
//!     check(hipblasLtMatmulDescDestroy(product))?;
//! }
//! # Ok::<(), rocm_hip_sys::Error>(())
//! ```

include_library!("hipblaslt");

/// The calls that tools/generator/src/libraries/adapters.rs lists.
mod adapters {
    use core::mem::size_of;

    use super::*;
    use crate::ignored_settings::{IgnoredSettings, Setting};
    use crate::translator::Table;
    use crate::versions::BASE;

    type Outcome = Result<hipblasStatus_t, String>;

    const EPILOGUE: &str = "hipblasLtEpilogue_t";
    const POINTER_MODE: &str = "hipblasLtPointerMode_t";

    /// The HIP of ROCm 10.2, whose hipBLASLt honours or rejects every [`Setting`] by itself.
    const FIRST_STRICT_HIP: (u32, u32) = (7, 17);

    static IGNORED: IgnoredSettings = IgnoredSettings::new();

    /// The attributes of one kind of descriptor.
    pub trait Attribute: Copy {
        /// The name of the enum that this attribute holds, if releases may differ in it.
        fn value_enum(self) -> Option<&'static str>;

        /// Notes what a product would ignore, now that `descriptor` has taken `value`.
        unsafe fn note(self, _descriptor: usize, _value: Value) {}
    }

    impl Attribute for hipblasLtMatmulDescAttributes_t {
        fn value_enum(self) -> Option<&'static str> {
            match self {
                HIPBLASLT_MATMUL_DESC_EPILOGUE => Some(EPILOGUE),
                HIPBLASLT_MATMUL_DESC_POINTER_MODE => Some(POINTER_MODE),
                HIPBLASLT_MATMUL_DESC_A_SCALE_MODE | HIPBLASLT_MATMUL_DESC_B_SCALE_MODE => {
                    Some("hipblasLtMatmulMatrixScale_t")
                }
                _ => None,
            }
        }

        unsafe fn note(self, descriptor: usize, value: Value) {
            // SAFETY: hipBLASLt has just read the value as the same type.
            unsafe {
                if self == HIPBLASLT_MATMUL_DESC_POINTER_MODE {
                    let is_on = value.read() == Some(HIPBLASLT_POINTER_MODE_DEVICE);
                    IGNORED.set(descriptor, Setting::ScalarsOnDevice, is_on);
                } else if self == HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER {
                    let is_on = value.read::<usize>().is_some_and(|address| address != 0);
                    IGNORED.set(descriptor, Setting::AuxScale, is_on);
                }
            }
        }
    }

    impl Attribute for hipblasLtMatrixLayoutAttribute_t {
        fn value_enum(self) -> Option<&'static str> {
            (self == HIPBLASLT_MATRIX_LAYOUT_ORDER).then_some("hipblasLtOrder_t")
        }

        unsafe fn note(self, descriptor: usize, value: Value) {
            if self == HIPBLASLT_MATRIX_LAYOUT_ORDER {
                // SAFETY: hipBLASLt has just read the value as the same type.
                let order = unsafe { value.read() }.unwrap_or(HIPBLASLT_ORDER_COL);
                let is_swizzled = order != HIPBLASLT_ORDER_COL && order != HIPBLASLT_ORDER_ROW;
                IGNORED.set(descriptor, Setting::RowMajor, order == HIPBLASLT_ORDER_ROW);
                IGNORED.set(descriptor, Setting::Swizzled, is_swizzled);
            }
        }
    }

    impl Attribute for hipblasLtMatrixTransformDescAttributes_t {
        fn value_enum(self) -> Option<&'static str> {
            (self == HIPBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE).then_some(POINTER_MODE)
        }
    }

    /// The caller's buffer for an attribute, and its size.
    #[derive(Clone, Copy)]
    pub struct Value(*const c_void, usize);

    impl Value {
        /// `None` if there is no room for a `T`, which hipBLASLt reports itself.
        unsafe fn read<T>(self) -> Option<T> {
            let has_room = !self.0.is_null() && self.1 >= size_of::<T>();
            // SAFETY: the caller of the C function vouches for the buffer and its size.
            has_room.then(|| unsafe { self.0.cast::<T>().read_unaligned() })
        }
    }

    pub unsafe fn set_attribute<D>(
        table: &Table,
        descriptor: *mut D,
        attribute: impl Attribute,
        buffer: *const c_void,
        size: usize,
        call: impl FnOnce(*const c_void) -> Outcome,
    ) -> Outcome {
        let value = Value(buffer, size);
        // hipBLASLt reads four bytes whatever the size, and callers do pass eight.
        let mut translated = [0; 2];
        let mut passed = buffer;
        // SAFETY: the attribute holds an enum.
        let read = |of| Some((of, unsafe { value.read::<u32>() }?));
        if let Some((of, ours)) = attribute.value_enum().and_then(read) {
            if of == EPILOGUE {
                check_epilogue(table, ours)?;
            }
            translated[0] = table.to_library(of, ours)?;
            if translated[0] != ours {
                passed = translated.as_ptr().cast();
            }
        }
        let status = call(passed)?;
        if status == HIPBLAS_STATUS_SUCCESS && table.hip < FIRST_STRICT_HIP {
            // SAFETY: the descriptor took the value.
            unsafe { attribute.note(descriptor as usize, value) };
        }
        Ok(status)
    }

    /// A release after the bindings' may know epilogues that they lack.
    fn check_epilogue(table: &Table, epilogue: u32) -> Result<(), String> {
        let mut known = hipblasLtEpilogue_t::NAMES.iter();
        if table.hip > BASE || known.any(|(value, _)| *value as u32 == epilogue) {
            return Ok(());
        }
        Err(format!(
            "this hipBLASLt has no epilogue {epilogue}, and would give the plain product in its place. \
             Pass one of the constants HIPBLASLT_EPILOGUE_*."
        ))
    }

    pub unsafe fn get_attribute(
        table: &Table,
        attribute: impl Attribute,
        buffer: *mut c_void,
        size: usize,
        call: impl FnOnce() -> Outcome,
    ) -> Outcome {
        let status = call()?;
        if let (HIPBLAS_STATUS_SUCCESS, Some(of)) = (status, attribute.value_enum()) {
            // SAFETY: hipBLASLt has written an enum there, if the buffer has room for one.
            unsafe {
                if let Some(theirs) = Value(buffer, size).read() {
                    buffer
                        .cast::<u32>()
                        .write_unaligned(table.to_bindings(of, theirs));
                }
            }
        }
        Ok(status)
    }

    pub fn destroy<D>(_: &Table, descriptor: *mut D, call: impl FnOnce() -> Outcome) -> Outcome {
        // Afterwards another thread could already have a new descriptor at this address.
        IGNORED.forget(descriptor as usize);
        call()
    }

    #[inline]
    pub fn multiply(
        _: &Table,
        product: hipblasLtMatmulDesc_t,
        a: hipblasLtMatrixLayout_t,
        b: hipblasLtMatrixLayout_t,
        c: hipblasLtMatrixLayout_t,
        d: hipblasLtMatrixLayout_t,
        call: impl FnOnce() -> Outcome,
    ) -> Outcome {
        IGNORED.check_product(product as usize, [a, b, c, d].map(|layout| layout as usize))?;
        call()
    }
}
