//! rocBLAS's calls. Factors are on the host, results on the device, and strides are not negative.
#![allow(clippy::too_many_arguments)]

mod compute;
mod matrix;
mod operand;
mod product;
mod thin;

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use hip_backend_common::arguments::store_or;
use hip_backend_common::call::failure_of;
use hip_backend_common::handles::Handles;
use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use num_complex::Complex64;
use parking_lot::Mutex;
use rocblas_sys::*;

use self::operand::{Axis, Kind, Operand, SINGLE};
use self::product::Product;
use super::memory;

type Status<T = ()> = Result<T, rocblas_status>;
type Address = *mut c_void;

const NOT_IMPLEMENTED: rocblas_status = rocblas_status::rocblas_status_not_implemented;
const INVALID_SIZE: rocblas_status = rocblas_status::rocblas_status_invalid_size;

// SAFETY: each function keeps the contract of rocBLAS's of its name, or refuses.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new("rocblas", hip_backend_common::rocblas_symbols!(), || {
        Ok("matrixmultiply, on the processor".to_owned())
    })
};

static HANDLES: Handles<Mutex<Settings>, rocblas_status> =
    Handles::new(rocblas_status::rocblas_status_invalid_handle);

#[derive(Clone, Copy, Default)]
struct Settings {
    stream: usize,
    has_scalars_on_device: bool,
}

fn call(body: impl FnOnce() -> Status) -> rocblas_status {
    failure_of(body, rocblas_status::rocblas_status_internal_error)
        .unwrap_or(rocblas_status::rocblas_status_success)
}

/// Queues the work that `prepare` returns, if the handle has its scalars where the call needs them.
fn submit<W: Fn() + Send + Sync + 'static>(
    handle: rocblas_handle,
    needs_scalars_on_device: bool,
    prepare: impl FnOnce() -> Status<W>,
) -> rocblas_status {
    call(|| {
        let settings = *HANDLES.get(handle)?.lock();
        if settings.has_scalars_on_device != needs_scalars_on_device {
            return Err(NOT_IMPLEMENTED);
        }
        memory::submit(settings.stream, prepare()?)
            .map_err(|_| rocblas_status::rocblas_status_internal_error)
    })
}

fn axis(length: c_int, stride: impl Into<i64>) -> Status<Axis> {
    let length = length.try_into().map_err(|_| INVALID_SIZE)?;
    Ok((
        length,
        stride.into().try_into().map_err(|_| NOT_IMPLEMENTED)?,
    ))
}

fn vector(length: c_int, stride: c_int) -> Status<[Axis; 3]> {
    Ok([axis(length, stride)?, SINGLE, SINGLE])
}

/// A column-major matrix that is `rows` by `columns` once `operation` has been applied.
fn matrix(
    operation: rocblas_operation,
    [rows, columns]: [c_int; 2],
    stride: c_int,
    batch: Axis,
) -> Status<[Axis; 3]> {
    let (stored_rows, strides) = match operation {
        rocblas_operation::rocblas_operation_none => (rows, [1, stride]),
        _ => (columns, [stride, 1]),
    };
    if stride < stored_rows {
        return Err(INVALID_SIZE);
    }
    Ok([axis(rows, strides[0])?, axis(columns, strides[1])?, batch])
}

fn applying(operation: rocblas_operation, mut operand: Operand) -> Operand {
    operand.is_conjugated = operation == rocblas_operation::rocblas_operation_conjugate_transpose;
    operand
}

unsafe extern "C" fn rocblas_create_handle(handle: *mut rocblas_handle) -> rocblas_status {
    let null = rocblas_status::rocblas_status_invalid_handle;
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store_or(handle, null, || Ok(HANDLES.insert(Arc::default()))) })
}

extern "C" fn rocblas_destroy_handle(handle: rocblas_handle) -> rocblas_status {
    call(|| HANDLES.remove(handle).map(drop))
}

extern "C" fn rocblas_set_stream(handle: rocblas_handle, stream: hipStream_t) -> rocblas_status {
    call(|| {
        HANDLES
            .get(handle)
            .map(|settings| settings.lock().stream = stream.addr())
    })
}

extern "C" fn rocblas_set_pointer_mode(
    handle: rocblas_handle,
    mode: rocblas_pointer_mode,
) -> rocblas_status {
    let on_device = mode == rocblas_pointer_mode::rocblas_pointer_mode_device;
    call(|| {
        HANDLES
            .get(handle)
            .map(|settings| settings.lock().has_scalars_on_device = on_device)
    })
}

