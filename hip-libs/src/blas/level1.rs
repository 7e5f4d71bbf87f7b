//! The operations on vectors alone.

use std::ffi::c_void;
use std::ptr;

use half::f16;
use hip_safe::{DeviceSlice, Work};
use rocblas_sys::{
    rocblas_axpy_ex, rocblas_dot_ex, rocblas_dotc_ex, rocblas_handle, rocblas_nrm2_ex,
    rocblas_pointer_mode, rocblas_scal_ex, rocblas_set_pointer_mode,
};

use super::norm::{Real, is_narrow};
use super::reductions::Operand;
use super::scalar::Sealed;
use super::vector::{Checked, Steps};
use super::{Blas, Scalar, Vector, VectorMut};
use crate::error::{check_place, checked};
use crate::locking::lock_for;
use crate::{Error, Result};

type Parts<'a, T> = (&'a DeviceSlice<T>, Option<Steps>);

impl Blas {
    /// `y = alpha * x + y`. For `bf16`, rocBLAS may round `alpha` and the product to that type.
    #[doc(alias("saxpy", "rocblas_axpy_ex"))]
    pub fn axpy<T: Scalar>(
        &self,
        alpha: T::Compute,
        x: impl Vector<T>,
        mut y: impl VectorMut<T>,
    ) -> Result<()> {
        let (from, (to, steps)) = (x.parts(), y.parts_mut());
        let (x, y) = self.pair("axpy", from, (to, steps))?;
        let (alpha, compute) = (ptr::from_ref(&alpha).cast(), T::Compute::TYPE);
        let work = self.stream.work("axpy").read(from.0).write(to);
        // SAFETY: the vectors are of this type, and lie in the declared memory.
        self.enqueue(work, |handle| unsafe {
            checked!(rocblas_axpy_ex(
                handle,
                x.len,
                alpha,
                compute,
                x.start,
                T::TYPE,
                x.stride,
                y.start,
                T::TYPE,
                y.stride,
                compute
            ))
        })?
    }

    /// `x = alpha * x`.
    #[doc(alias("sscal", "rocblas_scal_ex"))]
    pub fn scal<T: Scalar>(&self, alpha: T::Compute, mut x: impl VectorMut<T>) -> Result<()> {
        let (memory, steps) = x.parts_mut();
        let x = self.vector("scal", "x", (memory, steps))?;
        let (alpha, compute) = (ptr::from_ref(&alpha).cast(), T::Compute::TYPE);
        // SAFETY: the vector is of this type, and lies in the declared memory.
        self.enqueue(self.stream.work("scal").write(memory), |handle| unsafe {
            checked!(rocblas_scal_ex(
                handle,
                x.len,
                alpha,
                compute,
                x.start,
                T::TYPE,
                x.stride,
                compute
            ))
        })?
    }

    /// The sum of `x[i] * y[i]`, which is an `f32` for the 16-bit types. It waits for the stream;
    /// [`dot_into`](Self::dot_into) does not.
    #[doc(alias("sdot", "dotu", "rocblas_dot_ex"))]
    pub fn dot<T: Scalar>(&self, x: impl Vector<T>, y: impl Vector<T>) -> Result<T::Compute> {
        self.on_host(["dot", "dot_into"], |result| self.dot_into(x, y, result))
    }

    /// As [`dot`](Self::dot), with each `x[i]` conjugated.
    #[doc(alias = "rocblas_dotc_ex")]
    pub fn dotc<T: Scalar>(&self, x: impl Vector<T>, y: impl Vector<T>) -> Result<T::Compute> {
        self.on_host(["dotc", "dotc_into"], |result| self.dotc_into(x, y, result))
    }

    /// The Euclidean norm. It waits for the stream; [`nrm2_into`](Self::nrm2_into) does not.
    ///
    /// Squares that overflow or underflow do no harm. A result that could have suffered from them, as
    /// zero could, takes a second pass, whose kernel is compiled at its first use.
    #[doc(alias("norm", "snrm2", "rocblas_nrm2_ex"))]
    pub fn nrm2<T: Scalar>(&self, x: impl Vector<T>) -> Result<T::Real> {
        let x = x.parts();
        self.with_number::<T::Real>(["nrm2", "nrm2_into"], |result| {
            self.queue_norm(x, result)?;
            let norm = download(result)?;
            // The square of any f16 is a normal f32.
            if norm.is_trusted() || T::TYPE == f16::TYPE {
                return Ok(norm);
            }
            self.correct_norm(x, result)?;
            download(result)
        })
    }

