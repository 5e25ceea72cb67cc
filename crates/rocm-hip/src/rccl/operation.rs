//! What all ranks must agree on in a call.

use bytemuck::Pod;
use rocm_libs_sys::rccl::*;

/// How the ranks' values are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reduction {
    Sum,
    Product,
    Min,
    Max,
    Average,
}

impl Reduction {
    pub(super) fn raw(self) -> ncclRedOp_t {
        match self {
            Self::Sum => ncclSum,
            Self::Product => ncclProd,
            Self::Min => ncclMin,
            Self::Max => ncclMax,
            Self::Average => ncclAvg,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Collective {
    AllReduce(Reduction),
    Reduce { how: Reduction, root: usize },
    Broadcast { root: usize },
    AllGather,
    ReduceScatter(Reduction),
    AllToAll,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Operation {
    pub collective: Collective,
    /// As RCCL counts: the elements of one rank's share, where the collective has shares.
    pub count: usize,
    pub data_type: ncclDataType_t,
    pub type_name: &'static str,
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{:?} of {} × {}",
            self.collective, self.count, self.type_name
        )
    }
}

/// An integer of 8, 32 or 64 bits, or a float of 16, 32 or 64.
pub trait Element: Pod + sealed::Element {}

pub(super) mod sealed {
    pub trait Element {
        const DATA: super::ncclDataType_t;
    }
}

macro_rules! elements {
    ($($type:ty: $data:ident),*) => {$(
        impl Element for $type {}

        impl sealed::Element for $type {
            const DATA: ncclDataType_t = $data;
        }
    )*};
}

elements!(i8: ncclInt8, u8: ncclUint8, i32: ncclInt32, u32: ncclUint32, i64: ncclInt64, u64: ncclUint64);
elements!(f32: ncclFloat32, f64: ncclFloat64);
#[cfg(feature = "half")]
elements!(half::f16: ncclFloat16, half::bf16: ncclBfloat16);
