//! Vectors in a buffer, and the checks that make them safe to hand over.

use std::ffi::{c_int, c_void};

use hip_safe::{DeviceSlice, Stream};

use super::{Scalar, in_range, matrix};
use crate::error::check_place;
use crate::{Error, Result};

/// Every `stride`th element from the start of `M`, such as a column of a row-major matrix.
#[derive(Clone, Copy, Debug)]
pub struct Strided<M> {
    memory: M,
    steps: Steps,
}

#[derive(Clone, Copy, Debug)]
pub struct Steps {
    len: usize,
    stride: usize,
}

impl<M> Strided<M> {
    /// `len` elements of a buffer, a view or a reference to one.
    #[doc(alias = "incx")]
    pub fn new(memory: M, len: usize, stride: usize) -> Self {
        Self {
            memory,
            steps: Steps { len, stride },
        }
    }
}

/// A vector to read: all of a buffer or view, or a [`Strided`] part of one.
pub trait Vector<T> {
    #[doc(hidden)]
    fn parts(&self) -> (&DeviceSlice<T>, Option<Steps>);
}

/// A vector to write: all of a buffer or view, or a [`Strided`] part of one.
pub trait VectorMut<T> {
    #[doc(hidden)]
    fn parts_mut(&mut self) -> (&mut DeviceSlice<T>, Option<Steps>);
}

impl<T, M: AsRef<DeviceSlice<T>>> Vector<T> for M {
    fn parts(&self) -> (&DeviceSlice<T>, Option<Steps>) {
        (self.as_ref(), None)
    }
}

impl<T, M: AsRef<DeviceSlice<T>>> Vector<T> for Strided<M> {
    fn parts(&self) -> (&DeviceSlice<T>, Option<Steps>) {
        (self.memory.as_ref(), Some(self.steps))
    }
}

impl<T, M: AsMut<DeviceSlice<T>>> VectorMut<T> for M {
    fn parts_mut(&mut self) -> (&mut DeviceSlice<T>, Option<Steps>) {
        (self.as_mut(), None)
    }
}

impl<T, M: AsMut<DeviceSlice<T>>> VectorMut<T> for Strided<M> {
    fn parts_mut(&mut self) -> (&mut DeviceSlice<T>, Option<Steps>) {
        (self.memory.as_mut(), Some(self.steps))
    }
}

/// A vector that lies within its memory, in rocBLAS's terms.
#[derive(Clone, Copy)]
pub(super) struct Checked {
    name: &'static str,
    pub start: *mut c_void,
    pub len: c_int,
    pub stride: c_int,
}

impl Checked {
    pub fn new<T: Scalar>(
        name: &'static str,
        memory: &DeviceSlice<T>,
        steps: Option<Steps>,
        stream: &Stream,
    ) -> Result<Self> {
        check_place(name, memory, stream, size_of::<T>())?;
        let Steps { len, stride } = steps.unwrap_or(Steps {
            len: memory.len(),
            stride: 1,
        });
        let stride = if len > 1 { stride } else { 1 };
        if stride == 0 {
            return Err(Error::invalid_input(format_args!(
                "{name} has a stride of 0"
            )));
        }
        let checked = Self {
            name,
            start: memory.as_ptr().cast_mut().cast(),
            len: in_range(name, "length", len)?,
            stride: in_range(name, "stride", stride)?,
        };
        let span = len
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(1));
        if span > memory.len() {
            return Err(Error::invalid_input(format_args!(
                "{name} has {len} elements with a stride of {stride} and so spans {span}, but its memory has {}",
                memory.len()
            )));
        }
        // Some of the libraries' kernels multiply the two in 32 bits.
        in_range(name, "span", span).map(|_| checked)
    }

    pub fn require_len(&self, len: c_int, reason: impl std::fmt::Display) -> Result<()> {
        if self.len == len {
            return Ok(());
        }
        Err(Error::invalid_input(format_args!(
            "{} has {} elements, but {reason}",
            self.name, self.len
        )))
    }

    /// The same elements as a matrix of one row.
    pub fn as_row(&self) -> matrix::Checked {
        matrix::Checked {
            name: self.name,
            start: self.start.cast(),
            rows: 1,
            columns: self.len,
            is_row_major: false,
            is_conjugated: false,
            stride: self.stride,
            batch_stride: 0,
        }
    }
}