    /// Queues a [`dot`](Self::dot) that leaves its result on the device, in a slice of one element.
    pub fn dot_into<T: Scalar>(
        &self,
        x: impl Vector<T>,
        y: impl Vector<T>,
        result: &mut DeviceSlice<T::Compute>,
    ) -> Result<()> {
        self.inner_product("dot", false, x.parts(), y.parts(), result)
    }

    /// Queues a [`dotc`](Self::dotc) that leaves its result on the device, in a slice of one element.
    pub fn dotc_into<T: Scalar>(
        &self,
        x: impl Vector<T>,
        y: impl Vector<T>,
        result: &mut DeviceSlice<T::Compute>,
    ) -> Result<()> {
        self.inner_product("dotc", T::IS_COMPLEX, x.parts(), y.parts(), result)
    }

    /// Queues an [`nrm2`](Self::nrm2) that leaves its result on the device, in a slice of one element.
    ///
    /// It always queues the second pass, which ends at once if it is not needed.
    pub fn nrm2_into<T: Scalar>(
        &self,
        x: impl Vector<T>,
        result: &mut DeviceSlice<T::Real>,
    ) -> Result<()> {
        let x = x.parts();
        self.queue_norm(x, result)?;
        self.correct_norm(x, result)
    }

    fn correct_norm<T: Scalar>(
        &self,
        parts: Parts<'_, T>,
        result: &mut DeviceSlice<T::Real>,
    ) -> Result<()> {
        let x = self.vector("nrm2", "x", parts)?;
        let mut reductions = lock_for(&self.reductions, &self.stream)?;
        // SAFETY: the first pass has checked the result.
        unsafe { reductions.correct_norm((parts.0, x), result) }
            .map_err(|error| error.during("nrm2"))
    }

    fn queue_norm<T: Scalar>(
        &self,
        parts: Parts<'_, T>,
        result: &mut DeviceSlice<T::Real>,
    ) -> Result<()> {
        let x = self.vector("nrm2", "x", parts)?;
        // rocBLAS's own squares an f16 in f16, which overflows from 256 on.
        if is_narrow::<T>() {
            return self.narrow_dot("nrm2", [(parts.0, x); 2], true, result);
        }
        let (work, compute) = (self.stream.work("nrm2").read(parts.0), T::Real::TYPE);
        // SAFETY: the vector and the result are of these types, and lie in the declared memory.
        self.reduce("nrm2", x, work, result, |handle, result| unsafe {
            checked!(rocblas_nrm2_ex(
                handle,
                x.len,
                x.start,
                T::TYPE,
                x.stride,
                result,
                T::Real::TYPE,
                compute
            ))
        })
    }

    fn inner_product<T: Scalar>(
        &self,
        call: &str,
        conjugates: bool,
        left: Parts<'_, T>,
        right: Parts<'_, T>,
        result: &mut DeviceSlice<T::Compute>,
    ) -> Result<()> {
        let (x, y) = self.pair(call, left, right)?;
        // The libraries' dot would round the sum to 16 bits.
        if is_narrow::<T>() {
            return self.narrow_dot(call, [(left.0, x), (right.0, y)], false, result);
        }
        let work = self.stream.work(call).read(left.0).read(right.0);
        let dot = if conjugates {
            rocblas_dotc_ex
        } else {
            rocblas_dot_ex
        };
        let compute = T::Compute::TYPE;
        // SAFETY: the vectors and the result are of this type, and lie in the declared memory.
        self.reduce(call, x, work, result, |handle, result| unsafe {
            dot(
                handle,
                x.len,
                x.start,
                T::TYPE,
                x.stride,
                y.start,
                T::TYPE,
                y.stride,
                result,
                T::TYPE,
                compute,
            )
            .result()
            .map_err(|status| Error::library("rocBLAS's dot", status))
        })
    }

