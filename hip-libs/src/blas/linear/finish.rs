//! The steps of an epilogue that the library's kernel cannot take, as a second pass over the result.

use std::collections::hash_map::{Entry, HashMap};

use bytemuck::Pod;
use hip_safe::rtc::Compiler;
use hip_safe::{Buffer, DeviceSlice, DynamicKernel, Launch, Stream};

use super::element::{Kind, Sealed};
use super::epilogue::{Activation, Epilogue};
use super::problem::Problem;
use crate::Result;

const THREADS: u32 = 128;
const VECTOR_BYTES: usize = 16;
/// In the grid's second dimension, and in its third.
const MOST_BLOCKS: u32 = 65_535;

pub(super) struct Finisher {
    /// By the type of the result and the width of a vector. Each is compiled at its first use.
    kernels: HashMap<(Kind, u32), DynamicKernel>,
    /// It stands in for a missing bias, and is never read.
    no_bias: Buffer<f32>,
}

impl Finisher {
    pub fn new(stream: &Stream) -> Result<Self> {
        Ok(Self {
            kernels: HashMap::new(),
            no_bias: stream.zeros(1)?,
        })
    }

    /// # Safety
    /// The problem's `c` was checked for `result` and is not empty, and a bias has an element for
    /// each of its columns. `T` is a float.
    pub unsafe fn run<T: Sealed>(
        &mut self,
        problem: &Problem,
        result: &mut DeviceSlice<T>,
        rest: Epilogue<'_, T>,
    ) -> Result<()> {
        // SAFETY: the caller's promise, and these are the types that the kernel takes for `T`.
        unsafe {
            match T::KIND {
                Kind::F32 => self.run_as::<T, f32>(problem, result, rest),
                _ => self.run_as::<T, u16>(problem, result, rest),
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run), and the kernel stores a `T` as a `Stored`.
    unsafe fn run_as<T: Sealed, Stored: Pod>(
        &mut self,
        problem: &Problem,
        result: &mut DeviceSlice<T>,
        rest: Epilogue<'_, T>,
    ) -> Result<()> {
        let (stream, c) = (self.no_bias.stream(), problem.c);
        let spans = [c.length, c.stride, c.batch_stride].map(|span| span as usize * size_of::<T>());
        let has_whole_vectors = (spans.into_iter().chain([result.as_ptr().addr()]))
            .all(|bytes| bytes.is_multiple_of(VECTOR_BYTES));
        let width = if has_whole_vectors {
            (VECTOR_BYTES / size_of::<T>()) as u32
        } else {
            1
        };
        let kernel = match self.kernels.entry((T::KIND, width)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(compile(stream, T::KIND, width)?),
        };
        let (bias, [in_line, by_line]) = match rest.bias {
            Some(bias) if c.is_row_major => (bias.cast::<Stored>()?, [1u32, 0]),
            Some(bias) => (bias.cast()?, [0, 1]),
            None => (self.no_bias.cast()?, [0, 0]),
        };
        let sizes = [c.length, c.lines, problem.count, c.stride, c.batch_stride];
        let sizes @ [length, lines, count, ..] = sizes.map(i32::cast_unsigned);
        let mut call = kernel.call();
        call.arg(result.cast_mut::<Stored>()?);
        for size in sizes {
            call.arg(size);
        }
        call.arg(bias).arg(in_line).arg(by_line);
        call.arg(
            rest.activation
                .map_or(u32::MAX, |activation| activation as u32),
        );
        let grid = [
            length.div_ceil(THREADS * width),
            lines.min(MOST_BLOCKS),
            count.min(MOST_BLOCKS),
        ];
        // SAFETY: the caller's promise keeps every index within the result and the bias.
        Ok(unsafe { call.launch(stream, Launch::new(grid, THREADS)) }?)
    }
}

fn compile(stream: &Stream, kind: Kind, width: u32) -> Result<DynamicKernel> {
    let stored = match kind {
        Kind::F32 => "float",
        _ => "unsigned short",
    };
    let [relu, gelu, silu] =
        [Activation::Relu, Activation::Gelu, Activation::Silu].map(|activation| activation as u32);
    let source = format!(
        "typedef {stored} Stored;\nconstexpr bool IS_F16 = {};\n\
         constexpr unsigned THREADS = {THREADS}, WIDTH = {width}, RELU = {relu}, GELU = {gelu}, SILU = {silu};\n{}",
        kind == Kind::F16,
        include_str!("finish.hip")
    );
    let device = stream.device();
    let code = Compiler::new(source)
        .name("finish.hip")
        .compile_for(device)?;
    Ok(device.load(&code)?.dynamic_kernel("finish")?)
}
