//! Matrices in a buffer, and the checks that make them safe to hand over.

use std::ffi::c_int;
use std::fmt;

use hip_safe::{DeviceSlice, Stream};
use rocblas_sys::rocblas_operation;

use super::{Scalar, in_range};
use crate::error::check_place;
use crate::{Error, Result};

/// A matrix, or a batch of them, at the start of `M`: a buffer, a view or a reference to one.
///
/// Nothing is checked until it is used, so that an error can name the operand.
///
/// ```
/// # use hip_libs::blas::Matrix;
/// # let buffer = hip_safe::Device::new(0)?.stream()?.zeros::<f32>(128 * 512)?;
/// // Of 128 tokens with 8 heads of 64 values, each head's matrix:
/// let heads = Matrix::row_major(&buffer, 128, 64).stride(512).batch(8).batch_stride(64);
/// // The block of 16 rows and 32 columns whose corner is in row 4 and column 8:
/// let block = Matrix::row_major(buffer.slice(4 * 512 + 8..)?, 16, 32).stride(512);
/// # hip_libs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Matrix<M> {
    pub(super) memory: M,
    pub(super) layout: Layout,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub rows: usize,
    pub columns: usize,
    pub count: usize,
    is_row_major: bool,
    pub is_conjugated: bool,
    stride: Option<usize>,
    batch_stride: Option<usize>,
}

impl<M> Matrix<M> {
    /// A matrix whose rows lie one after the other, as in C, NumPy and PyTorch.
    pub fn row_major(memory: M, rows: usize, columns: usize) -> Self {
        Self::column_major(memory, columns, rows).transposed()
    }

    /// A matrix whose columns lie one after the other, as in Fortran and BLAS.
    pub fn column_major(memory: M, rows: usize, columns: usize) -> Self {
        let layout = Layout {
            rows,
            columns,
            count: 1,
            is_row_major: false,
            is_conjugated: false,
            stride: None,
            batch_stride: None,
        };
        Self { memory, layout }
    }

    /// Sets the elements from the start of one stored row, or column, to the start of the next.
    #[doc(alias("lda", "leading_dimension"))]
    pub fn stride(mut self, elements: usize) -> Self {
        self.layout.stride = Some(elements);
        self
    }

    /// Makes it `count` matrices, one after the other. In a product, an input that is a single
    /// matrix goes with each of the others' batch.
    pub fn batch(mut self, count: usize) -> Self {
        self.layout.count = count;
        self
    }

    /// Sets the elements from the start of one matrix of the batch to the start of the next.
    pub fn batch_stride(mut self, elements: usize) -> Self {
        self.layout.batch_stride = Some(elements);
        self
    }

    /// The same memory, with rows and columns exchanged.
    pub fn transposed(mut self) -> Self {
        let Layout {
            rows,
            columns,
            is_row_major,
            ..
        } = &mut self.layout;
        std::mem::swap(rows, columns);
        *is_row_major = !*is_row_major;
        self
    }

    /// The conjugate transpose, for an input. BLAS can conjugate only what it transposes, so in a
    /// complex gemm the matrix must be stored in the same order as the result.
    pub fn adjoint(mut self) -> Self {
        self.layout.is_conjugated = !self.layout.is_conjugated;
        self.transposed()
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count != 1 {
            write!(f, "a batch of {} times ", self.count)?;
        }
        write!(f, "{} x {}", self.rows, self.columns)
    }
}

/// A matrix that lies within its memory, in rocBLAS's terms.
#[derive(Clone, Copy)]
pub(super) struct Checked {
    pub name: &'static str,
    pub start: *mut (),
    pub rows: c_int,
    pub columns: c_int,
    pub is_row_major: bool,
    pub is_conjugated: bool,
    pub stride: c_int,
    pub batch_stride: i64,
}

impl Layout {
    /// The length of a stored row or column, and their number.
    fn lines(&self) -> (usize, usize) {
        if self.is_row_major {
            (self.columns, self.rows)
        } else {
            (self.rows, self.columns)
        }
    }

