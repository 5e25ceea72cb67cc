//! The lanes of an access, once their addresses are resolved.

use super::lanes::Lanes;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    Local,
    Private,
    /// Any of the others, according to the address. No window is in it.
    Flat,
}

/// Some lanes of an access whose bytes all lie in one piece of the host's memory. It is valid until
/// the instruction ends.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub space: Space,
    pub start: *mut u8,
    /// The address of `start` in its space, and how many bytes follow it.
    pub address: u64,
    pub length: u32,
    pub offsets: &'a Lanes,
    pub lanes: u64,
    /// Further lanes, which are past the end of local memory and so reach nothing.
    pub beyond: u64,
    /// How many bytes each lane accesses.
    pub bytes: u32,
}

impl Window<'_> {
    #[inline(always)]
    pub fn pointer<T>(&self, lane: usize) -> *mut T {
        self.start.wrapping_add(self.offsets[lane] as usize).cast()
    }

    #[inline(always)]
    pub fn address_of(&self, lane: usize) -> u64 {
        self.address + u64::from(self.offsets[lane])
    }

    pub fn mapping(&self) -> Range<u64> {
        self.address..self.address + u64::from(self.length)
    }

    pub fn pointer_to(&self, address: u64) -> *mut u8 {
        self.start.wrapping_add((address - self.address) as usize)
    }
}
