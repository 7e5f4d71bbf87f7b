//! Layouts, operations and preferences, with the attributes that hip-libs sets.

use std::ffi::c_void;
use std::sync::Arc;

use hip_backend_common::arguments::{attribute_or, store_or};
use hip_backend_common::handles::Handles;
use hip_sys::hipDataType;
use hipblaslt_sys::{
    hipblasComputeType_t, hipblasLtEpilogue_t, hipblasLtMatmulDesc_t,
    hipblasLtMatmulDescAttributes_t as Attribute, hipblasLtMatmulPreference_t,
    hipblasLtMatmulPreferenceAttributes_t, hipblasLtMatrixLayout_t,
    hipblasLtMatrixLayoutAttribute_t as LayoutAttribute, hipblasOperation_t, hipblasStatus_t,
};
use parking_lot::Mutex;

use super::element::Kind;
use super::epilogue::Epilogue;
use super::{INVALID, NOT_SUPPORTED, Status, call};

pub(super) static LAYOUTS: Handles<Mutex<Layout>, hipblasStatus_t> = Handles::new(INVALID);
pub(super) static OPERATIONS: Handles<Mutex<Operation>, hipblasStatus_t> = Handles::new(INVALID);
static PREFERENCES: Handles<(), hipblasStatus_t> = Handles::new(INVALID);

/// Its indices are the row, the column and the place in the batch.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub kind: Kind,
    pub lengths: [usize; 3],
    pub strides: [usize; 3],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Operation {
    pub has_integer_sums: bool,
    /// Of A and of B, as are the scales.
    pub is_transposed: [bool; 2],
    pub scales: [usize; 2],
    pub epilogue: Epilogue,
    pub bias: usize,
    pub bias_kind: Option<Kind>,
}

fn size(number: impl TryInto<usize>) -> Status<usize> {
    number.try_into().map_err(|_| INVALID)
}

pub(super) unsafe extern "C" fn hipblasLtMatrixLayoutCreate(
    layout: *mut hipblasLtMatrixLayout_t,
    kind: hipDataType,
    rows: u64,
    columns: u64,
    stride: i64,
) -> hipblasStatus_t {
    let make = || {
        Ok(LAYOUTS.insert(Arc::new(Mutex::new(Layout {
            kind: Kind::of(kind)?,
            lengths: [size(rows)?, size(columns)?, 1],
            strides: [1, size(stride)?, 0],
        }))))
    };
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store_or(layout, INVALID, make) })
}

pub(super) extern "C" fn hipblasLtMatrixLayoutDestroy(
    layout: hipblasLtMatrixLayout_t,
) -> hipblasStatus_t {
    call(|| LAYOUTS.remove(layout).map(drop))
}

pub(super) unsafe extern "C" fn hipblasLtMatrixLayoutSetAttribute(
    layout: hipblasLtMatrixLayout_t,
    attribute: LayoutAttribute,
    value: *mut c_void,
    bytes: usize,
) -> hipblasStatus_t {
    // SAFETY: the caller passes a value of that size, and each type read is a number.
    call(|| unsafe {
        let layout = LAYOUTS.get(layout)?;
        match attribute {
            LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT => {
                layout.lock().lengths[2] = size(attribute_or::<i32, _>(value, bytes, INVALID)?)?;
            }
            LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET => {
                layout.lock().strides[2] = size(attribute_or::<i64, _>(value, bytes, INVALID)?)?;
            }
            _ => return Err(NOT_SUPPORTED),
        }
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipblasLtMatmulDescCreate(
    operation: *mut hipblasLtMatmulDesc_t,
    sums: hipblasComputeType_t,
    factors: hipDataType,
) -> hipblasStatus_t {
    let make = || {
        let has_integer_sums = match (sums, Kind::of(factors)?) {
            (hipblasComputeType_t::HIPBLAS_COMPUTE_32F, Kind::F32) => false,
            (hipblasComputeType_t::HIPBLAS_COMPUTE_32I, Kind::I32) => true,
            _ => return Err(NOT_SUPPORTED),
        };
        Ok(OPERATIONS.insert(Arc::new(Mutex::new(Operation {
            has_integer_sums,
            ..Operation::default()
        }))))
    };
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store_or(operation, INVALID, make) })
}

pub(super) extern "C" fn hipblasLtMatmulDescDestroy(
    operation: hipblasLtMatmulDesc_t,
) -> hipblasStatus_t {
    call(|| OPERATIONS.remove(operation).map(drop))
}

pub(super) unsafe extern "C" fn hipblasLtMatmulDescSetAttribute(
    operation: hipblasLtMatmulDesc_t,
    attribute: Attribute,
    value: *mut c_void,
    bytes: usize,
) -> hipblasStatus_t {
    // SAFETY: the caller passes a value of that size, and each type read is a number.
    call(|| unsafe {
        let operation = OPERATIONS.get(operation)?;
        let mut operation = operation.lock();
        let address = || attribute_or::<usize, _>(value, bytes, INVALID);
        let is_transposed = || match attribute_or(value, bytes, INVALID)? {
            hipblasOperation_t::HIPBLAS_OP_N => Ok(false),
            hipblasOperation_t::HIPBLAS_OP_T => Ok(true),
            _ => Err(NOT_SUPPORTED),
        };
        match attribute {
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSA => {
                operation.is_transposed[0] = is_transposed()?
            }
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSB => {
                operation.is_transposed[1] = is_transposed()?
            }
            Attribute::HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER => operation.scales[0] = address()?,
            Attribute::HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER => operation.scales[1] = address()?,
            Attribute::HIPBLASLT_MATMUL_DESC_BIAS_POINTER => operation.bias = address()?,
            Attribute::HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE => {
                operation.bias_kind = Some(Kind::of(attribute_or(value, bytes, INVALID)?)?);
            }
            Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE => {
                let raw: hipblasLtEpilogue_t = attribute_or(value, bytes, INVALID)?;
                operation.epilogue = Epilogue::of(raw)?;
            }
            _ => return Err(NOT_SUPPORTED),
        }
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipblasLtMatmulPreferenceCreate(
    preference: *mut hipblasLtMatmulPreference_t,
) -> hipblasStatus_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe {
        store_or(preference, INVALID, || {
            Ok(PREFERENCES.insert(Arc::default()))
        })
    })
}

pub(super) extern "C" fn hipblasLtMatmulPreferenceDestroy(
    preference: hipblasLtMatmulPreference_t,
) -> hipblasStatus_t {
    call(|| PREFERENCES.remove(preference).map(drop))
}

/// There is one algorithm, which takes its scratch memory from the host.
pub(super) extern "C" fn hipblasLtMatmulPreferenceSetAttribute(
    preference: hipblasLtMatmulPreference_t,
    _: hipblasLtMatmulPreferenceAttributes_t,
    _: *mut c_void,
    _: usize,
) -> hipblasStatus_t {
    call(|| PREFERENCES.get(preference).map(drop))
}
