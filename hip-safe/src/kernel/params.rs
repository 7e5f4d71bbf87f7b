//! A kernel's parameter list as a Rust type, and its check against the compiler's metadata.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use amdgpu_abi::{ArgKind, ElementType};
use bytemuck::NoUninit;

use super::element;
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

    /// What a parameter takes, if that is not this.
    fn misfit(&self, declared: &amdgpu_abi::Arg) -> Option<String> {
        match (declared.size() as usize, declared.kind()) {
            (1, _) if self.size != 1 => return Some("1 byte".to_owned()),
            (size, _) if size != self.size => return Some(format!("{size} bytes")),
            (_, ArgKind::Value) if self.is_pointer => return Some("a value".to_owned()),
            (_, ArgKind::Pointer) if !self.is_pointer => return Some("a pointer".to_owned()),
            _ => {}
        }
        let (takes, got) = (declared.element()?, element::of_rust((self.type_name)())?);
        let are_bytes = self.is_pointer && [takes, got].contains(&ElementType::Int8);
        let pointer = if self.is_pointer { "a pointer to " } else { "" };
        (takes != got && !are_bytes).then(|| format!("{pointer}{takes}"))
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

/// A kernel's parameters, as its compiler recorded them.
pub(super) struct Signature {
    /// As the caller spelled it.
    pub(super) name: String,
    pub(super) declared: amdgpu_abi::Kernel,
    /// For each parameter, the address of the last shape that fitted. It makes the next check one comparison.
    accepted: Box<[AtomicUsize]>,
}

impl Signature {
    pub(super) fn new(name: &str, declared: &amdgpu_abi::Kernel) -> Self {
        Self {
            name: name.to_owned(),
            declared: declared.clone(),
            accepted: declared
                .args()
                .iter()
                .map(|_| AtomicUsize::new(0))
                .collect(),
        }
    }

    #[inline]
    pub(super) fn check_count(&self, got: usize) -> Result<()> {
        if got == self.accepted.len() {
            Ok(())
        } else {
            Err(self.wrong_count(got))
        }
    }

    #[inline]
    pub(super) fn count(&self) -> usize {
        self.accepted.len()
    }

    #[cold]
    fn wrong_count(&self, got: usize) -> Error {
        let takes = self.accepted.len();
        let noun = if takes == 1 { "argument" } else { "arguments" };
        Error::invalid_input(format!("{} takes {takes} {noun}, got {got}", self.name))
    }

    /// `index` is that of a parameter.
    #[inline]
    pub(super) fn check_size(&self, index: usize, got: usize) -> Result<()> {
        match self.declared.args()[index].size() as usize {
            takes if takes == got => Ok(()),
            takes => Err(self.wrong_argument(index, &format!("{takes} bytes"), &got.to_string())),
        }
    }

    #[inline]
    pub(super) fn accepts(&self, index: usize, shape: &'static Shape) -> bool {
        (self.accepted.get(index)).is_some_and(|accepted| {
            accepted.load(Ordering::Relaxed) == ptr::from_ref(shape).addr()
                || self.check(index, shape).is_ok()
        })
    }

    /// `index` is that of a parameter.
    #[cold]
    pub(super) fn check(&self, index: usize, shape: &'static Shape) -> Result<()> {
        let Some(takes) = shape.misfit(&self.declared.args()[index]) else {
            self.accepted[index].store(ptr::from_ref(shape).addr(), Ordering::Relaxed);
            return Ok(());
        };
        Err(self.wrong_argument(index, &takes, &shape.describe()))
    }

    #[cold]
    fn wrong_argument(&self, index: usize, takes: &str, got: &str) -> Error {
        let parameter = self
            .declared
            .arg_name(index)
            .map(|name| format!(" for `{name}`"));
        Error::invalid_input(format!(
            "argument {} of {} takes {takes}, got {got}{}",
            index + 1,
            self.name,
            parameter.unwrap_or_default(),
        ))
    }
}
