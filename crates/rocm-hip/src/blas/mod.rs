//! Matrix products, through hipBLAS. Needs the feature `blas`.
//!
//! Matrices are stored row by row, and every shape is checked against its buffer.
//!
//! ```no_run
//! use rocm_hip::blas::{Blas, Matrix, MatrixMut};
//!
//! # let stream = rocm_hip::Gpu::open_default()?.stream()?;
//! let blas = Blas::new(&stream)?;
//! let a = stream.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let mut c = stream.zeros::<f32>(4)?;
//! let a = Matrix::new(&a, 2, 3)?;
//! blas.matmul(a, a.transposed(), MatrixMut::new(&mut c, 2, 2)?)?;
//! assert_eq!(stream.download(&c)?, [14.0, 32.0, 32.0, 77.0]);
//! # Ok::<(), rocm_hip::Error>(())
//! ```

mod element;
mod matrix;
mod product;

pub use element::{Element, Output};
pub use matrix::{Matrix, MatrixMut};
pub use product::Blas;
/// The raw functions, for [`Blas::with_raw`].
pub use rocm_libs_sys::hipblas;
