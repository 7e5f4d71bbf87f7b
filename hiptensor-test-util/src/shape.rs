//! Shapes, strides and their arithmetic.

use std::fmt;

use crate::{Error, Result};

/// The number of elements in a tensor with these lengths. No lengths make a scalar.
pub fn element_count(lengths: &[usize]) -> Result<usize> {
    if lengths.contains(&0) {
        return Ok(0);
    }
    let product = lengths.iter().try_fold(1usize, |n, &l| n.checked_mul(l));
    product.ok_or_else(|| Error::Overflow(format!("the product of the lengths {lengths:?}")))
}

/// The quotient, rounded up. It cannot overflow.
pub fn ceil_div(numerator: usize, divisor: usize) -> Result<usize> {
    match divisor {
        0 => Err(Error::DivisionByZero),
        _ => Ok(numerator.div_ceil(divisor)),
    }
}

/// The lengths of a tensor's modes and their strides, in elements.
///
/// Fills and reports number the elements in memory order and skip the padding. So where there is
/// no padding, an element's index is its offset in the buffer.
///
/// ```
/// let tensor = hiptensor_test_util::TensorDescriptor::new(&[2, 3])?;
/// assert_eq!(tensor.to_string(), "dim 2, lengths {2, 3}, strides {1, 2}");
/// assert_eq!(tensor.coordinates(5), Some(vec![1, 2]));
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorDescriptor {
    lengths: Vec<usize>,
    strides: Vec<usize>,
    element_count: usize,
    span: usize,
}

impl TensorDescriptor {
    /// A packed tensor whose first mode is the fastest, as hipTensor and Fortran lay it out.
    pub fn new(lengths: &[usize]) -> Result<Self> {
        Self::with_strides(lengths, &packed_strides(lengths.iter()))
    }

    /// A packed tensor whose last mode is the fastest, as C, NumPy and PyTorch lay it out.
    pub fn row_major(lengths: &[usize]) -> Result<Self> {
        let mut strides = packed_strides(lengths.iter().rev());
        strides.reverse();
        Self::with_strides(lengths, &strides)
    }

    /// A tensor with the given strides. A stride of 0 repeats elements, which a comparison accepts.
    pub fn with_strides(lengths: &[usize], strides: &[usize]) -> Result<Self> {
        if lengths.len() != strides.len() {
            return Err(Error::RankMismatch {
                lengths: lengths.len(),
                strides: strides.len(),
            });
        }
        let element_count = element_count(lengths)?;
        let mut modes = lengths.iter().zip(strides);
        let span = match element_count {
            0 => Some(0),
            _ => modes.try_fold(1usize, |span, (length, stride)| {
                span.checked_add((length - 1).checked_mul(*stride)?)
            }),
        };
        let overflow = || format!("the span of lengths {lengths:?} with strides {strides:?}");
        Ok(Self {
            lengths: lengths.to_vec(),
            strides: strides.to_vec(),
            element_count,
            span: span.ok_or_else(|| Error::Overflow(overflow()))?,
        })
    }

    /// The length of each mode.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// The stride of each mode.
    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    /// The number of elements, without padding.
    pub fn element_count(&self) -> usize {
        self.element_count
    }

    /// The length of the shortest buffer that holds the tensor.
    pub fn span(&self) -> usize {
        self.span
    }

    /// The coordinates of the element with this index, if there is one.
    pub fn coordinates(&self, mut index: usize) -> Option<Vec<usize>> {
        if index >= self.element_count {
            return None;
        }
        let mut coordinates = vec![0; self.lengths.len()];
        for mode in self.memory_order() {
            coordinates[mode] = index % self.lengths[mode];
            index /= self.lengths[mode];
        }
        Some(coordinates)
    }

    /// The same lengths in the same order of memory, with no padding.
    pub(crate) fn packed(&self) -> Self {
        let (order, mut strides) = (self.memory_order(), vec![1; self.lengths.len()]);
        let packed = packed_strides(order.iter().map(|&mode| &self.lengths[mode]));
        for (mode, stride) in order.into_iter().zip(packed) {
            strides[mode] = stride;
        }
        Self {
            strides,
            span: self.element_count,
            ..self.clone()
        }
    }

    /// The length of the last mode. A scalar is one row.
    pub(crate) fn row_length(&self) -> usize {
        self.lengths.last().copied().unwrap_or(1)
    }

    pub(crate) fn check_fits(&self, len: usize) -> Result<()> {
        match self.span {
            span if span > len => Err(Error::BufferTooShort { span, len }),
            _ => Ok(()),
        }
    }

    /// Refuses a buffer that goes on after a dense tensor. A padded one may end with more padding, as
    /// long as that could not hold the tensor again.
    pub(crate) fn check_covers(&self, side: &'static str, len: usize) -> Result<()> {
        let modes = self.lengths.iter().zip(&self.strides);
        let extents = modes.map(|(length, stride)| length.saturating_mul(*stride));
        let extent = extents.fold(self.span, usize::max);
        let is_padded = extent > self.element_count;
        match len.saturating_sub(extent) {
            0 => Ok(()),
            rest if is_padded && rest < self.span => Ok(()),
            _ => Err(Error::BufferTooLong { side, extent, len }),
        }
    }

    /// The modes longer than 1, fastest first.
    pub(crate) fn memory_order(&self) -> Vec<usize> {
        let mut modes: Vec<_> = (0..self.lengths.len()).collect();
        modes.retain(|&mode| self.lengths[mode] > 1);
        modes.sort_by_key(|&mode| self.strides[mode]);
        modes
    }
}

/// The lengths of a row-major tensor, such as `&[rows, columns]`, or a [`TensorDescriptor`].
pub trait Shape {
    /// The tensor.
    fn descriptor(&self) -> Result<TensorDescriptor>;
}

impl Shape for TensorDescriptor {
    fn descriptor(&self) -> Result<TensorDescriptor> {
        Ok(self.clone())
    }
}

impl Shape for [usize] {
    fn descriptor(&self) -> Result<TensorDescriptor> {
        TensorDescriptor::row_major(self)
    }
}

impl<const N: usize> Shape for [usize; N] {
    fn descriptor(&self) -> Result<TensorDescriptor> {
        TensorDescriptor::row_major(self)
    }
}

impl Shape for Vec<usize> {
    fn descriptor(&self) -> Result<TensorDescriptor> {
        TensorDescriptor::row_major(self)
    }
}

/// Host memory for a tensor whose size the user chose.
pub(crate) fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfHostMemory { len })
}

/// Saturates, and leaves it to the descriptor to report lengths that overflow.
fn packed_strides<'a>(lengths: impl Iterator<Item = &'a usize>) -> Vec<usize> {
    let next = |stride: &mut usize, &length: &usize| {
        Some(std::mem::replace(stride, stride.saturating_mul(length)))
    };
    lengths.scan(1, next).collect()
}

impl fmt::Display for TensorDescriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dim {}, lengths {{", self.lengths.len())?;
        crate::print::join(f, &self.lengths, ", ")?;
        f.write_str("}, strides {")?;
        crate::print::join(f, &self.strides, ", ")?;
        f.write_str("}")
    }
}
