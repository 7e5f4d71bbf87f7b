//! Matrix and vector products, through rocBLAS. Start at [`Blas`].

mod kernel_files;
mod level1;
#[cfg(feature = "linear")]
pub mod linear;
mod matrix;
mod norm;
mod products;
mod reductions;
mod scalar;
mod vector;

use std::ffi::c_int;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use hip_safe::{Buffer, Device, Stream, Work};
use num_complex::Complex;
use parking_lot::Mutex;
use rocblas_sys::{
    _rocblas_handle, rocblas_create_handle, rocblas_destroy_handle, rocblas_handle,
    rocblas_set_stream, rocblas_set_workspace, rocblas_status,
};

pub use self::matrix::Matrix;
use self::reductions::Reductions;
pub use self::scalar::{ProductOf, Scalar};
pub use self::vector::{Strided, Vector, VectorMut};
use crate::error::{checked, require_library};
use crate::handle::Handle;
use crate::locking::lock_for;
use crate::{Error, Result};

/// As much as rocBLAS takes by itself. Left to themselves, the libraries may replace their scratch
/// memory while a graph still uses it.
fn workspace_bytes(device: Device) -> usize {
    let target = &device.properties().target;
    let is_large = target.starts_with("gfx94") || target.starts_with("gfx95");
    if is_large { 128 << 20 } else { 32 << 20 }
}

/// rocBLAS on one stream. Making one is slow, so keep it. It has 128 MiB of scratch memory on gfx94x
/// and gfx95x, and 32 MiB elsewhere.
///
/// Its calls queue their work and can be captured, except those that return a number. Each size and
/// stride must fit in 31 bits. Where `beta` is zero the result is not read, so it may hold anything.
#[doc(alias("rocblas_handle", "cublasHandle_t"))]
pub struct Blas {
    stream: Stream,
    handle: Arc<Handle<_rocblas_handle>>,
    /// Its lock is the handle's too.
    workspace: Mutex<Buffer<u8>>,
    /// Where a number waits on its way to the host.
    number: Mutex<Buffer<Complex<f64>>>,
    reductions: Mutex<Reductions>,
}

// Its locks guard scratch memory, which each call fills anew.
impl RefUnwindSafe for Blas {}

impl Blas {
    /// Loads the library, if this is its first use. On AMD it waits for all work on the device.
    ///
    /// # Errors
    /// The library is missing, or has no kernels for this GPU. The stream captures, or for 10 s there
    /// is no moment at which no stream of the process does.
    #[doc(alias = "rocblas_create_handle")]
    pub fn new(stream: &Stream) -> Result<Self> {
        require_library("BLAS", stream.device(), rocblas_sys::provider)?;
        kernel_files::require(&stream.device().properties().target)?;
        if stream.is_capturing() {
            return Err(Error::not_in_capture("making a Blas"));
        }
        // SAFETY: only the library uses it, as scratch memory.
        let mut workspace = unsafe { stream.uninit::<u8>(workspace_bytes(stream.device())) }?;
        // rocBLAS may make a hipBLASLt handle, which exits if any stream captures.
        // SAFETY: the output is a local, and that is how a handle ends.
        let handle = unsafe {
            let create = |raw: &mut _| checked!(rocblas_create_handle(raw));
            Handle::new(stream.device(), create, |raw| {
                _ = rocblas_destroy_handle(raw)
            })
        }
        .map_err(|error| error.during("making a Blas"))?;
        // SAFETY: the handle is live, and is used only while the stream and the workspace are.
        stream.device().with_current(|| unsafe {
            checked!(rocblas_set_stream(handle.raw(), stream.as_raw()))?;
            checked!(rocblas_set_workspace(
                handle.raw(),
                workspace.as_mut_ptr().cast(),
                workspace.len()
            ))
        })??;
        Ok(Self {
            stream: stream.clone(),
            handle,
            workspace: Mutex::new(workspace),
            number: Mutex::new(stream.zeros(1)?),
            reductions: Mutex::new(Reductions::new(stream)?),
        })
    }

    /// The stream that gets the work.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Makes any of rocBLAS's other calls with this handle, as a piece of the stream's work.
    ///
    /// `work` comes from this [`stream`](Self::stream), and declares the memory that `calls` uses.
    /// Whoever writes the unsafe calls must leave the handle's stream, workspace and modes as they are.
    ///
    /// ```
    /// use hip_libs::rocblas_sys::{rocblas_datatype, rocblas_scal_ex};
    ///
    /// let stream = hip_safe::Device::new(0)?.stream()?;
    /// let blas = hip_libs::blas::Blas::new(&stream)?;
    /// let mut x = stream.upload(&[1f32, 2.0])?;
    /// let (start, kind) = (x.as_mut_ptr().cast(), rocblas_datatype::rocblas_datatype_f32_r);
    /// let alpha = std::ptr::from_ref(&3f32).cast();
    /// // SAFETY: the call writes only the declared memory.
    /// blas.enqueue(stream.work("scal").write(&mut x), |handle| unsafe {
    ///     rocblas_scal_ex(handle, 2, alpha, kind, start, kind, 1, kind)
    /// })?.result()?;
    /// assert_eq!(x.to_vec()?, [3.0, 6.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn enqueue<R>(&self, work: Work<'_>, calls: impl FnOnce(rocblas_handle) -> R) -> Result<R> {
        let mut workspace = lock_for(&self.workspace, &self.stream)?;
        let work = work.keep(&self.handle).write(&mut workspace);
        work.enqueue(|raw| {
            if raw != self.stream.as_raw() {
                return Err(Error::invalid_input(
                    "the work is of another stream than this Blas",
                ));
            }
            Ok(calls(self.handle.raw()))
        })
    }
}

impl fmt::Debug for Blas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blas")
            .field("stream", &self.stream)
            .finish_non_exhaustive()
    }
}

/// A product that had too little scratch memory took a slower way, and is right.
#[inline]
fn product_outcome(call: &str, status: rocblas_status) -> Result<()> {
    if status == rocblas_status::rocblas_status_perf_degraded {
        return Ok(());
    }
    status
        .result()
        .map_err(|status| Error::library(call, status))
}

#[inline]
fn in_range(operand: &str, what: &str, number: usize) -> Result<c_int> {
    number.try_into().map_err(|_| {
        Error::invalid_input(format_args!(
            "the {what} of {operand} is {number}, and BLAS takes at most {}",
            c_int::MAX
        ))
    })
}
