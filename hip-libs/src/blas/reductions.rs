//! Our own kernels for what rocBLAS's reductions get wrong: sums of 16-bit products, which it rounds to
//! 16 bits, and norms whose squares leave their range.

use std::collections::btree_map::{BTreeMap, Entry};

use half::f16;
use hip_safe::rtc::Compiler;
use hip_safe::{Buffer, DeviceSlice, DynamicKernel, Launch, Stream};

use super::Scalar;
use super::norm::{Real, is_narrow};
use super::scalar::Sealed;
use super::vector::Checked;
use crate::Result;

const THREADS: u32 = 256;
/// One thread adds up their sums.
const MOST_RESCALING_BLOCKS: u32 = 256;
const MOST_DOT_BLOCKS: u32 = 4096;
/// A block is worth starting for this many elements.
const LEAST_SHARE: u32 = 32 * THREADS;

/// A vector, and the memory for which it was checked.
pub(super) type Operand<'a, T> = (&'a DeviceSlice<T>, Checked);

pub(super) struct Reductions {
    kernels: Kernels,
    partial_sums: Buffer<f64>,
    finished: Buffer<u32>,
}

impl Reductions {
    pub fn new(stream: &Stream) -> Result<Self> {
        Ok(Self {
            kernels: Kernels::default(),
            partial_sums: stream.zeros(MOST_DOT_BLOCKS as usize)?,
            finished: stream.zeros(1)?,
        })
    }

    /// Queues a kernel that replaces `norm` with the norm of `x`, unless it [is trusted](Real::is_trusted).
    ///
    /// # Safety
    /// `x` was checked for its memory, and `norm` has one element.
    pub unsafe fn correct_norm<T: Scalar>(
        &mut self,
        (memory, x): Operand<'_, T>,
        norm: &mut DeviceSlice<T::Real>,
    ) -> Result<()> {
        if x.len == 0 {
            return Ok(());
        }
        let stream = self.finished.stream().clone();
        let [kernel, ..] = self.kernels.of::<T>(&stream)?;
        let (length, stride) = (x.len as u32, x.stride as u32);
        let blocks = length.div_ceil(LEAST_SHARE).min(MOST_RESCALING_BLOCKS);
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
        Ok(unsafe { call.launch(&stream, Launch::new(blocks, THREADS)) }?)
    }

    /// Queues the dot product of two 16-bit vectors, or its square root. The order of its sum depends
    /// only on their length, strides and alignment.
    ///
    /// # Safety
    /// Both vectors were checked for their memory and have one length, and `result` has one element.
    pub unsafe fn dot<T: Scalar>(
        &mut self,
        operands: [Operand<'_, T>; 2],
        takes_root: bool,
        result: &mut DeviceSlice<f32>,
    ) -> Result<()> {
        let (stream, length) = (self.finished.stream().clone(), operands[0].1.len as u32);
        let share = length
            .div_ceil(MOST_DOT_BLOCKS)
            .max(1)
            .next_multiple_of(LEAST_SHARE);
        let blocks = length.div_ceil(share).max(1);
        let [_, partial_dots, total] = self.kernels.of::<T>(&stream)?;
        let mut sums = self.partial_sums.cast_mut::<f32>()?;
        let mut call = partial_dots.call();
        for (memory, vector) in operands {
            call.arg(memory.cast::<u16>()?).arg(vector.stride as u32);
        }
        call.arg(length).arg(share);
        let launch = Launch::new(blocks, THREADS);
        // SAFETY: the caller's promise, and there is a sum for each block.
        unsafe {
            if blocks == 1 {
                return Ok(call.arg(result).arg(takes_root).launch(&stream, launch)?);
            }
            call.arg(&mut sums).arg(false).launch(&stream, launch)?;
            let mut call = total.call();
            call.arg(&sums).arg(blocks).arg(result).arg(takes_root);
            Ok(call.launch(&stream, Launch::new(1, THREADS))?)
        }
    }
}

/// By the element's type. Each type's are compiled at their first use.
#[derive(Default)]
struct Kernels(BTreeMap<u32, [DynamicKernel; 3]>);

impl Kernels {
    fn of<T: Scalar>(&mut self, stream: &Stream) -> Result<&[DynamicKernel; 3]> {
        Ok(match self.0.entry(T::TYPE.0) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(compile::<T>(stream)?),
        })
    }
}

fn compile<T: Scalar>(stream: &Stream) -> Result<[DynamicKernel; 3]> {
    let real = T::Real::C_NAME;
    let (part, format) = match is_narrow::<T>() {
        true if T::TYPE == f16::TYPE => ("unsigned short", "#define F16"),
        true => ("unsigned short", "#define BF16"),
        false => (real, ""),
    };
    let parts = if T::IS_COMPLEX { 2 } else { 1 };
    let source = format!(
        "{format}\ntypedef {real} Real;\ntypedef {part} Part;\nconstexpr unsigned PARTS = {parts}, THREADS = {THREADS};\n{}",
        include_str!("reductions.hip")
    );
    let device = stream.device();
    let code = Compiler::new(source)
        .name("reductions.hip")
        .compile_for(device)?;
    let module = device.load(&code)?;
    let kernel = |name| module.dynamic_kernel(name);
    Ok([
        kernel("rescale")?,
        kernel("partial_dots")?,
        kernel("total")?,
    ])
}
