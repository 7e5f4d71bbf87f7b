//! rocBLAS on cuBLAS. A handle is cuBLAS's own.

use std::ffi::{c_int, c_void};
use std::ptr;

use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use rocblas_sys::*;

use super::lazy::Lazy;
use crate::search::Wanted;
use crate::sys::cublas::*;

type Status<T = ()> = Result<T, rocblas_status>;
type Address = *mut c_void;

const NOT_IMPLEMENTED: rocblas_status = rocblas_status::rocblas_status_not_implemented;
const ANY_ALGORITHM: cublasGemmAlgo_t = cublasGemmAlgo_t(CUBLAS_GEMM_DEFAULT as u32);
const WANTED: Wanted = Wanted {
    name: "cuBLAS",
    variable: "HIP_CUDA_CUBLAS",
    package: "nvidia-cublas",
    file: |major| match cfg!(windows) {
        true => format!("cublas64_{major}.dll"),
        false => format!("libcublas.so.{major}"),
    },
};

// SAFETY: the table is cuBLAS's.
static CUBLAS: Lazy<Functions> = unsafe { Lazy::new(WANTED, Functions::resolve) };

// SAFETY: each function keeps the contract of rocBLAS's of its name, or refuses. The README states the one
// exception: a complex factor on the device must be aligned to its whole size.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new("rocblas", hip_backend_common::rocblas_symbols!(), || {
        CUBLAS.describe()
    })
};

#[inline]
fn call(
    handle: rocblas_handle,
    body: impl FnOnce(&Functions, cublasHandle_t) -> Status,
) -> rocblas_status {
    if handle.is_null() {
        return rocblas_status::rocblas_status_invalid_handle;
    }
    with_library(|cublas| body(cublas, handle.cast()))
}

#[inline]
fn with_library(body: impl FnOnce(&Functions) -> Status) -> rocblas_status {
    CUBLAS.call(
        rocblas_status::rocblas_status_success,
        rocblas_status::rocblas_status_internal_error,
        body,
    )
}

fn operation(operation: rocblas_operation) -> Status<cublasOperation_t> {
    match operation {
        rocblas_operation::rocblas_operation_none => Ok(CUBLAS_OP_N),
        rocblas_operation::rocblas_operation_transpose => Ok(CUBLAS_OP_T),
        rocblas_operation::rocblas_operation_conjugate_transpose => Ok(CUBLAS_OP_C),
        _ => Err(rocblas_status::rocblas_status_invalid_value),
    }
}

fn data(kind: rocblas_datatype) -> Status<cudaDataType> {
    match kind {
        rocblas_datatype::rocblas_datatype_f16_r => Ok(CUDA_R_16F),
        rocblas_datatype::rocblas_datatype_bf16_r => Ok(CUDA_R_16BF),
        rocblas_datatype::rocblas_datatype_f32_r => Ok(CUDA_R_32F),
        rocblas_datatype::rocblas_datatype_f64_r => Ok(CUDA_R_64F),
        rocblas_datatype::rocblas_datatype_f32_c => Ok(CUDA_C_32F),
        rocblas_datatype::rocblas_datatype_f64_c => Ok(CUDA_C_64F),
        _ => Err(NOT_IMPLEMENTED),
    }
}

fn compute(kind: rocblas_datatype) -> Status<cublasComputeType_t> {
    match data(kind)? {
        CUDA_R_16F => Ok(CUBLAS_COMPUTE_16F),
        CUDA_R_32F | CUDA_C_32F => Ok(CUBLAS_COMPUTE_32F),
        CUDA_R_64F | CUDA_C_64F => Ok(CUBLAS_COMPUTE_64F),
        _ => Err(NOT_IMPLEMENTED),
    }
}

/// `alpha` or `beta`. cuBLAS loads a complex number whole, and rocBLAS's are aligned only as their parts.
#[repr(C, align(16))]
struct Factor {
    copy: [u8; 16],
    given: Option<Address>,
}

impl Factor {
    /// # Safety
    /// `given` points to that many `bytes`, at most 16. They are on the host, unless they are aligned.
    unsafe fn new(given: Address, bytes: usize) -> Self {
        let (mut copy, is_aligned) = ([0; 16], given.addr().is_multiple_of(bytes));
        if !is_aligned {
            // SAFETY: the caller's promise.
            unsafe { ptr::copy_nonoverlapping(given.cast(), copy.as_mut_ptr(), bytes) };
        }
        Self {
            copy,
            given: is_aligned.then_some(given),
        }
    }

    /// # Safety
    /// As for [`new`](Self::new), with a value of this `kind`.
    unsafe fn of(given: Address, kind: rocblas_datatype) -> Self {
        let bytes = match kind {
            rocblas_datatype::rocblas_datatype_f64_c => 16,
            rocblas_datatype::rocblas_datatype_f32_c => 8,
            _ => 1,
        };
        // SAFETY: the caller's promise.
        unsafe { Self::new(given, bytes) }
    }

