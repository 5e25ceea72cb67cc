//! The types that BLAS multiplies.

use bytemuck::Pod;
use rocm_hip_sys::{self as sys, hipDataType};
use rocm_libs_sys::hipblas::{hipblasComputeType_t, HIPBLAS_COMPUTE_32F, HIPBLAS_COMPUTE_64F};

/// `f16`, `bf16`, `f32` or `f64`.
pub trait Element: Pod + sealed::Element {
    /// The type of the scaling factors, in which the products are summed: `f64` for `f64`, and otherwise `f32`.
    type Scale: Pod + From<f32>;
}

/// What a product of `T` can be stored as: `T` itself, or `f32` for `f16` and `bf16`.
pub trait Output<T>: Element + sealed::Output<T> {}

impl<T, O: Element + sealed::Output<T>> Output<T> for O {}

pub(super) mod sealed {
    pub trait Element {
        const DATA: super::hipDataType;
        const COMPUTE: super::hipblasComputeType_t;
    }

    pub trait Output<T> {}
}

macro_rules! element {
    ($type:ty, $data:ident, $scale:ty, $compute:ident $(, also to $wider:ty)?) => {
        impl Element for $type {
            type Scale = $scale;
        }

        impl sealed::Element for $type {
            const DATA: hipDataType = sys::$data;
            const COMPUTE: hipblasComputeType_t = $compute;
        }

        impl sealed::Output<$type> for $type {}
        $(impl sealed::Output<$type> for $wider {})?
    };
}

element!(f32, HIP_R_32F, f32, HIPBLAS_COMPUTE_32F);
element!(f64, HIP_R_64F, f64, HIPBLAS_COMPUTE_64F);
#[cfg(feature = "half")]
element!(half::f16, HIP_R_16F, f32, HIPBLAS_COMPUTE_32F, also to f32);
#[cfg(feature = "half")]
element!(half::bf16, HIP_R_16BF, f32, HIPBLAS_COMPUTE_32F, also to f32);