/// The work here takes its scratch memory from the host.
extern "C" fn rocblas_set_workspace(
    handle: rocblas_handle,
    _: Address,
    _: usize,
) -> rocblas_status {
    call(|| HANDLES.get(handle).map(drop))
}

unsafe extern "C" fn rocblas_gemm_ex(
    handle: rocblas_handle,
    op_a: rocblas_operation,
    op_b: rocblas_operation,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: Address,
    a: Address,
    a_type: rocblas_datatype,
    lda: c_int,
    b: Address,
    b_type: rocblas_datatype,
    ldb: c_int,
    beta: Address,
    c: Address,
    c_type: rocblas_datatype,
    ldc: c_int,
    d: Address,
    d_type: rocblas_datatype,
    ldd: c_int,
    compute: rocblas_datatype,
    algorithm: rocblas_gemm_algo,
    solution: i32,
    flags: u32,
) -> rocblas_status {
    // SAFETY: the contract is the same, for a batch of one.
    unsafe {
        rocblas_gemm_strided_batched_ex(
            handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
            c_type, ldc, 0, d, d_type, ldd, 0, 1, compute, algorithm, solution, flags,
        )
    }
}

unsafe extern "C" fn rocblas_gemm_strided_batched_ex(
    handle: rocblas_handle,
    op_a: rocblas_operation,
    op_b: rocblas_operation,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: Address,
    a: Address,
    a_type: rocblas_datatype,
    lda: c_int,
    stride_a: i64,
    b: Address,
    b_type: rocblas_datatype,
    ldb: c_int,
    stride_b: i64,
    beta: Address,
    c: Address,
    c_type: rocblas_datatype,
    ldc: c_int,
    stride_c: i64,
    d: Address,
    d_type: rocblas_datatype,
    ldd: c_int,
    stride_d: i64,
    count: c_int,
    compute: rocblas_datatype,
    _: rocblas_gemm_algo,
    _solution: i32,
    _flags: u32,
) -> rocblas_status {
    submit(handle, false, || {
        if (c, c_type, ldc, stride_c) != (d, d_type, ldd, stride_d) {
            return Err(NOT_IMPLEMENTED);
        }
        let (compute, plain) = (
            Kind::of(compute)?,
            rocblas_operation::rocblas_operation_none,
        );
        let a = Operand::input(
            a,
            Kind::of(a_type)?,
            matrix(op_a, [m, k], lda, axis(count, stride_a)?)?,
        )?;
        let b = Operand::input(
            b,
            Kind::of(b_type)?,
            matrix(op_b, [k, n], ldb, axis(count, stride_b)?)?,
        )?;
        let c = Operand::output(
            c,
            Kind::of(c_type)?,
            matrix(plain, [m, n], ldc, axis(count, stride_c)?)?,
        )?;
        // SAFETY: the caller passes factors of the compute type.
        let (alpha, beta) = unsafe { (compute.read_factor(alpha)?, compute.read_factor(beta)?) };
        let (a, b) = (applying(op_a, a), applying(op_b, b));
        let product = Product {
            alpha,
            a,
            b,
            beta,
            c,
            compute,
        };
        Ok(move || product.run())
    })
}

/// The names in brackets are those of a batched function's three strides and its count.
macro_rules! gemv {
    ($($name:ident $([$a_step:ident $x_step:ident $y_step:ident $count:ident])?:
        $type:ty, $kind:expr, $factor:ty, $compute:expr;)*) => {$(
        unsafe extern "C" fn $name(
            handle: rocblas_handle, op: rocblas_operation, m: c_int, n: c_int, alpha: *mut $factor,
            a: *mut $type, lda: c_int, $($a_step: i64,)? x: *mut $type, incx: c_int, $($x_step: i64,)?
            beta: *mut $factor, y: *mut $type, incy: c_int, $($y_step: i64, $count: c_int)?
        ) -> rocblas_status {
            submit(handle, false, || {
                let batches = [[SINGLE; 3] $(, [axis($count, $a_step)?, axis($count, $x_step)?, axis($count, $y_step)?])?];
                let [.., [of_a, of_x, of_y]] = batches;
                let is_plain = op == rocblas_operation::rocblas_operation_none;
                let [rows, columns] = if is_plain { [m, n] } else { [n, m] };
                let a = Operand::input(a.cast(), $kind, matrix(op, [rows, columns], lda, of_a)?)?;
                let b = Operand::input(x.cast(), $kind, [axis(columns, incx)?, SINGLE, of_x])?;
                let c = Operand::output(y.cast(), $kind, [axis(rows, incy)?, SINGLE, of_y])?;
                // SAFETY: the caller passes factors of this type.
                let read = |factor: *mut $factor| unsafe { $compute.read_factor(factor.cast()) };
                let (alpha, beta) = (read(alpha)?, read(beta)?);
                let product = Product { alpha, a: applying(op, a), b, beta, c, compute: $compute };
                // Unlike gemm, BLAS's gemv leaves the result alone if there is nothing to add up.
                Ok(move || if columns > 0 { product.run() })
            })
        }
    )*};
}

