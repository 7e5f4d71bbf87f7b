//! A kernel's parameter list as a Rust type, and its check against the compiler's metadata.

use std::marker::PhantomData;

use amdgpu_abi::ArgKind;
use bytemuck::NoUninit;
use hip_sys::hipFunction_t;

use super::checks;
use crate::{Error, Pod, Result};

/// A `const T*` parameter. Takes `&buffer`, a reference to a view, or a raw pointer.
#[derive(Debug)]
pub struct In<T>(PhantomData<fn() -> T>);

/// A `T*` parameter, which the kernel may read and write. Takes `&mut buffer`, a mutable reference
/// to a view, or a raw pointer.
#[derive(Debug)]
pub struct Out<T>(PhantomData<fn() -> T>);

/// What the check knows about a parameter. Other crates cannot name it, which seals the traits.
#[derive(Clone, Copy)]
pub struct Shape {
    size: usize,
    is_pointer: bool,
    type_name: fn() -> &'static str,
}

impl Shape {
    const fn of<T>(size: usize, is_pointer: bool) -> Self {
        Self {
            size,
            is_pointer,
            type_name: std::any::type_name::<T>,
        }
    }

    #[inline]
    pub(super) fn fits(&self, declared: &amdgpu_abi::Arg) -> bool {
        let other_kind = if self.is_pointer {
            ArgKind::Value
        } else {
            ArgKind::Pointer
        };
        declared.size() as usize == self.size && declared.kind() != other_kind
    }

    #[cold]
    pub(super) fn misfit(&self, kernel: &str, index: usize, declared: &amdgpu_abi::Arg) -> Error {
        let takes = match declared.size() as usize {
            size if size == self.size && self.is_pointer => "a value".to_owned(),
            size if size == self.size => "a pointer".to_owned(),
            1 => "1 byte".to_owned(),
            size => format!("{size} bytes"),
        };
        let (position, got) = (index + 1, self.describe());
        Error::invalid_input(format!(
            "argument {position} of {kernel} takes {takes}, got {got}"
        ))
    }

    /// The error for a type of the right size that the back end knows to be wrong.
    pub(super) fn mistyped(&self, kernel: &str, raw: hipFunction_t, index: usize) -> Option<Error> {
        let takes = checks::always_on()?.other_type(raw, index, (self.type_name)())?;
        let pointer = if self.is_pointer { "a pointer to " } else { "" };
        let (position, got) = (index + 1, self.describe());
        Some(Error::invalid_input(format!(
            "argument {position} of {kernel} takes {pointer}{takes}, got {got}"
        )))
    }

    fn describe(&self) -> String {
        let name = (self.type_name)();
        let article = if matches!(self.size, 8 | 11 | 18 | 80..=89) {
            "an"
        } else {
            "a"
        };
        let pointer = if self.is_pointer { "pointer to " } else { "" };
        format!("{article} {}-byte {pointer}{name}", self.size)
    }
}

/// One kernel parameter: [`In`], [`Out`], or a value without padding: any [`Pod`] type, `bool`,
/// or another [`NoUninit`] type. Sealed.
#[diagnostic::on_unimplemented(
    note = "a kernel parameter is In<T> for `const T*`, Out<T> for `T*`, or a value: bool or a bytemuck::Pod type"
)]
pub trait Param {
    #[doc(hidden)]
    const SHAPE: Shape;
}

impl<T: NoUninit> Param for T {
    const SHAPE: Shape = Shape::of::<T>(size_of::<T>(), false);
}

impl<T: Pod> Param for In<T> {
    const SHAPE: Shape = Shape::of::<T>(size_of::<*const T>(), true);
}

impl<T: Pod> Param for Out<T> {
    const SHAPE: Shape = In::<T>::SHAPE;
}

/// A kernel's parameter list: a tuple of up to 24 [`Param`] types. Sealed.
#[diagnostic::on_unimplemented(note = "a parameter list is a tuple, even of one: `(Out<f32>,)`")]
pub trait Params {
    #[doc(hidden)]
    const SHAPES: &'static [Shape];
}

pub(super) fn check(kernel: &str, declared: &[amdgpu_abi::Arg], given: &[Shape]) -> Result<()> {
    if declared.len() != given.len() {
        return Err(wrong_count(kernel, declared.len(), given.len()));
    }
    match (declared.iter().zip(given)).position(|(declared, given)| !given.fits(declared)) {
        Some(index) => Err(given[index].misfit(kernel, index, &declared[index])),
        None => Ok(()),
    }
}

#[cold]
pub(super) fn wrong_count(kernel: &str, takes: usize, got: usize) -> Error {
    let noun = if takes == 1 { "argument" } else { "arguments" };
    Error::invalid_input(format!("{kernel} takes {takes} {noun}, got {got}"))
}