    fn as_ptr<T>(&self) -> *const T {
        self.given
            .map_or(self.copy.as_ptr().cast(), |given| given.cast_const().cast())
    }
}

unsafe extern "C" fn rocblas_create_handle(handle: *mut rocblas_handle) -> rocblas_status {
    if handle.is_null() {
        return rocblas_status::rocblas_status_invalid_handle;
    }
    // SAFETY: the caller passes a place for the handle, which is live once it is made.
    with_library(|cublas| unsafe {
        let mut made = ptr::null_mut();
        cublas.cublasCreate_v2(&mut made)?;
        handle.write(made.cast());
        // Or else partial sums of a 16-bit product may be rounded to 16 bits.
        cublas.cublasSetMathMode(made, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
    })
}

/// Defines a function that takes a handle, as one call of cuBLAS.
macro_rules! forward {
    ($(fn $name:ident($($arg:ident: $type:ty),*) => $target:ident($($value:expr),*);)*) => {$(
        unsafe extern "C" fn $name(handle: rocblas_handle, $($arg: $type),*) -> rocblas_status {
            call(handle, |cublas, handle| {
                // SAFETY: the two functions have the same contract.
                unsafe { cublas.$target(handle, $($value),*) }
            })
        }
    )*};
}

macro_rules! gemv {
    ($($name:ident => $target:ident, $type:ty;)*) => {
        forward! {$(
            fn $name(op: rocblas_operation, m: c_int, n: c_int, alpha: *mut $type, a: *mut $type,
                lda: c_int, x: *mut $type, incx: c_int, beta: *mut $type, y: *mut $type, incy: c_int)
            => $target(operation(op)?, m, n, Factor::new(alpha.cast(), size_of::<$type>()).as_ptr(), a.cast(), lda, x.cast(), incx,
                Factor::new(beta.cast(), size_of::<$type>()).as_ptr(), y.cast(), incy);
        )*}
    };
}

gemv! {
    rocblas_sgemv => cublasSgemv_v2, f32;
    rocblas_dgemv => cublasDgemv_v2, f64;
    rocblas_cgemv => cublasCgemv_v2, rocblas_float_complex;
    rocblas_zgemv => cublasZgemv_v2, rocblas_double_complex;
}

macro_rules! narrow_gemv {
    ($($name:ident => $target:ident, $type:ty;)*) => {
        forward! {$(
            fn $name(op: rocblas_operation, m: c_int, n: c_int, alpha: *mut f32, a: *mut $type, lda: c_int,
                stride_a: i64, x: *mut $type, incx: c_int, stride_x: i64, beta: *mut f32, y: *mut $type,
                incy: c_int, stride_y: i64, count: c_int)
            => $target(operation(op)?, m, n, alpha, a.cast(), lda, stride_a, x.cast(), incx, stride_x,
                beta, y.cast(), incy, stride_y, count);
        )*}
    };
}

narrow_gemv! {
    rocblas_hshgemv_strided_batched => cublasHSHgemvStridedBatched, rocblas_half;
    rocblas_tstgemv_strided_batched => cublasTSTgemvStridedBatched, rocblas_bfloat16;
}

fn pointer_mode(mode: rocblas_pointer_mode) -> Status<cublasPointerMode_t> {
    match mode {
        rocblas_pointer_mode::rocblas_pointer_mode_host => Ok(CUBLAS_POINTER_MODE_HOST),
        rocblas_pointer_mode::rocblas_pointer_mode_device => Ok(CUBLAS_POINTER_MODE_DEVICE),
        _ => Err(rocblas_status::rocblas_status_invalid_value),
    }
}

/// The address of a product's result. cuBLAS has no separate one, so `c` and `d` must be the same.
fn in_place<T: PartialEq>(c: (Address, T), d: (Address, T)) -> Status<Address> {
    (c == d).then_some(d.0).ok_or(NOT_IMPLEMENTED)
}

forward! {
    fn rocblas_destroy_handle() => cublasDestroy_v2();
    fn rocblas_set_stream(stream: hipStream_t) => cublasSetStream_v2(stream.cast());
    fn rocblas_set_workspace(start: Address, bytes: usize) => cublasSetWorkspace_v2(start, bytes);
    fn rocblas_set_pointer_mode(mode: rocblas_pointer_mode) => cublasSetPointerMode_v2(pointer_mode(mode)?);

    fn rocblas_gemm_strided_batched_ex(op_a: rocblas_operation, op_b: rocblas_operation,
        m: c_int, n: c_int, k: c_int,
        alpha: Address, a: Address, a_type: rocblas_datatype, lda: c_int, stride_a: i64,
        b: Address, b_type: rocblas_datatype, ldb: c_int, stride_b: i64,
        beta: Address, c: Address, c_type: rocblas_datatype, ldc: c_int, stride_c: i64,
        d: Address, d_type: rocblas_datatype, ldd: c_int, stride_d: i64, count: c_int,
        compute_type: rocblas_datatype, _algorithm: rocblas_gemm_algo, _solution: i32, _flags: u32)
    => cublasGemmStridedBatchedEx(operation(op_a)?, operation(op_b)?, m, n, k,
        Factor::of(alpha, compute_type).as_ptr(), a, data(a_type)?, lda, stride_a, b, data(b_type)?, ldb, stride_b,
        Factor::of(beta, compute_type).as_ptr(), in_place((c, (c_type, ldc, stride_c)), (d, (d_type, ldd, stride_d)))?,
        data(d_type)?, ldd, stride_d, count, compute(compute_type)?, ANY_ALGORITHM);

    fn rocblas_axpy_ex(n: c_int, alpha: Address, alpha_type: rocblas_datatype,
        x: Address, x_type: rocblas_datatype, incx: c_int,
        y: Address, y_type: rocblas_datatype, incy: c_int, execution: rocblas_datatype)
    => cublasAxpyEx(n, Factor::of(alpha, alpha_type).as_ptr(), data(alpha_type)?, x, data(x_type)?, incx, y, data(y_type)?, incy,
        data(execution)?);

    fn rocblas_scal_ex(n: c_int, alpha: Address, alpha_type: rocblas_datatype,
        x: Address, x_type: rocblas_datatype, incx: c_int, execution: rocblas_datatype)
    => cublasScalEx(n, Factor::of(alpha, alpha_type).as_ptr(), data(alpha_type)?, x, data(x_type)?, incx, data(execution)?);

    fn rocblas_dot_ex(n: c_int, x: Address, x_type: rocblas_datatype, incx: c_int,
        y: Address, y_type: rocblas_datatype, incy: c_int,
        result: Address, result_type: rocblas_datatype, execution: rocblas_datatype)
    => cublasDotEx(n, x, data(x_type)?, incx, y, data(y_type)?, incy, result, data(result_type)?,
        data(execution)?);

    fn rocblas_dotc_ex(n: c_int, x: Address, x_type: rocblas_datatype, incx: c_int,
        y: Address, y_type: rocblas_datatype, incy: c_int,
        result: Address, result_type: rocblas_datatype, execution: rocblas_datatype)
    => cublasDotcEx(n, x, data(x_type)?, incx, y, data(y_type)?, incy, result, data(result_type)?,
        data(execution)?);

    fn rocblas_nrm2_ex(n: c_int, x: Address, x_type: rocblas_datatype, incx: c_int,
        result: Address, result_type: rocblas_datatype, execution: rocblas_datatype)
    => cublasNrm2Ex(n, x, data(x_type)?, incx, result, data(result_type)?, data(execution)?);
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
    compute_type: rocblas_datatype,
    _algorithm: rocblas_gemm_algo,
    _solution: i32,
    _flags: u32,
) -> rocblas_status {
    call(handle, |cublas, handle| {
        let (op_a, op_b) = (operation(op_a)?, operation(op_b)?);
        let c = in_place((c, (c_type, ldc)), (d, (d_type, ldd)))?;
        let types = [
            data(a_type)?,
            data(b_type)?,
            data(c_type)?,
            data(compute_type)?,
        ];
        // SAFETY: the functions have the same contract.
        unsafe {
            // The entry for one type has less to decide than the general one.
            if types == [CUDA_R_32F; 4] {
                let [alpha, a, b, beta, c] = [alpha, a, b, beta, c].map(<*mut _>::cast::<f32>);
                return cublas.cublasSgemm_v2(
                    handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc,
                );
            }
            let (alpha, beta) = (
                Factor::of(alpha, compute_type),
                Factor::of(beta, compute_type),
            );
            cublas.cublasGemmEx(
                handle,
                op_a,
                op_b,
                m,
                n,
                k,
                alpha.as_ptr(),
                a,
                types[0],
                lda,
                b,
                types[1],
                ldb,
                beta.as_ptr(),
                c,
                types[2],
                ldc,
                compute(compute_type)?,
                ANY_ALGORITHM,
            )
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complex_factor_reaches_cublas_aligned() {
        let mut parts = [1f64, 2.0, 3.0];
        for start in 0..2 {
            let given = parts[start..].as_mut_ptr().cast();
            // SAFETY: two parts follow each start, and the factor outlives the read.
            unsafe {
                let factor = Factor::of(given, rocblas_datatype::rocblas_datatype_f64_c);
                assert!(factor.as_ptr::<u8>().addr().is_multiple_of(16));
                assert_eq!(factor.as_ptr::<[f64; 2]>().read(), parts[start..][..2]);
            }
        }
    }
}