    /// For checked vectors of one length, whose result is an `f32`.
    fn narrow_dot<T: Scalar, R: Scalar>(
        &self,
        call: &str,
        operands: [Operand<'_, T>; 2],
        takes_root: bool,
        result: &mut DeviceSlice<R>,
    ) -> Result<()> {
        self.check_result(call, result)?;
        let mut reductions = lock_for(&self.reductions, &self.stream)?;
        // SAFETY: the vectors and the result have been checked.
        unsafe { reductions.dot(operands, takes_root, &mut result.cast_mut()?) }
            .map_err(|error| error.during(call))
    }

    fn vector<T: Scalar>(
        &self,
        call: &str,
        name: &'static str,
        (memory, steps): Parts<'_, T>,
    ) -> Result<Checked> {
        Checked::new(name, memory, steps, &self.stream).map_err(|error| error.during(call))
    }

    fn pair<T: Scalar>(
        &self,
        call: &str,
        x: Parts<'_, T>,
        y: Parts<'_, T>,
    ) -> Result<(Checked, Checked)> {
        let (x, y) = (self.vector(call, "x", x)?, self.vector(call, "y", y)?);
        y.require_len(x.len, format_args!("x has {}", x.len))
            .map_err(|error| error.during(call))?;
        Ok((x, y))
    }

    fn check_result<R>(&self, call: &str, result: &DeviceSlice<R>) -> Result<()> {
        check_place("result", result, &self.stream, size_of::<R>())
            .map_err(|error| error.during(call))?;
        if result.len() != 1 {
            return Err(Error::invalid_input(format_args!(
                "{call}: result has {} elements, and must have 1",
                result.len()
            )));
        }
        Ok(())
    }

    /// Lets `sum` reduce `x` to the number at the device address that it is given. `work` has the inputs.
    fn reduce<'a, R: Scalar>(
        &self,
        call: &str,
        x: Checked,
        work: Work<'a>,
        result: &'a mut DeviceSlice<R>,
        sum: impl FnOnce(rocblas_handle, *mut c_void) -> Result<()>,
    ) -> Result<()> {
        self.check_result(call, result)?;
        let (place, device) = (
            result.as_mut_ptr().cast(),
            rocblas_pointer_mode::rocblas_pointer_mode_device,
        );
        let work = work.write(result);
        // SAFETY: the handle is this thread's for now, and the result is in the declared memory.
        self.enqueue(work, |handle| unsafe {
            // What the libraries make of an empty sum differs.
            if x.len == 0 {
                use hip_safe::hip_sys::hipMemsetAsync;
                return checked!(hipMemsetAsync(
                    place,
                    0,
                    size_of::<R>(),
                    self.stream.as_raw()
                ));
            }
            checked!(rocblas_set_pointer_mode(handle, device))?;
            let summed = sum(handle, place);
            checked!(rocblas_set_pointer_mode(
                handle,
                rocblas_pointer_mode::rocblas_pointer_mode_host
            ))
            .and(summed)
        })?
    }

    fn on_host<R: Scalar>(
        &self,
        names: [&str; 2],
        compute: impl FnOnce(&mut DeviceSlice<R>) -> Result<()>,
    ) -> Result<R> {
        self.with_number(names, |result| {
            compute(result)?;
            download(result)
        })
    }

    /// Lends one element on the device, for a call that waits.
    fn with_number<R: Scalar>(
        &self,
        [call, in_a_capture]: [&str; 2],
        compute: impl FnOnce(&mut DeviceSlice<R>) -> Result<R>,
    ) -> Result<R> {
        if self.stream.is_capturing() {
            return Err(
                Error::not_in_capture(call).followed_by(format_args!("; use {in_a_capture}"))
            );
        }
        let mut number = lock_for(&self.number, &self.stream)?;
        let mut elements = number.cast_mut::<R>()?;
        compute(&mut *elements.slice_mut(..1)?)
    }
}

fn download<R: Scalar>(number: &DeviceSlice<R>) -> Result<R> {
    let mut value = [R::zeroed()];
    number.copy_to_host(&mut value)?;
    Ok(value[0])
}
