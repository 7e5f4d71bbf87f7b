//! Reading and writing through a C caller's pointers.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use hip_sys::hipError_t;
use hiprtc_sys::hiprtcResult;

/// The status of either library for a bad argument.
pub trait Refusal {
    const INVALID: Self;
}

impl Refusal for hipError_t {
    const INVALID: Self = Self::hipErrorInvalidValue;
}

impl Refusal for hiprtcResult {
    const INVALID: Self = Self::HIPRTC_ERROR_INVALID_INPUT;
}

#[inline]
pub fn require<E: Refusal>(is_valid: bool) -> Result<(), E> {
    require_or(is_valid, E::INVALID)
}

#[inline]
pub fn require_or<E>(is_valid: bool, status: E) -> Result<(), E> {
    if is_valid { Ok(()) } else { Err(status) }
}

/// Reads the value of an attribute from a caller's buffer of `bytes`, or fails with `status`.
///
/// # Safety
/// `buffer` is null or has that many bytes, and any bits are a `T`.
#[inline]
pub unsafe fn attribute_or<T, E>(buffer: *const c_void, bytes: usize, status: E) -> Result<T, E> {
    require_or(!buffer.is_null() && bytes >= size_of::<T>(), status)?;
    // SAFETY: as the caller promises.
    Ok(unsafe { buffer.cast::<T>().read_unaligned() })
}

/// Stores a result, which is made only if there is a place for it.
///
/// # Safety
/// `place` is null or writable.
#[inline]
pub unsafe fn store<T, E: Refusal>(
    place: *mut T,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<(), E> {
    // SAFETY: as the caller promises.
    unsafe { store_or(place, E::INVALID, make) }
}

/// As [`store`], with the status for a null place.
///
/// # Safety
/// `place` is null or writable.
#[inline]
pub unsafe fn store_or<T, E>(
    place: *mut T,
    status: E,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<(), E> {
    require_or(!place.is_null(), status)?;
    let value = make()?;
    // SAFETY: as the caller promises.
    unsafe { place.write(value) };
    Ok(())
}

/// Stores a result that the caller may leave out.
///
/// # Safety
/// `place` is null or writable.
pub unsafe fn offer<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: as the caller promises.
        unsafe { place.write(value) };
    }
}

/// # Safety
/// `text` is null or a C string that lives for `'a`.
pub unsafe fn c_text<'a, E: Refusal>(text: *const c_char) -> Result<&'a CStr, E> {
    require(!text.is_null())?;
    // SAFETY: as the caller promises.
    Ok(unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// `start` is null or points to `count` values that stay unchanged for `'a`.
pub unsafe fn c_array<'a, T, E: Refusal>(
    start: *const T,
    count: impl TryInto<usize>,
) -> Result<&'a [T], E> {
    match count.try_into() {
        Ok(0) => Ok(&[]),
        // SAFETY: as the caller promises.
        Ok(count) if !start.is_null() => Ok(unsafe { slice::from_raw_parts(start, count) }),
        _ => Err(E::INVALID),
    }
}
