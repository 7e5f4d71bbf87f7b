//! The shape of a launch, and its limits.

use crate::{Error, Properties, Result};

/// A grid or block size. Made from a `u32`, or an array or tuple of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims([u32; 3]);

/// A grid's size in blocks, made from a `usize`, or an array or tuple of two or three. See
/// [`Launch::with_grid`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid([usize; 3]);

/// Lets a size be made from one number, or from an array or tuple of two or three.
macro_rules! size_from {
    ($size:ident, $number:ty) => {
        size_from!($size: x: $number => [x, 1, 1]);
        size_from!($size: [x, y]: [$number; 2] => [x, y, 1]);
        size_from!($size: [x, y, z]: [$number; 3] => [x, y, z]);
        size_from!($size: (x, y): ($number, $number) => [x, y, 1]);
        size_from!($size: (x, y, z): ($number, $number, $number) => [x, y, z]);
    };
    ($size:ident: $parts:tt: $source:ty => $axes:expr) => {
        impl From<$source> for $size {
            #[inline]
            fn from($parts: $source) -> Self {
                Self($axes)
            }
        }
    };
}
size_from!(Dims, u32);
size_from!(Grid, usize);

/// How many blocks and threads a launch has, and its dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    // Wider than HIP's, so that too many elements are an error and not a wrap.
    grid: [u64; 3],
    block: [u32; 3],
    shared_bytes: usize,
    /// Whether the grid counts elements, for a block size that the kernel has yet to give.
    is_covering: bool,
    pub(super) is_cooperative: bool,
}

const DEFAULT_BLOCK: u32 = 256;

