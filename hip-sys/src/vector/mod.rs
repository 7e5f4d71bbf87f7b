//! HIP's vector types, laid out as kernels see them. C sees most of them under-aligned, so they
//! cannot come from bindgen.

#![allow(non_camel_case_types, non_snake_case)]

#[macro_use]
mod macros;
mod complex;
mod lane;
mod types;

pub use complex::*;
pub use types::*;

use self::lane::Lane;

/// One of HIP's vector types, such as [`float4`].
///
/// Operators work lane by lane, between two vectors or with a scalar on either side. `==` compares
/// all lanes, with another vector or with a scalar on the right. Integer lanes wrap, and shift
/// counts are taken modulo the lane's width, in debug and release alike. As with Rust's own
/// integers and arrays, dividing by zero and indexing past the last lane panic.
///
/// ```
/// use hip_sys::{float2, int4, make_float2, make_int4};
///
/// let v = 2.0 * make_float2(1.5, -2.0) + float2::splat(0.75);
/// assert_eq!(v.to_array(), [3.75, -3.25]);
/// assert_eq!(v.cast::<int4>(), make_int4(3, -3, 0, 0));
/// ```
pub trait Vector: Copy + sealed::Sealed {
    /// The type of each lane.
    type Lane: Lane;
    /// The number of lanes.
    const LANES: usize;

    /// The vector whose lane `i` is `lane(i)`.
    fn from_fn(lane: impl FnMut(usize) -> Self::Lane) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

#[inline]
fn cast<T: Lane, V: Vector>(lanes: &[T]) -> V {
    V::from_fn(|index| {
        lanes
            .get(index)
            .map_or_else(Default::default, |lane| Lane::narrow(lane.widen()))
    })
}
