//! A hipBLAS handle, and its products.

use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use rocm_libs_sys::hipblas::{self, *};

use super::element::{Element, Output};
use super::matrix::{Layout, Matrix, MatrixMut};
use crate::buffer::{Buffer, Memory, MemoryMut};
use crate::device::Handle;
use crate::error::{failure, Error, Result};
use crate::order::{Access, Resource};
use crate::raw::RawMemories;
use crate::stream::Stream;

/// What rocBLAS takes by default on most GPUs.
const WORKSPACE_BYTES: usize = 32 << 20;

/// BLAS on one stream. Its calls return at once, and can be captured in a graph.
pub struct Blas {
    /// Every call counts as a write to this, for the handle's state and its workspace.
    resource: Arc<Resource>,
    handle: Handle<c_void>,
    stream: Stream,
}

fn check(status: hipblasStatus_t, action: &str) -> Result<()> {
    hipblas::check(status).map_err(|cause| failure(cause, &action))
}

impl Blas {
    /// Loads hipBLAS if it is not yet, and makes a handle for `stream`.
    pub fn new(stream: &Stream) -> Result<Self> {
        let _bound = stream.device().bind()?;
        hipblas::load()?;
        // Without its own, rocBLAS of ROCm 7 allocates during calls, and a graph would record that.
        let workspace = hipblas::check_function("hipblasSetWorkspace").ok();
        let workspace =
            workspace.map(|()| Buffer::<u8>::unwritten(stream.device(), WORKSPACE_BYTES));
        let workspace = workspace.transpose()?;
        let workspace_address = workspace.as_ref().map(Buffer::as_raw);
        let mut handle = ptr::null_mut();
        // SAFETY: it writes only the handle.
        check(unsafe { hipblasCreate(&mut handle) }, "start hipBLAS")?;
        let (handle, kept) = (Handle::new(handle), (stream.clone(), workspace));
        let resource = Resource::new(stream.device(), move || {
            // SAFETY: no work uses the handle, whose stream and workspace still exist.
            let _ = unsafe { hipblasDestroy(handle.get()) };
            drop(kept);
        });
        // SAFETY: the handle keeps the stream, and the workspace, which has that size.
        unsafe {
            check(
                hipblasSetStream(handle.get(), stream.as_raw()),
                "give hipBLAS its stream",
            )?;
            if let Some(address) = workspace_address {
                let status = hipblasSetWorkspace(handle.get(), address.cast(), WORKSPACE_BYTES);
                check(status, "give hipBLAS its workspace")?;
            }
        }
        let stream = stream.clone();
        Ok(Self {
            resource,
            handle,
            stream,
        })
    }

    /// `c = a · b`, for each matrix of a batch. A factor that is one matrix serves the whole batch.
    pub fn matmul<T: Element, O: Output<T>>(
        &self,
        a: Matrix<T>,
        b: Matrix<T>,
        c: MatrixMut<O>,
    ) -> Result<()> {
        self.matmul_scaled(1.0.into(), a, b, 0.0.into(), c)
    }

    /// `c = alpha · a · b + beta · c`.
    pub fn matmul_scaled<T: Element, O: Output<T>>(
        &self,
        alpha: T::Scale,
        a: Matrix<T>,
        b: Matrix<T>,
        beta: T::Scale,
        c: MatrixMut<O>,
    ) -> Result<()> {
        let (a, b, c) = (a.0, b.0, c.0);
        self.check_shapes(a, b, c)?;
        if c.region.len == 0 {
            return Ok(());
        }
        let operation = |factor: Layout| {
            if factor.is_transposed {
                HIPBLAS_OP_T
            } else {
                HIPBLAS_OP_N
            }
        };
        let stream = &self.stream;
        let accesses = &mut [
            stream.access(&self.resource, true),
            stream.access(a.region.resource, false),
            stream.access(b.region.resource, false),
            stream.access(c.region.resource, true),
        ];
        self.submit(accesses, || {
            // BLAS reads by columns, so to it each matrix is its transpose, and the factors change places.
            // SAFETY: each region has the elements of its shape, and the scalars have the compute type.
            #[rustfmt::skip]
            let status = unsafe {
                hipblasGemmStridedBatchedEx(
                    self.as_raw(), operation(b), operation(a), c.columns, c.rows, a.columns,
                    ptr::from_ref(&alpha).cast(),
                    b.region.address.get(), T::DATA, b.row_stride(), b.batch_stride(),
                    a.region.address.get(), T::DATA, a.row_stride(), a.batch_stride(),
                    ptr::from_ref(&beta).cast(),
                    c.region.address.get(), O::DATA, c.row_stride(), c.batch_stride(),
                    c.count, T::COMPUTE, HIPBLAS_GEMM_DEFAULT,
                )
            };
            check(status, "multiply matrices")
        })
    }

