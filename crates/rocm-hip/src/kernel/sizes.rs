//! The grid, the block and the shared memory of a launch.

use super::signature::Signature;

/// A multiple of both wave sizes that every GPU allows.
const DEFAULT_BLOCK: u32 = 256;

/// The size of a grid or a block: a `u32`, or an array of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions([u32; 3]);

impl From<u32> for Dimensions {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[u32; 2]> for Dimensions {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Dimensions {
    fn from(all: [u32; 3]) -> Self {
        Self(all)
    }
}

/// How many threads a launch has, and how much dynamic shared memory. One with no block does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    shape: Shape,
    pub(super) shared_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    /// `None` for a count that is negative or too large.
    Elements(Option<u32>),
    Blocks {
        grid: [u32; 3],
        block: [u32; 3],
    },
}

impl Launch {
    /// `grid` blocks of `block` threads each.
    pub fn new(grid: impl Into<Dimensions>, block: impl Into<Dimensions>) -> Self {
        let (grid, block) = (grid.into().0, block.into().0);
        Self {
            shape: Shape::Blocks { grid, block },
            shared_bytes: 0,
        }
    }

    /// At least `count` threads along x, in blocks of 256, or of fewer if the kernel allows no more.
    /// The last block is whole, so the kernel must compare its index with the count.
    pub fn for_elements(count: impl TryInto<u32>) -> Self {
        Self {
            shape: Shape::Elements(count.try_into().ok()),
            shared_bytes: 0,
        }
    }

    /// Gives each block that many bytes for its `extern __shared__` array.
    pub fn shared_memory(self, bytes: usize) -> Self {
        Self {
            shared_bytes: bytes,
            ..self
        }
    }

    #[inline]
    pub(super) fn grid_and_block(&self, kernel: &Signature) -> ([u32; 3], [u32; 3]) {
        match self.shape {
            Shape::Blocks { grid, block } => (grid, block),
            Shape::Elements(count) => {
                let threads = kernel.max_threads.clamp(1, DEFAULT_BLOCK);
                (
                    [count.unwrap_or(0).div_ceil(threads), 1, 1],
                    [threads, 1, 1],
                )
            }
        }
    }

    /// The error says why `kernel` cannot be launched so.
    #[inline]
    pub(super) fn check(&self, kernel: &Signature, shared_limit: usize) -> Result<(), String> {
        if matches!(self.shape, Shape::Elements(None)) {
            return Err(format!(
                "the number of elements is not between 0 and {}; for more, let each thread take several",
                u32::MAX
            ));
        }
        let (grid, block) = self.grid_and_block(kernel);
        let threads = block[0].saturating_mul(block[1]).saturating_mul(block[2]);
        if threads == 0 || threads > kernel.max_threads {
            return Err(format!(
                "a block of {block:?} has {threads} threads, and the kernel takes 1 to {}; \
                 change the block, or the kernel's __launch_bounds__",
                kernel.max_threads
            ));
        }
        if let Some(required) = kernel.required_block.filter(|required| *required != block) {
            return Err(format!(
                "the block is {block:?}; use {required:?}, for which the kernel was built"
            ));
        }
        let is_countable = |axis: usize| grid[axis].checked_mul(block[axis]).is_some();
        if !(is_countable(0) && is_countable(1) && is_countable(2)) {
            return Err(format!(
                "a grid of {grid:?} blocks of {block:?} has over {} threads along one axis; let each thread do more",
                u32::MAX
            ));
        }
        if self.shared_bytes.saturating_add(kernel.static_shared_bytes) > shared_limit {
            return Err(format!(
                "{} bytes of dynamic shared memory and the kernel's own {} are over the {shared_limit} \
                 that a block has on this GPU; use less",
                self.shared_bytes, kernel.static_shared_bytes
            ));
        }
        Ok(())
    }
}
