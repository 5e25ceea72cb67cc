//! A buffer seen as one matrix, or as a batch of them.

use std::ffi::c_int;
use std::fmt;
use std::marker::PhantomData;

use crate::buffer::{Memory, MemoryMut, Region};
use crate::error::{Error, Result};

/// A factor of a product: a buffer or a slice, stored row by row.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T>(pub(super) Layout<'a>, PhantomData<T>);

/// The result of a product: a buffer or a slice, stored row by row.
pub struct MatrixMut<'a, T>(pub(super) Layout<'a>, PhantomData<T>);

#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub region: Region<'a>,
    pub count: c_int,
    /// As the product sees them, so after any transposition.
    pub rows: c_int,
    pub columns: c_int,
    pub is_transposed: bool,
}

impl<'a, T> Matrix<'a, T> {
    /// `memory` must have exactly `rows * columns` elements.
    pub fn new(memory: &'a impl Memory<T>, rows: usize, columns: usize) -> Result<Self> {
        Self::batch(memory, 1, rows, columns)
    }

    /// `count` matrices, one after the other.
    pub fn batch(
        memory: &'a impl Memory<T>,
        count: usize,
        rows: usize,
        columns: usize,
    ) -> Result<Self> {
        Ok(Self(
            Layout::new(memory.region(), count, rows, columns)?,
            PhantomData,
        ))
    }

    /// The same memory with rows and columns exchanged. Nothing is copied.
    pub fn transposed(mut self) -> Self {
        (self.0.rows, self.0.columns) = (self.0.columns, self.0.rows);
        self.0.is_transposed ^= true;
        self
    }
}

impl<'a, T> MatrixMut<'a, T> {
    /// `memory` must have exactly `rows * columns` elements.
    pub fn new(memory: &'a mut impl MemoryMut<T>, rows: usize, columns: usize) -> Result<Self> {
        Self::batch(memory, 1, rows, columns)
    }

    /// `count` matrices, one after the other.
    pub fn batch(
        memory: &'a mut impl MemoryMut<T>,
        count: usize,
        rows: usize,
        columns: usize,
    ) -> Result<Self> {
        Ok(Self(
            Layout::new((*memory).region(), count, rows, columns)?,
            PhantomData,
        ))
    }
}

impl<'a> Layout<'a> {
    fn new(region: Region<'a>, count: usize, rows: usize, columns: usize) -> Result<Self> {
        let (Ok(int_count), Ok(int_rows), Ok(int_columns)) =
            (count.try_into(), rows.try_into(), columns.try_into())
        else {
            return Err(Error::invalid(format!(
                "BLAS counts only to {}, and not {count} matrices of {rows} × {columns}; split the product",
                c_int::MAX
            )));
        };
        let this = Self {
            region,
            count: int_count,
            rows: int_rows,
            columns: int_columns,
            is_transposed: false,
        };
        let needed = count as u128 * rows as u128 * columns as u128;
        if needed != region.len as u128 {
            return Err(Error::invalid(format!(
                "{this} takes {needed} elements, but the buffer has {}; correct the shape, or take a slice",
                region.len
            )));
        }
        Ok(this)
    }

    /// The distance between rows in memory. BLAS wants at least 1.
    pub fn row_stride(&self) -> c_int {
        if self.is_transposed {
            self.rows
        } else {
            self.columns
        }
        .max(1)
    }

    /// The distance between matrices. A single one serves a whole batch.
    pub fn batch_stride(&self) -> i64 {
        match self.count {
            1 => 0,
            _ => i64::from(self.rows) * i64::from(self.columns),
        }
    }
}

impl fmt::Display for Layout<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.count {
            1 => write!(f, "a {} × {} matrix", self.rows, self.columns),
            count => write!(
                f,
                "a batch of {count} {} × {} matrices",
                self.rows, self.columns
            ),
        }
    }
}

impl<T> fmt::Debug for Matrix<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl<T> fmt::Debug for MatrixMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}
