//! hipBLASLt on cuBLASLt. A handle and each descriptor are cuBLASLt's own.

mod algorithm;
mod descriptors;

use std::ffi::{c_int, c_void};
use std::ptr;

use hip_backend_common::arguments::{require_or, store_or};
use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use hipblaslt_sys::{
    hipblasLtHandle_t, hipblasLtMatmulAlgo_t, hipblasLtMatmulDesc_t,
    hipblasLtMatmulHeuristicResult_t, hipblasLtMatmulPreference_t, hipblasLtMatrixLayout_t,
    hipblasStatus_t, rocm7,
};

use self::algorithm::{FULL_ALIGNMENT, Product};
use self::descriptors::*;
use super::lazy::Lazy;
use crate::search::Wanted;
use crate::sys::cublas_lt::Functions;

type Status<T = ()> = Result<T, hipblasStatus_t>;

const INVALID: hipblasStatus_t = hipblasStatus_t::HIPBLAS_STATUS_INVALID_VALUE;
const NOT_SUPPORTED: hipblasStatus_t = hipblasStatus_t::HIPBLAS_STATUS_NOT_SUPPORTED;
const WANTED: Wanted = Wanted {
    name: "cuBLASLt",
    variable: "HIP_CUDA_CUBLASLT",
    package: "nvidia-cublas",
    file: |major| match cfg!(windows) {
        true => format!("cublasLt64_{major}.dll"),
        false => format!("libcublasLt.so.{major}"),
    },
};

// SAFETY: the table is cuBLASLt's.
static CUBLAS_LT: Lazy<Functions> = unsafe { Lazy::new(WANTED, Functions::resolve) };

// SAFETY: each function keeps the contract of hipBLASLt's of its name, or refuses.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new(
        "hipblaslt",
        hip_backend_common::hipblaslt_symbols!(),
        || CUBLAS_LT.describe(),
    )
};

#[inline]
fn call(body: impl FnOnce(&Functions) -> Status) -> hipblasStatus_t {
    CUBLAS_LT.call(
        hipblasStatus_t::HIPBLAS_STATUS_SUCCESS,
        hipblasStatus_t::HIPBLAS_STATUS_NOT_INITIALIZED,
        body,
    )
}

unsafe extern "C" fn hipblasLtCreate(handle: *mut hipblasLtHandle_t) -> hipblasStatus_t {
    // SAFETY: the two functions have the same contract.
    call(|lt| unsafe { lt.cublasLtCreate(handle.cast()) })
}

unsafe extern "C" fn hipblasLtDestroy(handle: hipblasLtHandle_t) -> hipblasStatus_t {
    // SAFETY: the two functions have the same contract.
    call(|lt| unsafe { lt.cublasLtDestroy(handle.cast()) })
}

/// It gives the version of the interface that is implemented here.
unsafe extern "C" fn hipblasLtGetVersion(
    _: hipblasLtHandle_t,
    version: *mut c_int,
) -> hipblasStatus_t {
    // SAFETY: the caller passes a place for the result.
    call(|_| unsafe { store_or(version, INVALID, || Ok(rocm7::VERSION)) })
}

/// It gives only the best algorithm, however many are wanted.
unsafe extern "C" fn hipblasLtMatmulAlgoGetHeuristic(
    handle: hipblasLtHandle_t,
    operation: hipblasLtMatmulDesc_t,
    a: hipblasLtMatrixLayout_t,
    b: hipblasLtMatrixLayout_t,
    c: hipblasLtMatrixLayout_t,
    d: hipblasLtMatrixLayout_t,
    preference: hipblasLtMatmulPreference_t,
    wanted: c_int,
    results: *mut hipblasLtMatmulHeuristicResult_t,
    found: *mut c_int,
) -> hipblasStatus_t {
    // SAFETY: the caller passes live descriptors, and places for the results.
    call(|lt| unsafe {
        require_or(
            wanted > 0 && !results.is_null() && !found.is_null(),
            INVALID,
        )?;
        let best = Product::new(handle, operation, [a, b, c, d]).search(lt, preference.cast())?;
        found.write(best.is_some().into());
        if let Some(best) = best {
            results.write(hipblasLtMatmulHeuristicResult_t {
                algo: algorithm::remember(&best),
                workspaceSize: best.workspace_bytes,
                wavesCount: best.waves,
                ..Default::default()
            });
        }
        Ok(())
    })
}

unsafe extern "C" fn hipblasLtMatmul(
    handle: hipblasLtHandle_t,
    operation: hipblasLtMatmulDesc_t,
    alpha: *mut c_void,
    a: *mut c_void,
    a_layout: hipblasLtMatrixLayout_t,
    b: *mut c_void,
    b_layout: hipblasLtMatrixLayout_t,
    beta: *mut c_void,
    c: *mut c_void,
    c_layout: hipblasLtMatrixLayout_t,
    d: *mut c_void,
    d_layout: hipblasLtMatrixLayout_t,
    chosen: *mut hipblasLtMatmulAlgo_t,
    workspace: *mut c_void,
    workspace_bytes: usize,
    stream: hipStream_t,
) -> hipblasStatus_t {
    // SAFETY: the two functions have the same contract, once the algorithm suits the addresses.
    call(|lt| unsafe {
        let product = Product::new(handle, operation, [a_layout, b_layout, c_layout, d_layout]);
        // A kernel loads the bias as it stores the result.
        let bias = product.bias(lt)?.addr();
        let addresses = [a.addr(), b.addr(), c.addr() | bias, d.addr() | bias];
        let alignments =
            addresses.map(|address| 1 << (address | FULL_ALIGNMENT as usize).trailing_zeros());
        let algorithm = match chosen.as_ref() {
            Some(chosen) if alignments == [FULL_ALIGNMENT; 4] => algorithm::recall(chosen)?,
            _ => product.search_for(lt, alignments, workspace_bytes)?,
        };
        let [a_layout, b_layout, c_layout, d_layout] = product.layouts;
        lt.cublasLtMatmul(
            product.handle,
            product.operation,
            alpha,
            a,
            a_layout,
            b,
            b_layout,
            beta,
            c,
            c_layout,
            d,
            d_layout,
            ptr::from_ref(&algorithm),
            workspace,
            workspace_bytes,
            stream.cast(),
        )
    })
}
