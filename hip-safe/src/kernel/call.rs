//! Launches whose arguments are put together at run time.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::NoUninit;
use smallvec::SmallVec;

use super::params::Shape;
use super::{In, Kernel, Launch, Out, Param};
use crate::current::Handle;
use crate::memory::{Allocation, Use};
use crate::stream::Region;
use crate::{DeviceSlice, Graph, KernelNode, Module, Pod, Result, Stream, View, ViewMut};

/// How many arguments, and how many bytes of them, a call holds without allocating.
const INLINE_ARGS: usize = 32;
const INLINE_BYTES: usize = 4096;

/// Stands for a parameter list that is checked at each launch.
#[derive(Debug)]
pub enum Dynamic {}

/// A kernel that takes its arguments through [`call`](Kernel::call). See [`Module::dynamic_kernel`].
pub type DynamicKernel = Kernel<Dynamic>;

impl Module {
    /// The kernel `name`, for arguments whose types or number are known only at run time.
    ///
    /// ```
    /// # use hip_safe::{Device, Launch, rtc::Compiler};
    /// # use half::f16;
    /// # let device = Device::new(0)?;
    /// # let stream = device.stream()?;
    /// let source = r#"extern "C" __global__ void scale(const __half* x, float* y, float by, bool negate) {
    ///     y[threadIdx.x] = __half2float(x[threadIdx.x]) * (negate ? -by : by);
    /// }"#;
    /// let module = device.load(&Compiler::new(source).compile_for(device)?)?;
    /// let kernel = module.dynamic_kernel("scale")?;
    ///
    /// let bytes = stream.upload(&[0x00u8, 0x3c, 0x00, 0x40])?;
    /// let (halves, mut y) = (bytes.cast::<f16>()?, stream.zeros::<f32>(2)?);
    /// let launch = Launch::new(1, 2);
    /// // SAFETY: two threads touch two elements of each buffer.
    /// unsafe { kernel.call().arg(&halves).arg(&mut y).arg(2f32).arg(true).launch(&stream, launch) }?;
    /// assert_eq!(y.to_vec()?, [-2.0, -4.0]);
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "hipModuleGetFunction")]
    pub fn dynamic_kernel(&self, name: &str) -> Result<DynamicKernel> {
        self.look_up(name)
    }
}

impl DynamicKernel {
    /// An empty list of arguments for this kernel.
    #[inline]
    pub fn call(&self) -> Call<'_> {
        Call {
            kernel: self,
            misfit: None,
            arguments: SmallVec::new(),
            rest: None,
            borrows: PhantomData,
        }
    }
}

/// The arguments of one launch. It allocates nothing for up to 32 arguments and 4 KiB.
///
/// The launch checks them as [`Module::kernel`] does: their number, their sizes and their types.
#[must_use = "nothing runs until `launch`"]
pub struct Call<'a> {
    kernel: &'a DynamicKernel,
    /// The first argument that does not fit its parameter.
    misfit: Option<(usize, &'static Shape)>,
    arguments: SmallVec<[Argument; INLINE_ARGS]>,
    /// Most calls have none of it, and then pay nothing to look at it or to drop it.
    rest: Option<Rest>,
    borrows: PhantomData<&'a ()>,
}

#[derive(Clone, Copy)]
struct Argument {
    /// A value of up to 8 bytes, or where a larger one starts among [`Rest::words`].
    word: u64,
    place: Place,
}

#[derive(Clone, Copy)]
enum Place {
    Word,
    Words,
    /// It is valid for the call's lifetime, but a reference would keep the buffer borrowed until the
    /// call is dropped.
    Buffer(Handle<Arc<Allocation>>, Region),
    /// One of [`Rest::views`].
    View(usize, Region),
}

#[derive(Default)]
struct Rest {
    words: SmallVec<[u64; INLINE_BYTES / 8 + INLINE_ARGS]>,
    views: SmallVec<[Arc<Allocation>; INLINE_ARGS]>,
}

#[inline]
fn word_of(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_ne_bytes(word)
}

impl<'a> Call<'a> {
    /// Adds the next argument: `&buffer` or a [`View`] for `const T*`, `&mut buffer` or a [`ViewMut`]
    /// for `T*`, a raw pointer for either, or a value such as `2f32` or `true`.
    ///
    /// Give a number its suffix, since Rust would make it an `i32` or an `f64`.
    #[inline]
    pub fn arg<Kind>(&mut self, arg: impl CallArg<'a, Kind>) -> &mut Self {
        arg.add_to(self);
        self
    }

    #[inline]
    fn add(&mut self, shape: &'static Shape, word: u64, place: Place) {
        let index = self.arguments.len();
        if !self.kernel.signature.accepts(index, shape) {
            self.misfit = self.misfit.or(Some((index, shape)));
        }
        self.arguments.push(Argument { word, place });
    }

    #[inline]
    fn add_value(&mut self, shape: &'static Shape, bytes: &[u8]) {
        if bytes.len() <= 8 {
            return self.add(shape, word_of(bytes), Place::Word);
        }
        let words = &mut self.rest.get_or_insert_default().words;
        let start = words.len();
        words.resize(start + bytes.len().div_ceil(8), 0);
        bytemuck::cast_slice_mut(&mut words[start..])[..bytes.len()].copy_from_slice(bytes);
        self.add(shape, start as u64, Place::Words);
    }

    #[inline]
    fn add_pointer<T: Pod>(&mut self, pointer: *const T, place: Place) {
        self.add(
            const { &In::<T>::SHAPE },
            pointer.expose_provenance() as u64,
            place,
        );
    }

