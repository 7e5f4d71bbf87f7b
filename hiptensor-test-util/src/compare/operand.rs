//! The sides of a comparison, wherever they are.

use std::borrow::Cow;

use hip_safe::{Buffer, DeviceSlice, PinnedBuffer, View, ViewMut};

use crate::{Bool, Element, Error, Result, TensorDescriptor};

#[derive(Clone, Copy)]
pub(crate) enum Memory<'a, T: Element> {
    Host(&'a [T]),
    Device(&'a DeviceSlice<T>),
}

impl<'a, T: Element> Memory<'a, T> {
    pub fn on_host(self) -> Result<Cow<'a, [T]>> {
        self.readable_len()?;
        Ok(match self {
            Self::Host(slice) => slice.into(),
            Self::Device(slice) => slice.to_vec()?.into(),
        })
    }

    pub fn readable_len(&self) -> Result<usize> {
        match self {
            Self::Host(slice) => Ok(slice.len()),
            Self::Device(slice) if slice.stream().is_capturing() => Err(Error::Capturing),
            Self::Device(slice) => Ok(slice.len()),
        }
    }
}

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct Operand<'a, T: Element> {
    pub(crate) values: Memory<'a, T>,
    pub(crate) computed: Option<Computed<'a, T>>,
}

/// What a [`Reference`](crate::Reference) has besides its values.
#[derive(Clone, Copy)]
pub(crate) struct Computed<'a, T: Element> {
    pub bounds: Memory<'a, T>,
    /// The tensor of the result that it judges.
    pub result: &'a TensorDescriptor,
    pub own: &'a TensorDescriptor,
}

impl<'a, T: Element> From<Memory<'a, T>> for Operand<'a, T> {
    fn from(values: Memory<'a, T>) -> Self {
        let computed = None;
        Self { values, computed }
    }
}

/// Elements on the host or the device: a slice, array, vector, buffer or view, or a
/// [`Reference`](crate::Reference). For another type that dereferences to one of these, pass `&*it`.
pub trait AsOperand<T: Element> {
    #[doc(hidden)]
    fn as_comparison_operand(&self) -> Operand<'_, T>;
}

impl<T: Element> AsOperand<T> for [T] {
    fn as_comparison_operand(&self) -> Operand<'_, T> {
        Memory::Host(self).into()
    }
}

impl AsOperand<Bool> for [bool] {
    fn as_comparison_operand(&self) -> Operand<'_, Bool> {
        Memory::Host(Bool::from_slice(self)).into()
    }
}

impl<T: Element> AsOperand<T> for DeviceSlice<T> {
    fn as_comparison_operand(&self) -> Operand<'_, T> {
        Memory::Device(self).into()
    }
}

impl<T: Element, E, const N: usize> AsOperand<T> for [E; N]
where
    [E]: AsOperand<T>,
{
    fn as_comparison_operand(&self) -> Operand<'_, T> {
        self[..].as_comparison_operand()
    }
}

macro_rules! through_deref {
    ($([$($parameters:tt)*] $owner:ty => $target:ty;)*) => {$(
        impl<T: Element, $($parameters)*> AsOperand<T> for $owner
        where
            $target: AsOperand<T>,
        {
            fn as_comparison_operand(&self) -> Operand<'_, T> {
                <$target>::as_comparison_operand(self)
            }
        }
    )*};
}

through_deref! {
    [S: ?Sized] &S => S;
    [S: ?Sized] &mut S => S;
    [S: ?Sized] Box<S> => S;
    [E] Vec<E> => [E];
    [] PinnedBuffer<T> => [T];
    [] Buffer<T> => DeviceSlice<T>;
    [] View<'_, T> => DeviceSlice<T>;
    [] ViewMut<'_, T> => DeviceSlice<T>;
}
