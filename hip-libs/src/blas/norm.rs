//! Norms whose squares overflow or underflow, which rocBLAS does not allow for.
//!
//! The library's result shows whether either has happened, and which. One more pass with a fixed
//! scale then gives the norm, as in Blue's algorithm.

use std::collections::btree_map::{BTreeMap, Entry};

use hip_safe::rtc::Compiler;
use hip_safe::{Buffer, DeviceSlice, DynamicKernel, Launch, Stream};

use super::Scalar;
use super::vector::Checked;
use crate::Result;

const THREADS: u32 = 256;
const MOST_BLOCKS: u32 = 256;
const ELEMENTS_PER_THREAD: u32 = 16;

/// The type of a norm.
pub trait Real: Scalar + PartialOrd {
    const C_NAME: &str;
    /// From here up, 2^32 squares that underflow change the sum by less than its rounding does.
    const LEAST_TRUSTED: Self;
    const GREATEST_TRUSTED: Self;
    /// It lifts the least square into the normal range, and `DOWN` keeps 2^32 of the greatest finite.
    const UP: Self;
    const DOWN: Self;

    /// Whether a norm that was computed without scaling is right. NaN is.
    fn is_trusted(self) -> bool {
        !(self < Self::LEAST_TRUSTED || self > Self::GREATEST_TRUSTED)
    }
}

const fn two_to_the(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Real for f32 {
    const C_NAME: &str = "float";
    const LEAST_TRUSTED: Self = two_to_the(-35) as f32;
    const GREATEST_TRUSTED: Self = f32::MAX;
    const UP: Self = two_to_the(90) as f32;
    const DOWN: Self = two_to_the(-90) as f32;
}

impl Real for f64 {
    const C_NAME: &str = "double";
    const LEAST_TRUSTED: Self = two_to_the(-468);
    const GREATEST_TRUSTED: Self = f64::MAX;
    const UP: Self = two_to_the(600);
    const DOWN: Self = two_to_the(-600);
}

/// The kernel for the second pass, and its scratch memory.
pub(super) struct Rescaler {
    /// By the sizes of an element and of its norm. Each is compiled at its first use.
    kernels: BTreeMap<[usize; 2], DynamicKernel>,
    partial_sums: Buffer<f64>,
    finished: Buffer<u32>,
}

impl Rescaler {
    pub fn new(stream: &Stream) -> Result<Self> {
        Ok(Self {
            kernels: BTreeMap::new(),
            partial_sums: stream.zeros(MOST_BLOCKS as usize)?,
            finished: stream.zeros(1)?,
        })
    }

    /// Queues a kernel that replaces `norm` with the norm of `x`, unless it [is trusted](Real::is_trusted).
    ///
    /// # Safety
    /// `x` was checked for `memory`, and `norm` has one element. A 16-bit `T` is `bf16`.
    pub unsafe fn correct<T: Scalar>(
        &mut self,
        memory: &DeviceSlice<T>,
        x: Checked,
        norm: &mut DeviceSlice<T::Real>,
    ) -> Result<()> {
        if x.len == 0 {
            return Ok(());
        }
        let stream = self.finished.stream().clone();
        let kernel = match self.kernels.entry([size_of::<T>(), size_of::<T::Real>()]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(compile::<T>(&stream)?),
        };
        let (length, stride) = (x.len as u32, x.stride as u32);
        let blocks = length.div_ceil(THREADS * ELEMENTS_PER_THREAD);
        let launch = Launch::new(blocks.min(MOST_BLOCKS), THREADS);
        let mut call = kernel.call();
        if is_narrow::<T>() {
            call.arg(memory.cast::<u16>()?);
        } else {
            call.arg(memory.cast::<T::Real>()?);
        }
        call.arg(length).arg(stride).arg(norm);
        call.arg(T::Real::LEAST_TRUSTED)
            .arg(T::Real::UP)
            .arg(T::Real::DOWN);
        call.arg(self.partial_sums.cast_mut::<T::Real>()?)
            .arg(&mut self.finished);
        // SAFETY: the caller's promise, and there is a partial sum for each block.
        Ok(unsafe { call.launch(&stream, launch) }?)
    }
}

pub(super) fn is_narrow<T: Scalar>() -> bool {
    size_of::<T>() < size_of::<T::Real>()
}

fn compile<T: Scalar>(stream: &Stream) -> Result<DynamicKernel> {
    let real = T::Real::C_NAME;
    let part = if is_narrow::<T>() {
        "unsigned short"
    } else {
        real
    };
    let parts = if T::IS_COMPLEX { 2 } else { 1 };
    let source = format!(
        "typedef {real} Real;\ntypedef {part} Part;\nconstexpr unsigned PARTS = {parts}, THREADS = {THREADS};\n{}",
        include_str!("norm.hip")
    );
    let device = stream.device();
    let code = Compiler::new(source).name("norm.hip").compile_for(device)?;
    Ok(device.load(&code)?.dynamic_kernel("rescale")?)
}