    #[inline]
    fn add_buffer<T: Pod>(&mut self, start: *const T, used: Use<'a>) {
        let allocation = Handle::new(ptr::from_ref(used.allocation).cast_mut());
        self.add_pointer(start, Place::Buffer(allocation, used.region));
    }

    #[inline]
    fn add_view<T: Pod>(&mut self, start: *const T, used: Use<'_>) {
        let views = &mut self.rest.get_or_insert_default().views;
        let place = Place::View(views.len(), used.region);
        views.push(used.allocation.clone());
        self.add_pointer(start, place);
    }

    /// Checks the arguments, and lends `launch` a pointer to each. The runtime only reads through them.
    #[inline]
    fn with_pointers(&self, launch: impl FnOnce(&mut [*mut c_void]) -> Result<()>) -> Result<()> {
        let (signature, arguments) = (&self.kernel.signature, &self.arguments[..]);
        signature.check_count(arguments.len())?;
        if let Some((index, shape)) = self.misfit {
            return signature.check(index, shape);
        }
        let (mut few, mut many) = ([ptr::null_mut(); INLINE_ARGS], Vec::new());
        let pointers = few.get_mut(..arguments.len()).unwrap_or_else(|| {
            many.resize(arguments.len(), ptr::null_mut());
            &mut many
        });
        for (pointer, Argument { word, place }) in pointers.iter_mut().zip(arguments) {
            let value = match (place, &self.rest) {
                (Place::Words, Some(rest)) => rest.words.as_ptr().wrapping_add(*word as usize),
                _ => ptr::from_ref(word),
            };
            *pointer = value.cast_mut().cast();
        }
        launch(pointers)
    }

    #[inline]
    fn uses(&self) -> impl Iterator<Item = Use<'_>> + Clone {
        self.arguments.iter().filter_map(|argument| {
            let (allocation, region) = match argument.place {
                Place::Word | Place::Words => return None,
                // SAFETY: it was borrowed for `'a`, and this call is in use, so that has not ended.
                Place::Buffer(allocation, region) => (unsafe { &*allocation.get() }, region),
                Place::View(index, region) => (&self.rest.as_ref()?.views[index], region),
            };
            Some(Use { allocation, region })
        })
    }

    /// Checks the arguments, and adds one run of the kernel to `stream`.
    ///
    /// # Safety
    /// As for [`Kernel::launch`]: the kernel writes only what was given mutably or as a raw pointer.
    #[doc(alias("hipModuleLaunchKernel", "hipLaunchKernel"))]
    #[inline]
    pub unsafe fn launch(&self, stream: &Stream, launch: Launch) -> Result<()> {
        // SAFETY: the arguments fit the parameters, and the caller vouches for the kernel.
        self.with_pointers(|pointers| unsafe {
            self.kernel.submit(stream, launch, pointers, self.uses())
        })
    }

    /// Checks the arguments, and gives them to a recorded launch of the kernel.
    ///
    /// # Safety
    /// As for [`Kernel::update`].
    #[doc(alias = "hipGraphExecKernelNodeSetParams")]
    pub unsafe fn update(&self, graph: &mut Graph, node: KernelNode, launch: Launch) -> Result<()> {
        // SAFETY: the arguments fit the parameters, and the caller vouches for the kernel.
        self.with_pointers(|pointers| unsafe {
            self.kernel
                .resubmit(graph, node, launch, pointers, self.uses())
        })
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("kernel", &self.kernel.signature.name)
            .field("arguments", &self.arguments.len())
            .finish()
    }
}

/// What [`Call::arg`] takes. `Kind` is inferred, and only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass `&buffer`, `&mut buffer`, a view, a raw pointer, bool or a bytemuck::Pod value"
)]
pub trait CallArg<'a, Kind>: sealed::Sealed<Kind> {
    #[doc(hidden)]
    fn add_to(self, call: &mut Call<'a>);
}

mod sealed {
    pub trait Sealed<Kind> {}
    pub enum Value {}
}

macro_rules! call_args {
    ($([$($bounds:tt)*] $arg:ty as $kind:ty: |$value:pat_param, $call:ident| $add:block)*) => {$(
        impl<'a, $($bounds)*> sealed::Sealed<$kind> for $arg {}

        impl<'a, $($bounds)*> CallArg<'a, $kind> for $arg {
            #[inline]
            fn add_to(self, $call: &mut Call<'a>) {
                let $value = self;
                $add
            }
        }
    )*};
}

call_args! {
    [T: NoUninit] T as sealed::Value: |value, call| {
        call.add_value(const { &T::SHAPE }, bytemuck::bytes_of(&value));
    }
    [T: Pod] *const T as In<T>: |pointer, call| { call.add_pointer(pointer, Place::Word); }
    [T: Pod] *mut T as Out<T>: |pointer, call| { call.add_pointer(pointer.cast_const(), Place::Word); }
    ['b: 'a, T: Pod, S: AsRef<DeviceSlice<T>> + ?Sized] &'b S as In<T>: |memory, call| {
        let slice = S::as_ref(memory);
        call.add_buffer(slice.as_ptr(), slice.reading());
    }
    ['b: 'a, T: Pod, S: AsMut<DeviceSlice<T>> + ?Sized] &'b mut S as Out<T>: |memory, call| {
        let slice = S::as_mut(memory);
        call.add_buffer(slice.as_ptr(), slice.writing());
    }
    ['b: 'a, T: Pod] View<'b, T> as In<T>: |view, call| {
        call.add_view(view.as_ptr(), view.reading());
    }
    ['b: 'a, T: Pod] ViewMut<'b, T> as Out<T>: |mut view, call| {
        call.add_view(view.as_ptr(), view.writing());
    }
}
