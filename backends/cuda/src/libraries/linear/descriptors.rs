//! Layouts, operations and preferences, with the attributes that hip-libs sets.

use std::ffi::c_void;

use hip_backend_common::arguments::{attribute_or, require_or, store_or};
use hip_sys::hipDataType;
use hipblaslt_sys::{
    hipblasComputeType_t, hipblasLtMatmulDesc_t, hipblasLtMatmulDescAttributes_t as Attribute,
    hipblasLtMatmulPreference_t, hipblasLtMatmulPreferenceAttributes_t as Limit,
    hipblasLtMatrixLayout_t, hipblasLtMatrixLayoutAttribute_t as LayoutAttribute,
    hipblasOperation_t, hipblasStatus_t,
};

use super::algorithm::{FULL_ALIGNMENT, Preference};
use super::{INVALID, NOT_SUPPORTED, Status, call};
use crate::sys::cublas::*;
use crate::sys::cublas_lt::*;

/// A value that has the same number in both libraries.
fn shared<T: PartialEq>(table: &[(&str, T)], value: T) -> Status<T> {
    require_or(
        table.iter().any(|(_, known)| *known == value),
        NOT_SUPPORTED,
    )
    .map(|()| value)
}

fn data(kind: hipDataType) -> Status<cudaDataType> {
    Ok(cudaDataType(shared(&SHARED_TYPES, kind)?.0 as _))
}

fn compute(kind: hipblasComputeType_t) -> Status<cublasComputeType_t> {
    match kind {
        hipblasComputeType_t::HIPBLAS_COMPUTE_32F => Ok(CUBLAS_COMPUTE_32F),
        hipblasComputeType_t::HIPBLAS_COMPUTE_32I => Ok(cublasComputeType_t(CUBLAS_COMPUTE_32I)),
        _ => Err(NOT_SUPPORTED),
    }
}

fn transposition(operation: hipblasOperation_t) -> Status<u32> {
    match operation {
        hipblasOperation_t::HIPBLAS_OP_N => Ok(CUBLAS_OP_N.0),
        hipblasOperation_t::HIPBLAS_OP_T => Ok(CUBLAS_OP_T.0),
        _ => Err(NOT_SUPPORTED),
    }
}

fn layout_attribute(attribute: LayoutAttribute) -> Status<cublasLtMatrixLayoutAttribute_t> {
    match attribute {
        LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT => {
            Ok(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
        }
        LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET => {
            Ok(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)
        }
        _ => Err(NOT_SUPPORTED),
    }
}

fn limit(limit: Limit) -> Status<cublasLtMatmulPreferenceAttributes_t> {
    match limit {
        Limit::HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES => {
            Ok(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
        }
        _ => Err(NOT_SUPPORTED),
    }
}

/// Defines a function as one call of cuBLASLt.
macro_rules! forward {
    ($(fn $name:ident($($arg:ident: $type:ty),*) => $target:ident($($value:expr),*);)*) => {$(
        pub(super) unsafe extern "C" fn $name($($arg: $type),*) -> hipblasStatus_t {
            // SAFETY: the two functions have the same contract.
            call(|lt| unsafe { lt.$target($($value),*) })
        }
    )*};
}

forward! {
    fn hipblasLtMatrixLayoutCreate(layout: *mut hipblasLtMatrixLayout_t, kind: hipDataType,
        rows: u64, columns: u64, stride: i64)
    => cublasLtMatrixLayoutCreate(layout.cast(), data(kind)?, rows, columns, stride);
    fn hipblasLtMatrixLayoutDestroy(layout: hipblasLtMatrixLayout_t) => cublasLtMatrixLayoutDestroy(layout.cast());
    fn hipblasLtMatrixLayoutSetAttribute(layout: hipblasLtMatrixLayout_t, attribute: LayoutAttribute,
        value: *mut c_void, bytes: usize)
    => cublasLtMatrixLayoutSetAttribute(layout.cast(), layout_attribute(attribute)?, value, bytes);

    fn hipblasLtMatmulDescCreate(operation: *mut hipblasLtMatmulDesc_t, sums: hipblasComputeType_t,
        factors: hipDataType)
    => cublasLtMatmulDescCreate(operation.cast(), compute(sums)?, data(factors)?);
    fn hipblasLtMatmulDescDestroy(operation: hipblasLtMatmulDesc_t) => cublasLtMatmulDescDestroy(operation.cast());

    fn hipblasLtMatmulPreferenceDestroy(preference: hipblasLtMatmulPreference_t)
    => cublasLtMatmulPreferenceDestroy(preference.cast());
    fn hipblasLtMatmulPreferenceSetAttribute(preference: hipblasLtMatmulPreference_t, attribute: Limit,
        value: *mut c_void, bytes: usize)
    => cublasLtMatmulPreferenceSetAttribute(preference.cast(), limit(attribute)?, value, bytes);
}

pub(super) unsafe extern "C" fn hipblasLtMatmulPreferenceCreate(
    preference: *mut hipblasLtMatmulPreference_t,
) -> hipblasStatus_t {
    call(|lt| {
        let make = || Ok(Preference::new(lt, [FULL_ALIGNMENT; 4])?.into_raw().cast());
        // SAFETY: the caller passes a place for the result.
        unsafe { store_or(preference, INVALID, make) }
    })
}

pub(super) unsafe extern "C" fn hipblasLtMatmulDescSetAttribute(
    operation: hipblasLtMatmulDesc_t,
    attribute: Attribute,
    value: *mut c_void,
    bytes: usize,
) -> hipblasStatus_t {
    // SAFETY: the caller passes a live descriptor and a value of that size. Each type read is a number.
    call(|lt| unsafe {
        let forward = |own| lt.cublasLtMatmulDescSetAttribute(operation.cast(), own, value, bytes);
        let set = |own, number: u32| {
            let (value, bytes) = ((&raw const number).cast(), size_of_val(&number));
            lt.cublasLtMatmulDescSetAttribute(operation.cast(), own, value, bytes)
        };
        let transposed = || transposition(attribute_or(value, bytes, INVALID)?);
        match attribute {
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSA => {
                set(CUBLASLT_MATMUL_DESC_TRANSA, transposed()?)
            }
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSB => {
                set(CUBLASLT_MATMUL_DESC_TRANSB, transposed()?)
            }
            Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE => {
                shared(&SHARED_EPILOGUES, attribute_or(value, bytes, INVALID)?)?;
                forward(CUBLASLT_MATMUL_DESC_EPILOGUE)
            }
            Attribute::HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE => {
                data(attribute_or(value, bytes, INVALID)?)?;
                forward(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE)
            }
            Attribute::HIPBLASLT_MATMUL_DESC_BIAS_POINTER => {
                forward(CUBLASLT_MATMUL_DESC_BIAS_POINTER)
            }
            Attribute::HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER => {
                forward(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER)
            }
            Attribute::HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER => {
                forward(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER)
            }
            _ => Err(NOT_SUPPORTED),
        }
    })
}
