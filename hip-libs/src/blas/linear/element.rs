//! The element types, and what hipBLASLt calls them.

use bytemuck::Pod;
use half::{bf16, f16};
use hip_safe::hip_sys::hipDataType;
use hipblaslt_sys::rocm7;
use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};

/// An input of a product: a [`Float16`], a [`Float8`] or `i8`.
pub trait Input: Sealed {}
/// `f16` or `bf16`.
pub trait Float16: Input + Output {}
/// An 8-bit float. gfx942 multiplies [`f8e4m3fnuz`] and [`f8e5m2fnuz`]. Later GPUs of AMD's, and
/// NVIDIA's, multiply OCP's [`f8e4m3fn`] and [`f8e5m2`].
pub trait Float8: Input {}
/// The result and the bias of a product of floats: `f16`, `bf16` or `f32`.
pub trait Output: Sealed {}

pub trait Sealed: Pod {
    const KIND: Kind;
}

macro_rules! elements {
    ($($kind:ident: $type:ident, $raw:path $(, $role:ident)*;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($kind),*
        }

        impl Kind {
            pub fn raw(self) -> hipDataType {
                match self {
                    $(Self::$kind => $raw),*
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($type)),*
                }
            }
        }

        $(
            impl Sealed for $type {
                const KIND: Kind = Kind::$kind;
            }
            $(impl $role for $type {})*
        )*
    };
}

elements! {
    F16: f16, hipDataType::HIP_R_16F, Input, Float16, Output;
    Bf16: bf16, rocm7::HIP_R_16BF, Input, Float16, Output;
    F32: f32, hipDataType::HIP_R_32F, Output;
    E4M3: f8e4m3fn, rocm7::HIP_R_8F_E4M3, Input, Float8;
    E5M2: f8e5m2, rocm7::HIP_R_8F_E5M2, Input, Float8;
    E4M3Fnuz: f8e4m3fnuz, rocm7::HIP_R_8F_E4M3_FNUZ, Input, Float8;
    E5M2Fnuz: f8e5m2fnuz, rocm7::HIP_R_8F_E5M2_FNUZ, Input, Float8;
    I8: i8, rocm7::HIP_R_8I, Input;
    I32: i32, rocm7::HIP_R_32I;
}

impl Kind {
    pub fn is_fnuz(self) -> bool {
        matches!(self, Self::E4M3Fnuz | Self::E5M2Fnuz)
    }

    /// Whether its products take scales, as those of the 8-bit floats do.
    pub fn is_scaled(self) -> bool {
        matches!(
            self,
            Self::E4M3 | Self::E5M2 | Self::E4M3Fnuz | Self::E5M2Fnuz
        )
    }
}
