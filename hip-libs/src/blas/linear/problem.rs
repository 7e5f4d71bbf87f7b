//! A product in hipBLASLt's terms, whose result is column-major.

use std::ffi::{c_int, c_void};
use std::fmt;

use super::element::Kind;
use super::epilogue::Steps;
use crate::Result;
use crate::blas::in_range;
use crate::blas::matrix::Checked;

/// The type and the layout of an operand. It has `lines` stored rows or columns of `length` elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub kind: Kind,
    pub is_row_major: bool,
    pub length: c_int,
    pub lines: c_int,
    pub stride: c_int,
    pub batch_stride: c_int,
}

impl Operand {
    #[inline]
    pub fn new(kind: Kind, matrix: Checked) -> Result<Self> {
        let stored = match matrix.is_row_major {
            true => matrix.transposed(),
            false => matrix,
        };
        Ok(Self {
            kind,
            is_row_major: matrix.is_row_major,
            length: stored.rows,
            lines: stored.columns,
            stride: matrix.stride,
            // AMD's kernels take it in 32 bits.
            batch_stride: in_range(matrix.name, "batch stride", matrix.batch_stride as usize)?,
        })
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns, order) = match self.is_row_major {
            true => (self.lines, self.length, "row"),
            false => (self.length, self.lines, "column"),
        };
        write!(f, "{order}-major {rows} x {columns} {}", self.kind.name())
    }
}

/// All that the choice of an algorithm depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
    pub count: c_int,
    pub steps: Steps,
}

impl Problem {
    /// A small product in the layout that the libraries support most widely.
    pub fn typical(input: Kind) -> Self {
        let square = |kind, is_row_major| Operand {
            kind,
            is_row_major,
            length: 128,
            lines: 128,
            stride: 128,
            batch_stride: 0,
        };
        let output = match input {
            Kind::I8 => Kind::I32,
            Kind::F16 => Kind::F16,
            _ => Kind::Bf16,
        };
        Self {
            a: square(input, true),
            b: square(input, false),
            c: square(output, true),
            count: 1,
            steps: Steps::NONE,
        }
    }

    /// Puts the values of `a` and `b` in the library's order. The transpose of a product is the
    /// product of the transposes, in the other order.
    #[inline]
    pub fn in_order<T>(&self, [a, b]: [T; 2]) -> [T; 2] {
        if self.c.is_row_major { [b, a] } else { [a, b] }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} times {} into {}", self.a, self.b, self.c)
    }
}

/// The device memory of one call. What a problem does not use is null.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    pub inputs: [*const c_void; 2],
    pub scales: [*const c_void; 2],
    pub bias: *const c_void,
    pub result: *mut c_void,
}