    #[inline(always)]
    pub fn input<T: Scalar>(
        &self,
        name: &'static str,
        memory: &DeviceSlice<T>,
        stream: &Stream,
    ) -> Result<Checked> {
        Ok(Checked {
            is_conjugated: self.is_conjugated && T::IS_COMPLEX,
            ..self.real_input(name, memory, stream)?
        })
    }

    /// As [`input`](Self::input), for any type whose adjoint is its transpose.
    #[inline(always)]
    pub fn real_input<T>(
        &self,
        name: &'static str,
        memory: &DeviceSlice<T>,
        stream: &Stream,
    ) -> Result<Checked> {
        check_place(name, memory, stream, size_of::<T>())?;
        let rows = in_range(name, "number of rows", self.rows)?;
        let columns = in_range(name, "number of columns", self.columns)?;
        in_range(name, "batch", self.count)?;
        let (length, lines) = self.lines();
        let given = self.stride.unwrap_or(length);
        // The libraries check a stride even where there is no second line for it to lead to.
        let stride = if lines > 1 && length > 0 {
            given
        } else {
            length.max(1)
        };
        if stride < length {
            let line = if self.is_row_major { "row" } else { "column" };
            return Err(Error::invalid_input(format_args!(
                "{name} is {self}, so its stride of {stride} is shorter than a {line}"
            )));
        }
        let leading = in_range(name, "stride", stride)?;

        let is_empty = length == 0 || lines == 0 || self.count == 0;
        let batch_stride = match self.count > 1 && !is_empty {
            true => self
                .batch_stride
                .map_or(given.max(length) as u128 * lines as u128, |stride| {
                    stride as u128
                }),
            false => 0,
        };
        if !is_empty {
            let span = (lines - 1) as u128 * stride as u128 + length as u128;
            let needed = (self.count - 1) as u128 * batch_stride + span;
            if needed > memory.len() as u128 {
                return Err(Error::invalid_input(format_args!(
                    "{name} is {self} and spans {needed} elements, but its memory has {}",
                    memory.len()
                )));
            }
        }
        Ok(Checked {
            name,
            start: memory.as_ptr().cast_mut().cast(),
            rows,
            columns,
            is_row_major: self.is_row_major,
            is_conjugated: false,
            stride: leading,
            // It is within the memory's length.
            batch_stride: batch_stride as i64,
        })
    }

    /// As [`input`](Self::input), and no element may be written twice.
    #[inline(always)]
    pub fn output<T: Scalar>(
        &self,
        name: &'static str,
        memory: &DeviceSlice<T>,
        stream: &Stream,
    ) -> Result<Checked> {
        if self.is_conjugated && T::IS_COMPLEX {
            return Err(Error::invalid_input(format_args!(
                "{name} is a result, so it cannot be an adjoint"
            )));
        }
        self.real_output(name, memory, stream)
    }

    /// As [`output`](Self::output), for any type whose adjoint is its transpose.
    #[inline(always)]
    pub fn real_output<T>(
        &self,
        name: &'static str,
        memory: &DeviceSlice<T>,
        stream: &Stream,
    ) -> Result<Checked> {
        let checked = self.real_input(name, memory, stream)?;
        let ((length, lines), stride) = (self.lines(), checked.stride as usize);
        let step = checked.batch_stride as usize;
        if self.count > 1 && length > 0 && lines > 0 {
            let follow_each_other = step >= (lines - 1) * stride + length;
            let lie_side_by_side = step >= length && (self.count - 1) * step + length <= stride;
            if !follow_each_other && !lie_side_by_side {
                return Err(Error::invalid_input(format_args!(
                    "{name} is {self}, but with a batch stride of {step} its matrices neither follow each other nor lie side by side"
                )));
            }
        }
        Ok(checked)
    }
}

impl Checked {
    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            is_row_major: !self.is_row_major,
            ..self
        }
    }

    /// What turns the column-major matrix that rocBLAS sees into this one, if anything does.
    pub fn operation(&self) -> Option<rocblas_operation> {
        match (self.is_row_major, self.is_conjugated) {
            (false, false) => Some(rocblas_operation::rocblas_operation_none),
            (true, false) => Some(rocblas_operation::rocblas_operation_transpose),
            (true, true) => Some(rocblas_operation::rocblas_operation_conjugate_transpose),
            (false, true) => None,
        }
    }
}
