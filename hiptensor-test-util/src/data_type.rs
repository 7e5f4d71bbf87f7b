//! hipTensor's data types and compute types.

use std::fmt;

use crate::Error;

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident, $kind:literal { $($variant:ident = $number:literal, $text:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum $name {
            $(#[doc = $text] $variant = $number,)*
        }

        impl From<$name> for u32 {
            fn from(value: $name) -> u32 {
                value as u32
            }
        }

        impl TryFrom<u32> for $name {
            type Error = Error;

            fn try_from(number: u32) -> Result<Self, Error> {
                match number {
                    $($number => Ok(Self::$variant),)*
                    _ => Err(Error::UnknownType { kind: $kind, number }),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $text,)*
                })
            }
        }
    };
}

numbered! {
    /// The type of a tensor's elements, with the numbers of `hipDataType`. That has no `Bool`, whose
    /// number is this crate's own.
    DataType, "data type" {
        F32 = 0, "f32";
        F64 = 1, "f64";
        F16 = 2, "f16";
        I8 = 3, "i8";
        ComplexF32 = 4, "complex f32";
        ComplexF64 = 5, "complex f64";
        ComplexF16 = 6, "complex f16";
        U8 = 8, "u8";
        I32 = 10, "i32";
        U32 = 12, "u32";
        Bf16 = 14, "bf16";
        ComplexBf16 = 15, "complex bf16";
        I16 = 20, "i16";
        U16 = 22, "u16";
        I64 = 24, "i64";
        U64 = 26, "u64";
        F8E4M3Fn = 28, "f8e4m3fn";
        F8E5M2 = 29, "f8e5m2";
        F8E4M3Fnuz = 1000, "f8e4m3fnuz";
        F8E5M2Fnuz = 1001, "f8e5m2fnuz";
        Bool = 0x1_0000, "bool";
    }
}

numbered! {
    /// The precision that an operation computes in, with hipTensor's numbers.
    ComputeType, "compute type" {
        F16 = 1, "f16";
        F32 = 4, "f32";
        F64 = 16, "f64";
        U8 = 64, "u8";
        U32 = 128, "u32";
        I8 = 256, "i8";
        I32 = 512, "i32";
        Bf16 = 1024, "bf16";
        ComplexF32 = 2048, "complex f32";
        ComplexF64 = 4096, "complex f64";
    }
}

impl DataType {
    /// The type of the real and of the imaginary part. A real type is its own component.
    pub const fn component(self) -> Self {
        match self {
            Self::ComplexF16 => Self::F16,
            Self::ComplexBf16 => Self::Bf16,
            Self::ComplexF32 => Self::F32,
            Self::ComplexF64 => Self::F64,
            real => real,
        }
    }

    /// Whether an element has a real and an imaginary part.
    pub const fn is_complex(self) -> bool {
        self as u32 != self.component() as u32
    }

    /// Whether this is one of the 8-bit floats.
    pub const fn is_float8(self) -> bool {
        use DataType::*;
        matches!(self, F8E4M3Fn | F8E5M2 | F8E4M3Fnuz | F8E5M2Fnuz)
    }

    /// Whether the component is f16 or bf16.
    pub const fn is_float16(self) -> bool {
        matches!(self.component(), Self::F16 | Self::Bf16)
    }

    /// Whether the component is f32.
    pub const fn is_float32(self) -> bool {
        matches!(self.component(), Self::F32)
    }

    /// Whether the component is f64.
    pub const fn is_float64(self) -> bool {
        matches!(self.component(), Self::F64)
    }

    /// Whether elements are integers. `Bool` counts as one, from 0 to 1.
    pub const fn is_integer(self) -> bool {
        !(self.is_float8() || self.is_float16() || self.is_float32() || self.is_float64())
    }

    /// The bytes of one element.
    #[inline]
    pub const fn size(self) -> usize {
        let component = match self.component() {
            byte if byte.is_float8() => 1,
            Self::I8 | Self::U8 | Self::Bool => 1,
            Self::F16 | Self::Bf16 | Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            _ => 8,
        };
        component * self.parts()
    }

