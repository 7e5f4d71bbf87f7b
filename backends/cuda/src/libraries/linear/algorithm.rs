//! cuBLASLt's algorithms. They are larger than hipBLASLt's, and hold only for an alignment.

use std::ffi::c_void;
use std::ptr;

use hipblaslt_sys::{
    hipblasLtHandle_t, hipblasLtMatmulAlgo_t, hipblasLtMatmulDesc_t, hipblasLtMatrixLayout_t,
};
use parking_lot::RwLock;

use super::{INVALID, NOT_SUPPORTED, Status};
use crate::sys::cublas_lt::*;

/// No kernel needs more. Algorithms are chosen for it, and a call with less chooses again.
pub(super) const FULL_ALIGNMENT: u32 = 16;

/// Each algorithm that has been given out. There are only so many kernels, so it stays small.
static KNOWN: RwLock<Vec<[u64; 8]>> = RwLock::new(Vec::new());

/// An algorithm of hipBLASLt's that holds this one's place in the list, counted from 1.
pub(super) fn remember(best: &cublasLtMatmulHeuristicResult_t) -> hipblasLtMatmulAlgo_t {
    let mut known = KNOWN.write();
    let place = known.iter().position(|data| *data == best.algo.data);
    let place = place.unwrap_or_else(|| {
        known.push(best.algo.data);
        known.len() - 1
    });
    hipblasLtMatmulAlgo_t {
        data: (place as u128 + 1).to_le_bytes(),
        max_workspace_bytes: best.workspace_bytes,
    }
}

#[inline]
pub(super) fn recall(algorithm: &hipblasLtMatmulAlgo_t) -> Status<cublasLtMatmulAlgo_t> {
    let place = (u128::from_le_bytes(algorithm.data) as usize).wrapping_sub(1);
    let data = *KNOWN.read().get(place).ok_or(INVALID)?;
    Ok(cublasLtMatmulAlgo_t { data })
}

/// A preference for the four matrices' alignments, which keeps partial sums in the compute type.
pub(super) struct Preference<'a> {
    lt: &'a Functions,
    raw: cublasLtMatmulPreference_t,
}

impl<'a> Preference<'a> {
    pub fn new(lt: &'a Functions, [a, b, c, d]: [u32; 4]) -> Status<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the output is a local.
        unsafe { lt.cublasLtMatmulPreferenceCreate(&mut raw) }?;
        let preference = Self { lt, raw };
        for (attribute, value) in [
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, a),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, b),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, d),
            (
                CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE,
            ),
        ] {
            preference.set(attribute, value)?;
        }
        Ok(preference)
    }

    fn set<T: Copy>(&self, attribute: cublasLtMatmulPreferenceAttributes_t, value: T) -> Status {
        let (value, bytes) = ((&raw const value).cast(), size_of::<T>());
        // SAFETY: the preference is live, and the value has that size.
        unsafe {
            self.lt
                .cublasLtMatmulPreferenceSetAttribute(self.raw, attribute, value, bytes)
        }
    }

    pub fn into_raw(self) -> cublasLtMatmulPreference_t {
        std::mem::ManuallyDrop::new(self).raw
    }
}

impl Drop for Preference<'_> {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        _ = unsafe { self.lt.cublasLtMatmulPreferenceDestroy(self.raw) };
    }
}

/// The descriptors of a product, with the layouts of A, B, C and D.
pub(super) struct Product {
    pub handle: cublasLtHandle_t,
    pub operation: cublasLtMatmulDesc_t,
    pub layouts: [cublasLtMatrixLayout_t; 4],
}

impl Product {
    /// # Safety
    /// All of them stay live for as long as this does.
    #[inline]
    pub unsafe fn new(
        handle: hipblasLtHandle_t,
        operation: hipblasLtMatmulDesc_t,
        layouts: [hipblasLtMatrixLayout_t; 4],
    ) -> Self {
        Self {
            handle: handle.cast(),
            operation: operation.cast(),
            layouts: layouts.map(<*mut _>::cast),
        }
    }

    #[inline]
    pub fn bias(&self, lt: &Functions) -> Status<*const c_void> {
        let (mut bias, mut written) = (ptr::null::<c_void>(), 0);
        let (place, bytes) = ((&raw mut bias).cast(), size_of_val(&bias));
        let attribute = CUBLASLT_MATMUL_DESC_BIAS_POINTER;
        // SAFETY: the descriptor is live, and the outputs are locals.
        unsafe {
            lt.cublasLtMatmulDescGetAttribute(self.operation, attribute, place, bytes, &mut written)
        }?;
        Ok(bias)
    }

    /// The best algorithm, if there is any.
    ///
    /// # Safety
    /// The preference is live.
    pub unsafe fn search(
        &self,
        lt: &Functions,
        preference: cublasLtMatmulPreference_t,
    ) -> Status<Option<cublasLtMatmulHeuristicResult_t>> {
        let (mut best, mut found) = (cublasLtMatmulHeuristicResult_t::default(), 0);
        let (handle, operation, [a, b, c, d]) = (self.handle, self.operation, self.layouts);
        // SAFETY: the descriptors are live, and there is room for one answer.
        let outcome = unsafe {
            lt.cublasLtMatmulAlgoGetHeuristic(
                handle, operation, a, b, c, d, preference, 1, &mut best, &mut found,
            )
        };
        match outcome {
            Err(NOT_SUPPORTED) => Ok(None),
            _ => outcome.map(|()| (found > 0).then_some(best)),
        }
    }

    /// The best algorithm for these alignments. cuBLASLt keeps a cache of such searches.
    #[cold]
    pub fn search_for(
        &self,
        lt: &Functions,
        alignments: [u32; 4],
        workspace_bytes: usize,
    ) -> Status<cublasLtMatmulAlgo_t> {
        let preference = Preference::new(lt, alignments)?;
        preference.set(
            CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
            workspace_bytes as u64,
        )?;
        // SAFETY: the preference is live.
        let best = unsafe { self.search(lt, preference.raw) }?;
        Ok(best.ok_or(NOT_SUPPORTED)?.algo)
    }
}