/// A launch's shape as HIP takes it.
#[derive(Clone, Copy)]
pub(crate) struct Checked {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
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
        Self::of(grid.into().0.map(u64::from), block.into())
    }

    /// As [`new`](Self::new), for a grid that is computed from lengths. One that is too large is
    /// refused at the launch, where a cast would have wrapped.
    ///
    /// ```
    /// let (rows, columns) = (1000usize, 70usize);
    /// let launch = hip_safe::Launch::with_grid((columns.div_ceil(32), rows.div_ceil(8)), (32, 8));
    /// assert_eq!(launch, hip_safe::Launch::new((3, 125), (32, 8)));
    /// ```
    #[inline]
    pub fn with_grid(grid: impl Into<Grid>, block: impl Into<Dims>) -> Self {
        Self::of(grid.into().0.map(|blocks| blocks as u64), block.into())
    }

    #[inline]
    fn of(grid: [u64; 3], block: Dims) -> Self {
        Self {
            grid,
            block: block.0,
            shared_bytes: 0,
            is_covering: false,
            is_cooperative: false,
        }
    }

    /// Another name for [`covering`](Self::covering).
    #[inline]
    pub fn for_elements(count: usize) -> Self {
        Self::covering(count)
    }

    /// At least one thread per element, in blocks of 256 or the most that the kernel allows. For no
    /// elements the launch does nothing. The kernel must check its index.
    ///
    /// ```
    /// # use hip_safe::{Device, Launch, Out, rtc::Compiler};
    /// # let device = Device::new(0)?;
    /// # let stream = device.stream()?;
    /// let source = r#"extern "C" __global__ __launch_bounds__(64) void count(int* x, size_t n) {
    ///     size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < n) x[i] = i;
    /// }"#;
    /// let module = device.load(&Compiler::new(source).compile_for(device)?)?;
    /// let count = module.kernel::<(Out<i32>, usize)>("count")?;
    /// for n in [0, 100] {
    ///     let mut x = stream.zeros(n)?;
    ///     // SAFETY: the kernel checks its index.
    ///     unsafe { count.launch(&stream, Launch::covering(n), (&mut x, n)) }?;
    ///     assert!(x.to_vec()?.into_iter().eq(0..n as i32));
    /// }
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn covering(count: usize) -> Self {
        Self {
            is_covering: true,
            ..Self::with_grid(count, 1)
        }
    }

    /// Runs all blocks at the same time, so that they can wait for each other.
    ///
    /// The grid may have up to [`max_cooperative_blocks`](crate::Kernel::max_cooperative_blocks). A
    /// capture refuses such a launch, and so does a device without
    /// [`cooperative_launch`](Properties::cooperative_launch), as the CPU device is.
    ///
    /// ```
    /// # use hip_safe::{Device, Launch, Out, rtc::Compiler};
    /// # let device = Device::new(0)?;
    /// # let stream = device.stream()?;
    /// let source = r#"extern "C" __global__ void meet(unsigned* arrived) {
    ///     atomicAdd(arrived, 1u);
    ///     while (atomicAdd(arrived, 0u) < gridDim.x) {}
    /// }"#;
    /// let module = device.load(&Compiler::new(source).compile_for(device)?)?;
    /// let meet = module.kernel::<(Out<u32>,)>("meet")?;
    /// if device.properties().cooperative_launch {
    ///     let blocks = meet.max_cooperative_blocks(1, 0)?.min(8);
    ///     let mut arrived = stream.zeros(1)?;
    ///     // SAFETY: every block runs at once, so each one's wait ends.
    ///     unsafe { meet.launch(&stream, Launch::new(blocks, 1).cooperative(), (&mut arrived,)) }?;
    ///     assert_eq!(arrived.to_vec()?, [blocks]);
    /// }
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "hipModuleLaunchCooperativeKernel")]
    #[inline]
    pub fn cooperative(self) -> Self {
        Self {
            is_cooperative: true,
            ..self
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

    #[inline]
    pub(super) fn covers_nothing(&self) -> bool {
        self.is_covering && self.grid[0] == 0
    }

    /// The shape, unless it is empty or too large.
    #[inline]
    pub(super) fn within(self, limits: &Limits) -> Option<Checked> {
        let launch = self.with_block_for(limits);
        launch.excess(limits).is_none().then(|| launch.narrowed())
    }

    pub(super) fn checked(self, limits: &Limits) -> Result<Checked> {
        let launch = self.with_block_for(limits);
        match launch.excess(limits) {
            Some(excess) => Err(launch.refusal(excess, limits)),
            None => Ok(launch.narrowed()),
        }
    }

    #[inline]
    fn with_block_for(mut self, limits: &Limits) -> Self {
        if self.is_covering {
            self.block[0] = limits.threads.clamp(1, DEFAULT_BLOCK);
            self.grid[0] = self.grid[0].div_ceil(self.block[0].into());
        }
        self
    }

    #[inline]
    fn narrowed(self) -> Checked {
        Checked {
            grid: self.grid.map(|blocks| blocks as u32),
            block: self.block,
            shared_bytes: self.shared_bytes as u32,
        }
    }

    #[inline]
    fn excess(&self, limits: &Limits) -> Option<Excess> {
        for axis in 0..3 {
            let (blocks, threads) = (self.grid[axis], self.block[axis]);
            // Zero wraps, so that one comparison finds it too.
            if blocks.wrapping_sub(1) >= limits.grid[axis].into() {
                return Some(Excess::Blocks(axis));
            }
            if threads.wrapping_sub(1) >= limits.block[axis] {
                return Some(Excess::Threads(axis));
            }
            if blocks * u64::from(threads) > u32::MAX.into() {
                return Some(Excess::Extent(axis));
            }
        }
        if self.block.into_iter().fold(1, u32::saturating_mul) > limits.threads {
            return Some(Excess::Block);
        }
        (self.shared_bytes > limits.dynamic_shared_bytes as usize).then_some(Excess::Shared)
    }

    #[cold]
    fn refusal(self, excess: Excess, limits: &Limits) -> Error {
        const AXES: [char; 3] = ['x', 'y', 'z'];
        let Self { grid, block, .. } = self;
        let reason = match excess {
            Excess::Blocks(axis) | Excess::Threads(axis) if grid[axis] == 0 || block[axis] == 0 => {
                "is empty".to_owned()
            }
            Excess::Blocks(axis) => {
                format!("has over {} blocks in {}", limits.grid[axis], AXES[axis])
            }
            Excess::Threads(axis) => format!(
                "has over {} threads per block in {}",
                limits.block[axis], AXES[axis]
            ),
            Excess::Extent(axis) => format!("has 2^32 or more threads in {}", AXES[axis]),
            Excess::Block => format!("has over {} threads per block", limits.threads),
            Excess::Shared => {
                return Error::invalid_input(format_args!(
                    "{} bytes of dynamic shared memory are more than the {} available",
                    self.shared_bytes, limits.dynamic_shared_bytes
                ));
            }
        };
        Error::invalid_input(format_args!("grid {grid:?} of blocks {block:?} {reason}"))
    }
}

/// The limit that a launch breaks, with its axis.
#[derive(Clone, Copy)]
enum Excess {
    Blocks(usize),
    Threads(usize),
    Extent(usize),
    Block,
    Shared,
}