    /// The distance from 1 to the next value of the component, or 0 for integers.
    pub const fn epsilon(self) -> f64 {
        match self.component() {
            Self::F8E4M3Fn | Self::F8E4M3Fnuz => 1.0 / 8.0,
            Self::F8E5M2 | Self::F8E5M2Fnuz => 1.0 / 4.0,
            Self::F16 => 1.0 / 1024.0,
            Self::Bf16 => 1.0 / 128.0,
            Self::F32 => f32::EPSILON as f64,
            Self::F64 => f64::EPSILON,
            _ => 0.0,
        }
    }

    /// The type's name in a HIP kernel. A complex type is a vector with the parts `x` and `y`.
    ///
    /// ```
    /// use hiptensor_test_util::{Element, bf16};
    ///
    /// assert_eq!(bf16::DATA_TYPE.cpp_name(), "hip_bfloat16");
    /// ```
    pub const fn cpp_name(self) -> &'static str {
        match self {
            Self::F8E4M3Fn => "__hip_fp8_e4m3",
            Self::F8E5M2 => "__hip_fp8_e5m2",
            Self::F8E4M3Fnuz => "__hip_fp8_e4m3_fnuz",
            Self::F8E5M2Fnuz => "__hip_fp8_e5m2_fnuz",
            Self::F16 => "__half",
            Self::Bf16 => "hip_bfloat16",
            Self::F32 => "float",
            Self::F64 => "double",
            Self::ComplexF16 => "__half2",
            Self::ComplexBf16 => "__hip_bfloat162",
            Self::ComplexF32 => "float2",
            Self::ComplexF64 => "double2",
            Self::Bool => "bool",
            Self::I8 => "signed char",
            Self::U8 => "unsigned char",
            Self::I16 => "short",
            Self::U16 => "unsigned short",
            Self::I32 => "int",
            Self::U32 => "unsigned int",
            Self::I64 => "long long",
            Self::U64 => "unsigned long long",
        }
    }

    /// The header that a kernel must include for [`cpp_name`](Self::cpp_name), if it needs one.
    ///
    /// Only ROCm has that of the 8-bit floats, and under hiprtc it declares only the forms that the
    /// target has: FNUZ on gfx942, and the others on gfx950. Elsewhere, pass them as bytes.
    pub const fn cpp_header(self) -> Option<&'static str> {
        match self {
            Self::ComplexBf16 => Some("hip/hip_bf16.h"),
            byte if byte.is_float8() => Some("hip/hip_fp8.h"),
            _ => None,
        }
    }

    pub(crate) const fn parts(self) -> usize {
        1 + self.is_complex() as usize
    }

    /// The magnitude under which the values of a float are evenly spaced.
    pub(crate) const fn smallest_normal(self) -> f64 {
        match self.component() {
            Self::F8E4M3Fn => 1.0 / 64.0,
            Self::F8E4M3Fnuz => 1.0 / 128.0,
            Self::F16 | Self::F8E5M2 => 1.0 / 16384.0,
            Self::F8E5M2Fnuz => 1.0 / 32768.0,
            Self::F64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE as f64,
        }
    }
}

impl ComputeType {
    /// The data type of the same precision.
    pub const fn data_type(self) -> DataType {
        match self {
            Self::F16 => DataType::F16,
            Self::Bf16 => DataType::Bf16,
            Self::F32 => DataType::F32,
            Self::F64 => DataType::F64,
            Self::ComplexF32 => DataType::ComplexF32,
            Self::ComplexF64 => DataType::ComplexF64,
            Self::U8 => DataType::U8,
            Self::U32 => DataType::U32,
            Self::I8 => DataType::I8,
            Self::I32 => DataType::I32,
        }
    }

    /// The distance from 1 to the next value, or 0 for integers.
    pub const fn epsilon(self) -> f64 {
        self.data_type().epsilon()
    }
}
