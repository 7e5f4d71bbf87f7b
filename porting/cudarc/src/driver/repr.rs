//! The types that may be on a device.

/// A type whose bytes can go to a device and back, or be a kernel's argument.
///
/// # Safety
/// It has the layout of the kernel's type, and a copy of its bytes is a value of its own.
pub unsafe trait DeviceRepr {}

/// A type that zeroed memory holds.
///
/// # Safety
/// All bytes zero is a valid value.
pub unsafe trait ValidAsZeroBits {}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        // SAFETY: it is plain data that C has too.
        unsafe impl DeviceRepr for $type {}
        // SAFETY: those bytes are its zero.
        unsafe impl ValidAsZeroBits for $type {}
    )*};
}
numbers!(i8, i16, i32, i64, i128, isize);
numbers!(u8, u16, u32, u64, u128, usize);
numbers!(bool, f32, f64, half::f16, half::bf16);
#[cfg(feature = "f8")]
numbers!(float8::F8E4M3, float8::F8E5M2);

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: DeviceRepr, const N: usize> DeviceRepr for [T; N] {}
// SAFETY: as above.
unsafe impl<T: ValidAsZeroBits, const N: usize> ValidAsZeroBits for [T; N] {}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        // SAFETY: each field is valid, and padding may hold anything.
        unsafe impl<$first: ValidAsZeroBits, $($rest: ValidAsZeroBits),*> ValidAsZeroBits for ($first, $($rest),*) {}
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L);
