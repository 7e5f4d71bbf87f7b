//! Launches for layers whose callers state no types, as those of CUDA's driver do not.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::{fmt, ptr};

use smallvec::SmallVec;

use super::{DynamicKernel, Launch};
use crate::memory::Use;
use crate::{DeviceSlice, Result, Stream};

/// An argument of [`launch_untyped`](crate::Kernel::launch_untyped), which has a size but no type.
#[derive(Clone, Copy)]
pub struct UntypedArg<'a>(Kind<'a>);

#[derive(Clone, Copy)]
enum Kind<'a> {
    Value(*const c_void, usize, PhantomData<&'a ()>),
    Memory(*const u8, Use<'a>),
}

impl<'a> UntypedArg<'a> {
    /// The bytes of `value`, which may have padding, or be an address.
    #[inline]
    pub fn value<T: ?Sized>(value: &'a T) -> Self {
        let start = ptr::from_ref(value).cast();
        Self(Kind::Value(start, size_of_val(value), PhantomData))
    }

    /// The address of a `range` of `memory`. The launch is ordered as one that reads the range, or as
    /// one that also `writes` it.
    #[inline]
    pub fn memory(memory: &'a DeviceSlice<u8>, range: Range<usize>, writes: bool) -> Self {
        let start = memory.as_ptr().wrapping_add(range.start);
        Self(Kind::Memory(start, memory.using(range, writes)))
    }

    #[inline]
    fn bytes(&self) -> (*const c_void, usize) {
        match &self.0 {
            Kind::Value(start, size, _) => (*start, *size),
            Kind::Memory(address, _) => (ptr::from_ref(address).cast(), size_of_val(address)),
        }
    }
}

impl fmt::Debug for UntypedArg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an argument of {} bytes", self.bytes().1)
    }
}

impl DynamicKernel {
    /// Adds one run of the kernel to `stream`, and checks only the number and the sizes of `args`.
    /// Those beyond the kernel's last parameter are ignored, as they are by the drivers.
    ///
    /// # Safety
    /// As for [`Kernel::launch`](crate::Kernel::launch). Each argument is valid for its parameter's
    /// type, each range lies within its memory, and the kernel writes only ranges that say so. The
    /// host holds no reference into those.
    #[inline]
    pub unsafe fn launch_untyped(
        &self,
        stream: &Stream,
        launch: Launch,
        args: &[UntypedArg<'_>],
    ) -> Result<()> {
        let args = &args[..args.len().min(self.signature.count())];
        self.signature.check_count(args.len())?;
        let mut pointers = SmallVec::<[*mut c_void; 32]>::new();
        for (index, arg) in args.iter().enumerate() {
            let (start, size) = arg.bytes();
            self.signature.check_size(index, size)?;
            pointers.push(start.cast_mut());
        }
        let uses = args.iter().filter_map(|arg| match arg.0 {
            Kind::Value(..) => None,
            Kind::Memory(_, used) => Some(used),
        });
        // SAFETY: the sizes fit the parameters, and the caller vouches for the rest.
        unsafe { self.submit(stream, launch, &mut pointers, uses) }
    }
}
