//! hipBLASLt's calls, for an `alpha` of 1 and a `beta` of 0.
#![allow(non_snake_case)]

mod descriptors;
mod element;
mod epilogue;
mod product;

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use hip_backend_common::arguments::{attribute_or, require_or, store_or};
use hip_backend_common::call::failure_of;
use hip_backend_common::handles::Handles;
use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use hipblaslt_sys::{
    hipblasLtHandle_t, hipblasLtMatmulAlgo_t, hipblasLtMatmulDesc_t,
    hipblasLtMatmulHeuristicResult_t, hipblasLtMatmulPreference_t, hipblasLtMatrixLayout_t,
    hipblasStatus_t, rocm7,
};

use self::descriptors::*;
use self::product::Shape;
use super::memory;

type Status<T = ()> = Result<T, hipblasStatus_t>;

const INVALID: hipblasStatus_t = hipblasStatus_t::HIPBLAS_STATUS_INVALID_VALUE;
const NOT_SUPPORTED: hipblasStatus_t = hipblasStatus_t::HIPBLAS_STATUS_NOT_SUPPORTED;

// SAFETY: each function keeps the contract of hipBLASLt's of its name, or refuses.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new(
        "hipblaslt",
        hip_backend_common::hipblaslt_symbols!(),
        || Ok("matrixmultiply, on the processor".to_owned()),
    )
};

static HANDLES: Handles<(), hipblasStatus_t> =
    Handles::new(hipblasStatus_t::HIPBLAS_STATUS_NOT_INITIALIZED);

fn call(body: impl FnOnce() -> Status) -> hipblasStatus_t {
    failure_of(body, hipblasStatus_t::HIPBLAS_STATUS_INTERNAL_ERROR)
        .unwrap_or(hipblasStatus_t::HIPBLAS_STATUS_SUCCESS)
}

fn shape(
    handle: hipblasLtHandle_t,
    operation: hipblasLtMatmulDesc_t,
    layouts: [hipblasLtMatrixLayout_t; 3],
) -> Status<Shape> {
    HANDLES.get(handle)?;
    let [a, b, d] = layouts.map(|layout| LAYOUTS.get(layout).map(|layout| *layout.lock()));
    Shape::new(*OPERATIONS.get(operation)?.lock(), [a?, b?], d?)
}

unsafe extern "C" fn hipblasLtCreate(handle: *mut hipblasLtHandle_t) -> hipblasStatus_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store_or(handle, INVALID, || Ok(HANDLES.insert(Arc::default()))) })
}

extern "C" fn hipblasLtDestroy(handle: hipblasLtHandle_t) -> hipblasStatus_t {
    call(|| HANDLES.remove(handle).map(drop))
}

/// It gives the version of the interface that is implemented here.
unsafe extern "C" fn hipblasLtGetVersion(
    handle: hipblasLtHandle_t,
    version: *mut c_int,
) -> hipblasStatus_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe {
        store_or(version, INVALID, || {
            HANDLES.get(handle).map(|_| rocm7::VERSION)
        })
    })
}

unsafe extern "C" fn hipblasLtMatmulAlgoGetHeuristic(
    handle: hipblasLtHandle_t,
    operation: hipblasLtMatmulDesc_t,
    a: hipblasLtMatrixLayout_t,
    b: hipblasLtMatrixLayout_t,
    _c: hipblasLtMatrixLayout_t,
    d: hipblasLtMatrixLayout_t,
    _: hipblasLtMatmulPreference_t,
    wanted: c_int,
    results: *mut hipblasLtMatmulHeuristicResult_t,
    found: *mut c_int,
) -> hipblasStatus_t {
    // SAFETY: the caller passes places for the results.
    call(|| unsafe {
        require_or(wanted > 0, INVALID)?;
        store_or(results, INVALID, || Ok(Default::default()))?;
        store_or(found, INVALID, || {
            match shape(handle, operation, [a, b, d]) {
                Err(NOT_SUPPORTED) => Ok(0),
                outcome => outcome.map(|_| 1),
            }
        })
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
    _c: *mut c_void,
    _c_layout: hipblasLtMatrixLayout_t,
    d: *mut c_void,
    d_layout: hipblasLtMatrixLayout_t,
    _: *mut hipblasLtMatmulAlgo_t,
    _workspace: *mut c_void,
    _workspace_bytes: usize,
    stream: hipStream_t,
) -> hipblasStatus_t {
    call(|| {
        let shape = shape(handle, operation, [a_layout, b_layout, d_layout])?;
        let one = if shape.has_integer_sums() {
            1
        } else {
            1f32.to_bits()
        };
        // SAFETY: the caller passes factors of the sums' type, which has 32 bits.
        let bits = |factor| unsafe { attribute_or::<u32, _>(factor, size_of::<u32>(), INVALID) };
        require_or([bits(alpha)?, bits(beta)?] == [one, 0], NOT_SUPPORTED)?;
        let product = shape.at(a, b, d)?;
        memory::submit(stream.addr(), move || product.run())
            .map_err(|_| hipblasStatus_t::HIPBLAS_STATUS_EXECUTION_FAILED)
    })
}