    /// `y = a · x`, for a vector `x`.
    pub fn matvec<T: Element, O: Output<T>>(
        &self,
        a: Matrix<T>,
        x: &impl Memory<T>,
        y: &mut impl MemoryMut<O>,
    ) -> Result<()> {
        self.matvec_scaled(1.0.into(), a, x, 0.0.into(), y)
    }

    /// `y = alpha · a · x + beta · y`.
    pub fn matvec_scaled<T: Element, O: Output<T>>(
        &self,
        alpha: T::Scale,
        a: Matrix<T>,
        x: &impl Memory<T>,
        beta: T::Scale,
        y: &mut impl MemoryMut<O>,
    ) -> Result<()> {
        let (x_len, y_len) = (x.region().len, y.region().len);
        if (a.0.count, a.0.columns as usize, a.0.rows as usize) != (1, x_len, y_len) {
            return Err(Error::invalid(format!(
                "cannot multiply {} by a vector of {x_len} into one of {y_len}; \
                 one matrix needs as many columns as the first has elements, and as many rows as the second",
                a.0
            )));
        }
        let (x, y) = (Matrix::new(x, 1, x_len)?, MatrixMut::new(y, 1, y_len)?);
        self.matmul_scaled(alpha, x, a.transposed(), beta, y)
    }

    /// Like [`Stream::with_raw`], for hipBLAS's other functions: `enqueue` gets the handle.
    /// It must leave the handle's settings as they were.
    pub fn with_raw<M: RawMemories, T>(
        &self,
        memories: M,
        enqueue: impl FnOnce(hipblasHandle_t, M::Pointers) -> Result<T>,
    ) -> Result<T> {
        self.stream
            .with_raw_and(Some(&self.resource), memories, |stream, pointers| {
                self.on(stream, || enqueue(self.as_raw(), pointers))
            })
    }

    /// hipBLAS's handle.
    pub fn as_raw(&self) -> hipblasHandle_t {
        self.handle.get()
    }

    fn submit(&self, accesses: &mut [Access], enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
        self.stream
            .submit(accesses, |stream| self.on(stream, enqueue))
    }

    /// A capture has a stream of its own, which the handle must not keep.
    fn on<T>(
        &self,
        stream: rocm_hip_sys::hipStream_t,
        enqueue: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        struct Restore<'a>(&'a Blas);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                // SAFETY: the handle and its stream exist, and the caller has locked the handle.
                let _ = unsafe { hipblasSetStream(self.0.as_raw(), self.0.stream.as_raw()) };
            }
        }

        if stream == self.stream.as_raw() {
            return enqueue();
        }
        // SAFETY: the handle and the stream exist, and the caller has locked the handle.
        let status = unsafe { hipblasSetStream(self.as_raw(), stream) };
        check(status, "capture BLAS")?;
        let _restore = Restore(self);
        enqueue()
    }

    fn check_shapes(&self, a: Layout, b: Layout, c: Layout) -> Result<()> {
        for (matrix, name) in [
            (a, "the first factor"),
            (b, "the second factor"),
            (c, "the result"),
        ] {
            self.stream.check_gpu_of(matrix.region.resource, name)?;
        }
        let serves = |factor: Layout| factor.count == 1 || factor.count == c.count;
        if (a.rows, a.columns, b.columns) == (c.rows, b.rows, c.columns) && serves(a) && serves(b) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "cannot multiply {a} by {b} into {c}; the shapes must be m × k, k × n and m × n, \
             and a factor one matrix or as many as the result"
        )))
    }
}

impl fmt::Debug for Blas {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Blas on {:?}", self.stream)
    }
}
