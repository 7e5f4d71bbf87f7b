//! gemm and gemv.

use std::ffi::c_int;
use std::ptr;

use hip_safe::DeviceSlice;
use rocblas_sys::*;

use super::matrix::{Checked, Layout};
use super::scalar::Sealed;
use super::{Blas, Matrix, ProductOf, Scalar, Vector, VectorMut, product_outcome, vector};
use crate::{Error, Result};

impl Blas {
    /// `c = alpha * a * b + beta * c`, for single matrices or for [batches](Matrix::batch).
    ///
    /// Each operand may be row-major or column-major. Products of `f16` or `bf16` are summed in
    /// `f32`, and `c` may be of `f32` too.
    ///
    /// ```
    /// use hip_libs::blas::{Blas, Matrix};
    /// use hip_libs::f16;
    ///
    /// let stream = hip_safe::Device::new(0)?.stream()?;
    /// let blas = Blas::new(&stream)?;
    /// let (x, weights) = (stream.upload(&[f16::ONE; 2 * 4 * 8])?, stream.upload(&[f16::ONE; 3 * 8])?);
    /// let mut y = stream.zeros::<f32>(2 * 4 * 3)?;
    /// blas.gemm(
    ///     1.0,
    ///     Matrix::row_major(&x, 4, 8).batch(2),
    ///     Matrix::row_major(&weights, 3, 8).transposed(),
    ///     0.0,
    ///     Matrix::row_major(&mut y, 4, 3).batch(2),
    /// )?;
    /// assert_eq!(y.to_vec()?, [8.0; 24]);
    /// # hip_libs::Result::<()>::Ok(())
    /// ```
    #[doc(alias(
        "matmul",
        "sgemm",
        "hgemm",
        "rocblas_gemm_ex",
        "rocblas_gemm_strided_batched_ex"
    ))]
    pub fn gemm<T: Scalar, U: ProductOf<T>>(
        &self,
        alpha: T::Compute,
        a: Matrix<impl AsRef<DeviceSlice<T>>>,
        b: Matrix<impl AsRef<DeviceSlice<T>>>,
        beta: T::Compute,
        mut c: Matrix<impl AsMut<DeviceSlice<U>>>,
    ) -> Result<()> {
        let memory = (a.memory.as_ref(), b.memory.as_ref(), c.memory.as_mut());
        let check = || {
            check_shapes(&a.layout, &b.layout, &c.layout)?;
            Product::new(
                a.layout.input("a", memory.0, &self.stream)?,
                b.layout.input("b", memory.1, &self.stream)?,
                c.layout.output("c", memory.2, &self.stream)?,
                c.layout.count as c_int,
            )
        };
        let product = check().map_err(|error| error.during("gemm"))?;
        let work = self
            .stream
            .work("gemm")
            .read(memory.0)
            .read(memory.1)
            .write(memory.2);
        // SAFETY: the operands are of these types, and lie in the declared memory.
        self.enqueue(work, |handle| unsafe {
            product.run::<T, U>(handle, &alpha, &beta)
        })?
    }

    /// `y = alpha * a * x + beta * y`.
    #[doc(alias(
        "sgemv",
        "rocblas_sgemv",
        "rocblas_dgemv",
        "rocblas_cgemv",
        "rocblas_zgemv",
        "rocblas_hshgemv_strided_batched",
        "rocblas_tstgemv_strided_batched"
    ))]
    pub fn gemv<T: Scalar>(
        &self,
        alpha: T::Compute,
        a: Matrix<impl AsRef<DeviceSlice<T>>>,
        x: impl Vector<T>,
        beta: T::Compute,
        mut y: impl VectorMut<T>,
    ) -> Result<()> {
        let (a_memory, (x_memory, x_steps), (y_memory, y_steps)) =
            (a.memory.as_ref(), x.parts(), y.parts_mut());
        let check = || {
            let layout = a.layout;
            if layout.count != 1 {
                return Err(Error::invalid_input(format_args!(
                    "a is {layout}; only gemm takes a batch"
                )));
            }
            let a = layout.input("a", a_memory, &self.stream)?;
            let x = vector::Checked::new("x", x_memory, x_steps, &self.stream)?;
            let y = vector::Checked::new("y", y_memory, y_steps, &self.stream)?;
            x.require_len(a.columns, format_args!("a is {layout}"))?;
            y.require_len(a.rows, format_args!("a is {layout}"))?;
            Ok((a, x, y))
        };
        let (mut a, x, y) = check().map_err(|error| error.during("gemv"))?;
        let work = self
            .stream
            .work("gemv")
            .read(a_memory)
            .read(x_memory)
            .write(y_memory);

        // BLAS's gemv conjugates only what it transposes, and forgets `beta` when there are no
        // columns. A gemm of the transposes does both.
        let Some(op) = a.operation().filter(|_| a.columns > 0) else {
            a.is_conjugated &= a.columns > 0;
            let product = Product::new(x.as_row(), a.transposed(), y.as_row(), 1)?;
            // SAFETY: the operands are of this type, and lie in the declared memory.
            return self.enqueue(work, |handle| unsafe {
                product.run::<T, T>(handle, &alpha, &beta)
            })?;
        };
        let stored = if a.is_row_major { a.transposed() } else { a };
        let (m, n, lda) = (stored.rows, stored.columns, a.stride);
        let (alpha, beta) = (ptr::from_ref(&alpha), ptr::from_ref(&beta));
        // The functions differ in the type of their pointers. Those for 16 bits take only batches.
        macro_rules! call {
            ($gemv:ident, $handle:ident $(, $step:literal, $count:literal)?) => {{
                let (alpha, a, beta) = (alpha.cast(), a.start.cast(), beta.cast());
                let (incx, x, incy, y) = (x.stride, x.start.cast(), y.stride, y.start.cast());
                $gemv($handle, op, m, n, alpha, a, lda, $($step,)? x, incx, $($step,)? beta, y, incy $(, $step, $count)?)
            }};
        }
        // SAFETY: as above, and the factors are of the compute type.
        let status = self.enqueue(work, |handle| unsafe {
            match T::TYPE {
                rocblas_datatype::rocblas_datatype_f16_r => {
                    call!(rocblas_hshgemv_strided_batched, handle, 0, 1)
                }
                rocblas_datatype::rocblas_datatype_bf16_r => {
                    call!(rocblas_tstgemv_strided_batched, handle, 0, 1)
                }
                rocblas_datatype::rocblas_datatype_f32_r => call!(rocblas_sgemv, handle),
                rocblas_datatype::rocblas_datatype_f64_r => call!(rocblas_dgemv, handle),
                rocblas_datatype::rocblas_datatype_f32_c => call!(rocblas_cgemv, handle),
                _ => call!(rocblas_zgemv, handle),
            }
        })?;
        product_outcome("rocBLAS's gemv", status)
    }
}

