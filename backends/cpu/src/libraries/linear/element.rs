//! The element types of a product.

use half::{bf16, f16};
use hip_sys::hipDataType;
use hipblaslt_sys::rocm7;
use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};

use super::{NOT_SUPPORTED, Status};
use crate::libraries::memory::Memory;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    F16,
    Bf16,
    F32,
    Float8(Format),
    I8,
    I32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    E4M3,
    E5M2,
    E4M3Fnuz,
    E5M2Fnuz,
}

impl Kind {
    pub fn of(kind: hipDataType) -> Status<Self> {
        match kind {
            hipDataType::HIP_R_16F => Ok(Self::F16),
            rocm7::HIP_R_16BF => Ok(Self::Bf16),
            hipDataType::HIP_R_32F => Ok(Self::F32),
            rocm7::HIP_R_8F_E4M3 => Ok(Self::Float8(Format::E4M3)),
            rocm7::HIP_R_8F_E5M2 => Ok(Self::Float8(Format::E5M2)),
            rocm7::HIP_R_8F_E4M3_FNUZ => Ok(Self::Float8(Format::E4M3Fnuz)),
            rocm7::HIP_R_8F_E5M2_FNUZ => Ok(Self::Float8(Format::E5M2Fnuz)),
            rocm7::HIP_R_8I => Ok(Self::I8),
            rocm7::HIP_R_32I => Ok(Self::I32),
            _ => Err(NOT_SUPPORTED),
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Float8(_) | Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
        }
    }

    pub fn is_float_result(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32)
    }

    #[inline]
    pub fn read(self, memory: &Memory, index: usize) -> f32 {
        match self {
            Self::F16 => memory.read::<f16>(index).to_f32(),
            Self::Bf16 => memory.read::<bf16>(index).to_f32(),
            Self::F32 => memory.read(index),
            Self::Float8(Format::E4M3) => memory.read::<f8e4m3fn>(index).to_f32(),
            Self::Float8(Format::E5M2) => memory.read::<f8e5m2>(index).to_f32(),
            Self::Float8(Format::E4M3Fnuz) => memory.read::<f8e4m3fnuz>(index).to_f32(),
            Self::Float8(Format::E5M2Fnuz) => memory.read::<f8e5m2fnuz>(index).to_f32(),
            Self::I8 => memory.read::<i8>(index).into(),
            Self::I32 => memory.read::<i32>(index) as f32,
        }
    }

    /// For a kind that [is a float result](Self::is_float_result).
    #[inline]
    pub fn write(self, memory: &Memory, index: usize, value: f32) {
        match self {
            Self::F16 => memory.write(index, f16::from_f32(value)),
            Self::Bf16 => memory.write(index, bf16::from_f32(value)),
            _ => memory.write(index, value),
        }
    }
}
