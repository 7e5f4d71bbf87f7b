//! The Rust types that tensors hold.

use std::fmt::Debug;

use bytemuck::Pod;
use half::{bf16, f16};
use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
use num_complex::Complex;

use crate::number::Scalar;
use crate::print::Text;
use crate::{Bool, DataType};

/// A type that can be filled and compared: [`f16`](struct@f16), [`bf16`], `f32`, `f64`,
/// [`Complex`] of those, the four 8-bit floats such as [`f8e4m3fn`], the integers of 8 to 64 bits,
/// and [`Bool`]. It cannot be implemented elsewhere.
pub trait Element: Pod + Debug + PartialEq + Send + Sync + Text + Sealed {
    /// The type of the real and of the imaginary part. A real type is its own component.
    type Component: Element<Component = Self::Component> + Scalar;

    /// This type as a value.
    const DATA_TYPE: DataType;
}

/// A result type that can be judged against a reference of type `R`: any type against itself, real
/// floats against each other, and complex numbers against each other.
pub trait Comparable<R: Element>: Element {}

/// A real or complex float, which a reference can be computed from.
pub trait Floating: Element {
    /// The type of the reference: `f64` or `Complex<f64>`.
    type Wide: Floating<Wide = Self::Wide, Component = f64>;
}

/// What a [`Contraction`](crate::Contraction) takes: any [`Floating`] type, `i8` or `u8`, and `i32` as
/// the addend of those two.
pub trait Contractible: Element {
    /// The type of the reference: [`Floating::Wide`], or `i32` for integers.
    type Sum: Element;
}

impl<T: Floating> Contractible for T {
    type Sum = T::Wide;
}

macro_rules! contractible_integers {
    ($($integer:ty),*) => {$(
        impl Contractible for $integer {
            type Sum = i32;
        }
    )*};
}

contractible_integers!(i8, u8, i32);

pub trait Sealed {}

impl<T: Element> Comparable<T> for T {}

macro_rules! elements {
    ($($element:ty, $component:ty, $data_type:ident;)*) => {$(
        impl Sealed for $element {}

        impl Element for $element {
            type Component = $component;
            const DATA_TYPE: DataType = DataType::$data_type;
        }
    )*};
}

elements! {
    f8e4m3fn, f8e4m3fn, F8E4M3Fn;
    f8e5m2, f8e5m2, F8E5M2;
    f8e4m3fnuz, f8e4m3fnuz, F8E4M3Fnuz;
    f8e5m2fnuz, f8e5m2fnuz, F8E5M2Fnuz;
    f16, f16, F16;
    bf16, bf16, Bf16;
    f32, f32, F32;
    f64, f64, F64;
    Complex<f16>, f16, ComplexF16;
    Complex<bf16>, bf16, ComplexBf16;
    Complex<f32>, f32, ComplexF32;
    Complex<f64>, f64, ComplexF64;
    i8, i8, I8;
    u8, u8, U8;
    i16, i16, I16;
    u16, u16, U16;
    i32, i32, I32;
    u32, u32, U32;
    i64, i64, I64;
    u64, u64, U64;
    Bool, Bool, Bool;
}

macro_rules! floating {
    ($wide:ty: $($element:ty),*) => {$(
        impl Floating for $element {
            type Wide = $wide;
        }
    )*};
}

floating!(f64: f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f16, bf16, f32, f64);
floating!(Complex<f64>: Complex<f16>, Complex<bf16>, Complex<f32>, Complex<f64>);

macro_rules! across_precisions {
    () => {};
    ($first:ty $(, $other:ty)*) => {
        $(
            impl Comparable<$other> for $first {}
            impl Comparable<$first> for $other {}
        )*
        across_precisions!($($other),*);
    };
}

across_precisions! { f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f16, bf16, f32, f64 }
across_precisions! { Complex<f16>, Complex<bf16>, Complex<f32>, Complex<f64> }

/// The real and imaginary parts of the elements, in memory order.
#[inline]
pub(crate) fn components<T: Element>(elements: &[T]) -> &[T::Component] {
    bytemuck::cast_slice(elements)
}

/// An element's bytes as the kernels exchange them, padded with zeros.
pub(crate) type Bits = [u64; 2];

pub(crate) fn to_bits<T: Pod>(value: T) -> Bits {
    let mut bits = Bits::default();
    bytemuck::bytes_of_mut(&mut bits)[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    bits
}

pub(crate) fn from_bits<T: Pod>(bits: Bits) -> T {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&bits)[..size_of::<T>()])
}
