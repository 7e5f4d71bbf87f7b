//! One matrix of an input, read a column at a time and in place where its type allows.

use std::borrow::Cow;

use half::slice::HalfFloatSliceExt;

use super::compute::Compute;
use super::operand::{Kind, Operand};

#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    operand: &'a Operand,
    start: usize,
    strides: [usize; 2],
    pub rows: usize,
    pub columns: usize,
}

impl<'a> Matrix<'a> {
    /// # Safety
    /// Nothing writes the operand's memory while this, or a slice that it gave, lives.
    pub unsafe fn new(operand: &'a Operand, batch: usize) -> Self {
        let ([rows, columns, _], [down, across, _]) = (operand.lengths, operand.strides);
        Self {
            operand,
            start: operand.index([0, 0, batch]),
            strides: [down, across],
            rows,
            columns,
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            strides: [self.strides[1], self.strides[0]],
            rows: self.columns,
            columns: self.rows,
            ..self
        }
    }

    /// Whether memory is best read down the columns.
    pub fn is_column_major(self) -> bool {
        self.columns == 1 || (self.rows > 1 && self.strides[0] <= self.strides[1])
    }

    /// The memory from the element at `index` on, if its values are those of `kind` as they lie.
    #[inline(always)]
    fn stored<T: bytemuck::Pod>(self, kind: Kind, index: usize) -> Option<&'a [T]> {
        if self.operand.kind != kind || self.operand.is_conjugated {
            return None;
        }
        // SAFETY: as the caller of `new` promises.
        unsafe { self.operand.memory.as_slice() }.map(|all| &all[index..])
    }

    /// A column, for which `buffer` has just enough room.
    #[inline(always)]
    pub fn column<'b, T: Compute>(self, column: usize, buffer: &'b mut [T]) -> &'b [T]
    where
        'a: 'b,
    {
        match self.stored(T::KIND, self.start + column * self.strides[1]) {
            Some(values) if self.strides[0] == 1 => &values[..self.rows],
            _ => {
                self.copy_column(column, buffer);
                buffer
            }
        }
    }

    #[inline(always)]
    fn copy_column<T: Compute>(self, column: usize, buffer: &mut [T]) {
        let first = self.start + column * self.strides[1];
        if T::KIND == Kind::F32 && self.strides[0] == 1 {
            let floats: &mut [f32] = bytemuck::cast_slice_mut(buffer);
            if let Some(values) = self.stored::<half::f16>(Kind::F16, first) {
                return values[..self.rows].convert_to_f32_slice(floats);
            }
            if let Some(values) = self.stored::<u16>(Kind::Bf16, first) {
                // half's conversion also tests each value for NaN.
                for (float, &bits) in floats.iter_mut().zip(values) {
                    *float = f32::from_bits(u32::from(bits) << 16);
                }
                return;
            }
        }
        for (row, value) in buffer.iter_mut().enumerate() {
            *value = T::narrow(self.operand.read(first + row * self.strides[0]));
        }
    }

    /// A copy with one column after the other.
    pub fn packed<T: Compute>(self) -> Vec<T> {
        let mut values = vec![T::default(); self.rows * self.columns];
        for (column, buffer) in values.chunks_exact_mut(self.rows).enumerate() {
            self.copy_column(column, buffer);
        }
        values
    }

    /// All the values, and the strides of the two indices among them.
    pub fn values<T: Compute>(self) -> (Cow<'a, [T]>, [usize; 2]) {
        match self.stored(T::KIND, self.start) {
            Some(values) => (values.into(), self.strides),
            None if self.is_column_major() => (self.packed().into(), [1, self.rows]),
            None => (self.transposed().packed().into(), [self.columns, 1]),
        }
    }
}