gemv! {
    rocblas_hshgemv_strided_batched [stride_a stride_x stride_y count]: rocblas_half, Kind::F16, f32, Kind::F32;
    rocblas_tstgemv_strided_batched [stride_a stride_x stride_y count]: rocblas_bfloat16, Kind::Bf16, f32, Kind::F32;
    rocblas_sgemv: f32, Kind::F32, f32, Kind::F32;
    rocblas_dgemv: f64, Kind::F64, f64, Kind::F64;
    rocblas_cgemv: rocblas_float_complex, Kind::C32, rocblas_float_complex, Kind::C32;
    rocblas_zgemv: rocblas_double_complex, Kind::C64, rocblas_double_complex, Kind::C64;
}

unsafe extern "C" fn rocblas_axpy_ex(
    handle: rocblas_handle,
    n: c_int,
    alpha: Address,
    alpha_type: rocblas_datatype,
    x: Address,
    x_type: rocblas_datatype,
    incx: c_int,
    y: Address,
    y_type: rocblas_datatype,
    incy: c_int,
    _execution: rocblas_datatype,
) -> rocblas_status {
    submit(handle, false, || {
        // SAFETY: the caller passes a factor of that type.
        let alpha = unsafe { Kind::of(alpha_type)?.read_factor(alpha) }?;
        let x = Operand::input(x, Kind::of(x_type)?, vector(n, incx)?)?;
        let y = Operand::output(y, Kind::of(y_type)?, vector(n, incy)?)?;
        Ok(move || {
            if alpha != Complex64::ZERO {
                y.places()
                    .for_each(|at| y.set(at, alpha * x.get(at) + y.get(at)));
            }
        })
    })
}

unsafe extern "C" fn rocblas_scal_ex(
    handle: rocblas_handle,
    n: c_int,
    alpha: Address,
    alpha_type: rocblas_datatype,
    x: Address,
    x_type: rocblas_datatype,
    incx: c_int,
    _execution: rocblas_datatype,
) -> rocblas_status {
    submit(handle, false, || {
        // SAFETY: the caller passes a factor of that type.
        let alpha = unsafe { Kind::of(alpha_type)?.read_factor(alpha) }?;
        let x = Operand::output(x, Kind::of(x_type)?, vector(n, incx)?)?;
        Ok(move || x.places().for_each(|at| x.set(at, alpha * x.get(at))))
    })
}

macro_rules! dot {
    ($($name:ident: $conjugates:literal;)*) => {$(
        extern "C" fn $name(
            handle: rocblas_handle, n: c_int, x: Address, x_type: rocblas_datatype, incx: c_int,
            y: Address, y_type: rocblas_datatype, incy: c_int,
            result: Address, result_type: rocblas_datatype, _execution: rocblas_datatype,
        ) -> rocblas_status {
            submit(handle, true, || {
                let mut x = Operand::input(x, Kind::of(x_type)?, vector(n, incx)?)?;
                x.is_conjugated = $conjugates;
                let y = Operand::input(y, Kind::of(y_type)?, vector(n, incy)?)?;
                let result = Operand::output(result, Kind::of(result_type)?, [SINGLE; 3])?;
                Ok(move || result.set([0; 3], x.places().map(|at| x.get(at) * y.get(at)).sum()))
            })
        }
    )*};
}

dot! {
    rocblas_dot_ex: false;
    rocblas_dotc_ex: true;
}

extern "C" fn rocblas_nrm2_ex(
    handle: rocblas_handle,
    n: c_int,
    x: Address,
    x_type: rocblas_datatype,
    incx: c_int,
    result: Address,
    result_type: rocblas_datatype,
    _execution: rocblas_datatype,
) -> rocblas_status {
    submit(handle, true, || {
        let x = Operand::input(x, Kind::of(x_type)?, vector(n, incx)?)?;
        let result = Operand::output(result, Kind::of(result_type)?, [SINGLE; 3])?;
        Ok(move || {
            let squares: f64 = x.places().map(|at| x.get(at).norm_sqr()).sum();
            result.set([0; 3], squares.abs().sqrt().into());
        })
    })
}