#[inline]
pub(super) fn check_shapes(a: &Layout, b: &Layout, c: &Layout) -> Result<()> {
    if a.columns != b.rows {
        return Err(Error::invalid_input(format_args!(
            "a is {a}, so b must have {} rows, but it is {b}",
            a.columns
        )));
    }
    if (c.rows, c.columns) != (a.rows, b.columns) {
        let (rows, columns) = (a.rows, b.columns);
        return Err(Error::invalid_input(format_args!(
            "c is {c}, but the product is {rows} x {columns}"
        )));
    }
    for (name, input) in [("a", a), ("b", b)] {
        if input.count != 1 && input.count != c.count {
            return Err(Error::invalid_input(format_args!(
                "{name} is {input}, but c is {c}"
            )));
        }
    }
    Ok(())
}

/// A gemm whose shapes agree and whose result is column-major.
struct Product {
    a: (Checked, rocblas_operation),
    b: (Checked, rocblas_operation),
    c: Checked,
    count: c_int,
}

impl Product {
    #[inline]
    pub fn new(a: Checked, b: Checked, c: Checked, count: c_int) -> Result<Self> {
        // The transpose of a product is the product of the transposes, in the other order.
        let (a, b, c) = if c.is_row_major {
            (b.transposed(), a.transposed(), c.transposed())
        } else {
            (a, b, c)
        };
        let with_operation = |input: Checked| match input.operation() {
            Some(operation) => Ok((input, operation)),
            None => Err(Error::invalid_input(format_args!(
                "{} is conjugated, which BLAS can do only for the adjoint of a matrix that is stored in the same order as c",
                input.name
            ))),
        };
        Ok(Self {
            a: with_operation(a)?,
            b: with_operation(b)?,
            c,
            count,
        })
    }

    /// # Safety
    /// The handle is this thread's for now, the inputs are of `T`, the result is of `U`, and their
    /// memory is declared to the handle's stream.
    #[inline]
    pub unsafe fn run<T: Scalar, U: Scalar>(
        &self,
        handle: rocblas_handle,
        alpha: &T::Compute,
        beta: &T::Compute,
    ) -> Result<()> {
        let Self {
            a: (a, op_a),
            b: (b, op_b),
            c,
            count,
        } = *self;
        let (m, n, k) = (c.rows, c.columns, a.columns);
        let (alpha, beta) = (ptr::from_ref(alpha).cast(), ptr::from_ref(beta).cast());
        let (compute, algorithm) = (
            T::Compute::TYPE,
            rocblas_gemm_algo::rocblas_gemm_algo_standard,
        );
        if m == 0 || n == 0 || count == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the checks have kept each operand within its memory.
        unsafe {
            if count == 1 {
                let status = rocblas_gemm_ex(
                    handle,
                    op_a,
                    op_b,
                    m,
                    n,
                    k,
                    alpha,
                    a.start.cast(),
                    T::TYPE,
                    a.stride,
                    b.start.cast(),
                    T::TYPE,
                    b.stride,
                    beta,
                    c.start.cast(),
                    U::TYPE,
                    c.stride,
                    c.start.cast(),
                    U::TYPE,
                    c.stride,
                    compute,
                    algorithm,
                    0,
                    0,
                );
                return product_outcome("rocblas_gemm_ex", status);
            }
            let status = rocblas_gemm_strided_batched_ex(
                handle,
                op_a,
                op_b,
                m,
                n,
                k,
                alpha,
                a.start.cast(),
                T::TYPE,
                a.stride,
                a.batch_stride,
                b.start.cast(),
                T::TYPE,
                b.stride,
                b.batch_stride,
                beta,
                c.start.cast(),
                U::TYPE,
                c.stride,
                c.batch_stride,
                c.start.cast(),
                U::TYPE,
                c.stride,
                c.batch_stride,
                count,
                compute,
                algorithm,
                0,
                0,
            );
            product_outcome("rocblas_gemm_strided_batched_ex", status)
        }
    }
}
