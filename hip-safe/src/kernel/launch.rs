//! The shape of a launch, and its limits.

use crate::{Error, Properties, Result};

/// A grid or block size. Made from a `u32`, or an array or tuple of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims([u32; 3]);

impl From<u32> for Dims {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[u32; 2]> for Dims {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Dims {
    fn from(dims: [u32; 3]) -> Self {
        Self(dims)
    }
}

impl From<(u32, u32)> for Dims {
    fn from((x, y): (u32, u32)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Dims {
    fn from(dims: (u32, u32, u32)) -> Self {
        Self(dims.into())
    }
}

/// How many blocks and threads a launch has, and its dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    // Wider than HIP's, so that too many elements are an error and not a wrap.
    grid: [u64; 3],
    block: [u32; 3],
    shared_bytes: usize,
}

/// What one kernel allows on its device.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    grid: [u32; 3],
    block: [u32; 3],
    pub(super) threads: u32,
    dynamic_shared_bytes: u32,
}

impl Limits {
    pub(super) fn new(device: &Properties, kernel_threads: u32, static_shared_bytes: u32) -> Self {
        let shared_bytes = u32::try_from(device.shared_bytes_per_block).unwrap_or(u32::MAX);
        Self {
            grid: device.max_grid,
            block: device.max_block,
            threads: kernel_threads.min(device.max_threads_per_block),
            dynamic_shared_bytes: shared_bytes.saturating_sub(static_shared_bytes),
        }
    }
}

impl Launch {
    /// `grid` blocks of `block` threads.
    #[inline]
    pub fn new(grid: impl Into<Dims>, block: impl Into<Dims>) -> Self {
        Self {
            grid: grid.into().0.map(u64::from),
            block: block.into().0,
            shared_bytes: 0,
        }
    }

    /// At least one thread per element, in blocks of 256. The kernel must check its index.
    #[inline]
    pub fn for_elements(count: usize) -> Self {
        const BLOCK: u32 = 256;
        let blocks = (count as u64).div_ceil(BLOCK.into());
        Self {
            grid: [blocks, 1, 1],
            block: [BLOCK, 1, 1],
            shared_bytes: 0,
        }
    }

    /// Sets the size of the kernel's `extern __shared__` array.
    #[inline]
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }

    /// The grid, block and shared bytes as HIP takes them.
    #[inline]
    pub(super) fn checked(&self, limits: &Limits) -> Result<([u32; 3], [u32; 3], u32)> {
        let refuse = |reason: std::fmt::Arguments<'_>| {
            let Self { grid, block, .. } = self;
            Err(Error::invalid_input(format_args!(
                "grid {grid:?} of blocks {block:?} {reason}"
            )))
        };
        for (axis, name) in ['x', 'y', 'z'].into_iter().enumerate() {
            let (blocks, threads) = (self.grid[axis], self.block[axis]);
            if blocks == 0 || threads == 0 {
                return refuse(format_args!("is empty"));
            }
            if blocks > limits.grid[axis].into() {
                return refuse(format_args!(
                    "has over {} blocks in {name}",
                    limits.grid[axis]
                ));
            }
            if threads > limits.block[axis] {
                return refuse(format_args!(
                    "has over {} threads per block in {name}",
                    limits.block[axis]
                ));
            }
            if blocks * u64::from(threads) > u32::MAX.into() {
                return refuse(format_args!("has 2^32 or more threads in {name}"));
            }
        }
        if self.block.into_iter().fold(1, u32::saturating_mul) > limits.threads {
            return refuse(format_args!(
                "has over {} threads per block",
                limits.threads
            ));
        }
        if self.shared_bytes > limits.dynamic_shared_bytes as usize {
            return Err(Error::invalid_input(format_args!(
                "{} bytes of dynamic shared memory are more than the {} available",
                self.shared_bytes, limits.dynamic_shared_bytes
            )));
        }
        Ok((
            self.grid.map(|blocks| blocks as u32),
            self.block,
            self.shared_bytes as u32,
        ))
    }
}
