//! A vector, a matrix or a batch of them, whose elements are read and written in the widest type.

use std::ffi::c_void;

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};
use rocblas_sys::{rocblas_datatype, rocblas_status};

use super::{NOT_IMPLEMENTED, Status};
use crate::libraries::element::Element;
use crate::libraries::memory::Memory;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    F16,
    Bf16,
    F32,
    F64,
    C32,
    C64,
}

impl Kind {
    pub fn of(kind: rocblas_datatype) -> Status<Self> {
        match kind {
            rocblas_datatype::rocblas_datatype_f16_r => Ok(Self::F16),
            rocblas_datatype::rocblas_datatype_bf16_r => Ok(Self::Bf16),
            rocblas_datatype::rocblas_datatype_f32_r => Ok(Self::F32),
            rocblas_datatype::rocblas_datatype_f64_r => Ok(Self::F64),
            rocblas_datatype::rocblas_datatype_f32_c => Ok(Self::C32),
            rocblas_datatype::rocblas_datatype_f64_c => Ok(Self::C64),
            _ => Err(NOT_IMPLEMENTED),
        }
    }

    fn bytes(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// # Safety
    /// `factor` is null or points to a value of this kind on the host.
    pub unsafe fn read_factor(self, factor: *mut c_void) -> Status<Complex64> {
        if factor.is_null() {
            return Err(rocblas_status::rocblas_status_invalid_pointer);
        }
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::F32 => Ok(factor.cast::<f32>().read().widen()),
                Self::F64 => Ok(factor.cast::<f64>().read().into()),
                Self::C32 => Ok(factor.cast::<Complex32>().read().widen()),
                Self::C64 => Ok(factor.cast::<Complex64>().read()),
                Self::F16 | Self::Bf16 => Err(NOT_IMPLEMENTED),
            }
        }
    }
}

/// An index's length and stride.
pub(super) type Axis = (usize, usize);
pub(super) const SINGLE: Axis = (1, 0);

/// Its indices are the row, the column and the place in the batch.
pub(super) struct Operand {
    pub memory: Memory,
    pub kind: Kind,
    pub strides: [usize; 3],
    pub lengths: [usize; 3],
    pub is_conjugated: bool,
}

impl Operand {
    pub fn input(start: *mut c_void, kind: Kind, axes: [Axis; 3]) -> Status<Self> {
        Self::new(kind, axes, |bytes| Memory::new(start, bytes))
    }

    pub fn output(start: *mut c_void, kind: Kind, axes: [Axis; 3]) -> Status<Self> {
        Self::new(kind, axes, |bytes| Memory::writable(start, bytes))
    }

    fn new(
        kind: Kind,
        axes: [Axis; 3],
        find: impl FnOnce(usize) -> Option<Memory>,
    ) -> Status<Self> {
        let extend = |span: usize, (length, stride): Axis| {
            (length - 1).checked_mul(stride)?.checked_add(span)
        };
        let span = match axes.iter().any(|&(length, _)| length == 0) {
            true => Some(0),
            false => axes.into_iter().try_fold(1, extend),
        };
        let memory = span.and_then(|span| find(span.checked_mul(kind.bytes())?));
        Ok(Self {
            memory: memory.ok_or(rocblas_status::rocblas_status_invalid_pointer)?,
            kind,
            strides: axes.map(|(_, stride)| stride),
            lengths: axes.map(|(length, _)| length),
            is_conjugated: false,
        })
    }

    pub fn index(&self, at: [usize; 3]) -> usize {
        at[0] * self.strides[0] + at[1] * self.strides[1] + at[2] * self.strides[2]
    }

    pub fn get(&self, at: [usize; 3]) -> Complex64 {
        self.read(self.index(at))
    }

    pub fn read(&self, index: usize) -> Complex64 {
        let memory = &self.memory;
        let value: Complex64 = match self.kind {
            Kind::F16 => memory.read::<f16>(index).to_f64().into(),
            Kind::Bf16 => memory.read::<bf16>(index).to_f64().into(),
            Kind::F32 => memory.read::<f32>(index).widen(),
            Kind::F64 => memory.read::<f64>(index).into(),
            Kind::C32 => memory.read::<Complex32>(index).widen(),
            Kind::C64 => memory.read(index),
        };
        if self.is_conjugated {
            value.conj()
        } else {
            value
        }
    }

    pub fn set(&self, at: [usize; 3], value: Complex64) {
        self.write(self.index(at), value);
    }

    #[inline(always)]
    pub fn write(&self, index: usize, value: Complex64) {
        let memory = &self.memory;
        match self.kind {
            Kind::F16 => memory.write(index, f16::from_f64(value.re)),
            Kind::Bf16 => memory.write(index, bf16::from_f64(value.re)),
            Kind::F32 => memory.write(index, value.re as f32),
            Kind::F64 => memory.write(index, value.re),
            Kind::C32 => memory.write(index, Complex32::narrow(value)),
            Kind::C64 => memory.write(index, value),
        }
    }

    /// The places of a vector's elements.
    pub fn places(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        (0..self.lengths[0]).map(|row| [row, 0, 0])
    }
}
