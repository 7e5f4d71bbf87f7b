//! hipBLASLt's descriptions of a product. They are host memory that only the call itself reads.

use std::ffi::c_void;
use std::ptr;

use hip_safe::hip_sys::hipDataType;
use hipblaslt_sys::*;

use crate::Result;
use crate::error::checked;

macro_rules! descriptors {
    ($($name:ident($raw:ty): $create:ident($($arg:ident: $type:ty),*), $set:ident($attribute:ty), $destroy:ident;)*) => {$(
        pub(super) struct $name($raw);

        // SAFETY: the library ties no descriptor to a thread.
        unsafe impl Send for $name {}

        impl $name {
            pub fn new($($arg: $type),*) -> Result<Self> {
                let mut raw = ptr::null_mut();
                // SAFETY: the output is a local, and the rest are plain values.
                unsafe { checked!($create(&mut raw, $($arg),*)) }?;
                Ok(Self(raw))
            }

            #[inline]
            pub fn set<T: Copy>(&mut self, attribute: $attribute, value: T) -> Result<()> {
                let value = (&raw const value).cast::<c_void>();
                // SAFETY: the descriptor is live, and the call only copies the value's bytes.
                unsafe { checked!($set(self.0, attribute, value, size_of::<T>())) }
            }

            #[inline]
            pub fn raw(&self) -> $raw {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this is its only owner.
                _ = unsafe { $destroy(self.0) };
            }
        }
    )*};
}

descriptors! {
    Layout(hipblasLtMatrixLayout_t):
        hipblasLtMatrixLayoutCreate(kind: hipDataType, rows: u64, columns: u64, stride: i64),
        hipblasLtMatrixLayoutSetAttribute(hipblasLtMatrixLayoutAttribute_t),
        hipblasLtMatrixLayoutDestroy;
    Operation(hipblasLtMatmulDesc_t):
        hipblasLtMatmulDescCreate(sums: hipblasComputeType_t, factors: hipDataType),
        hipblasLtMatmulDescSetAttribute(hipblasLtMatmulDescAttributes_t),
        hipblasLtMatmulDescDestroy;
    Preference(hipblasLtMatmulPreference_t):
        hipblasLtMatmulPreferenceCreate(),
        hipblasLtMatmulPreferenceSetAttribute(hipblasLtMatmulPreferenceAttributes_t),
        hipblasLtMatmulPreferenceDestroy;
}
