//! Checked access to the bytes of a slice or a file.

use std::io;

use object::ReadRef;

use super::error::{check_limit, check_range, Problem};

const MAX_INPUT_BYTES: u64 = 2 << 30;

/// Reading a range of a file allocates it, so callers bound the sizes that they ask for.
#[derive(Clone, Copy)]
pub(super) struct Input<R> {
    data: R,
    len: u64,
}

impl<'a, R: ReadRef<'a>> Input<R> {
    pub(super) fn new(data: R) -> Result<Self, Problem> {
        let len = data.len().map_err(read_failed)?;
        check_limit(len, MAX_INPUT_BYTES, "bytes")?;
        Ok(Self { data, len })
    }

    pub(super) fn len(self) -> u64 {
        self.len
    }

    pub(super) fn bytes(self, offset: u64, size: u64) -> Result<&'a [u8], Problem> {
        check_range(offset, size, self.len)?;
        self.data.read_bytes_at(offset, size).map_err(read_failed)
    }

    /// Like `bytes`, but stops at the end of the input.
    pub(super) fn up_to(self, offset: u64, size: u64) -> Result<&'a [u8], Problem> {
        self.bytes(offset, size.min(self.len.saturating_sub(offset)))
    }

    /// The little-endian number of `width` bytes at `*offset`, which moves past it.
    pub(super) fn number(self, offset: &mut u64, width: u64) -> Result<u64, Problem> {
        let bytes = self.bytes(*offset, width)?;
        *offset += width;
        Ok(bytes.iter().rfold(0, |n, &byte| n << 8 | u64::from(byte)))
    }

    /// A table of `count` headers.
    pub(super) fn table<T: object::Pod>(self, offset: u64, count: u16) -> Result<&'a [T], Problem> {
        let size = u64::from(count) * std::mem::size_of::<T>() as u64;
        object::slice_from_all_bytes(self.bytes(offset, size)?).map_err(read_failed)
    }
}

/// `ReadRef` does not pass on the system's error.
fn read_failed((): ()) -> Problem {
    io::Error::other("it gave fewer bytes than its size promises").into()
}
