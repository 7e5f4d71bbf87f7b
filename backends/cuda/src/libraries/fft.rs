//! hipFFT on cuFFT. A plan's address is one more than cuFFT's number for it.

use std::ffi::{c_int, c_void};
use std::ptr;

use hip_sys::backend::Replacement;
use hip_sys::{double2, float2, hipStream_t};
use hipfft_sys::{hipfftHandle, hipfftResult, hipfftType};

use super::lazy::Lazy;
use crate::search::Wanted;
use crate::sys::cufft::{Functions, cufftType};

const WANTED: Wanted = Wanted {
    name: "cuFFT",
    variable: "HIP_CUDA_CUFFT",
    package: "nvidia-cufft",
    // It is numbered one below CUDA.
    file: |major| match cfg!(windows) {
        true => format!("cufft64_{}.dll", major - 1),
        false => format!("libcufft.so.{}", major - 1),
    },
};

// SAFETY: the table is cuFFT's.
static CUFFT: Lazy<Functions> = unsafe { Lazy::new(WANTED, Functions::resolve) };

// SAFETY: each function keeps the contract of hipFFT's of its name.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new("hipfft", hip_backend_common::hipfft_symbols!(), || {
        CUFFT.describe()
    })
};

fn call(body: impl FnOnce(&Functions) -> Result<(), hipfftResult>) -> hipfftResult {
    CUFFT.call(
        hipfftResult::HIPFFT_SUCCESS,
        hipfftResult::HIPFFT_SETUP_FAILED,
        body,
    )
}

unsafe extern "C" fn hipfftCreate(plan: *mut hipfftHandle) -> hipfftResult {
    if plan.is_null() {
        return hipfftResult::HIPFFT_INVALID_VALUE;
    }
    // SAFETY: the first output is a local, and the caller passes a place for the second.
    call(|cufft| unsafe {
        let mut number = 0;
        cufft.cufftCreate(&mut number)?;
        plan.write(ptr::without_provenance_mut(number as usize + 1));
        Ok(())
    })
}

/// Defines a function that takes a plan, as one call of cuFFT.
macro_rules! forward {
    ($(fn $name:ident($($arg:ident: $type:ty),*) => $target:ident($($value:expr),*);)*) => {$(
        unsafe extern "C" fn $name(plan: hipfftHandle, $($arg: $type),*) -> hipfftResult {
            let Ok(plan) = c_int::try_from(plan.addr().wrapping_sub(1)) else {
                return hipfftResult::HIPFFT_INVALID_PLAN;
            };
            // SAFETY: the two functions have the same contract.
            call(|cufft| unsafe { cufft.$target(plan, $($value),*) })
        }
    )*};
}

forward! {
    fn hipfftDestroy() => cufftDestroy();
    fn hipfftSetAutoAllocation(allocates: c_int) => cufftSetAutoAllocation(allocates);
    fn hipfftSetWorkArea(area: *mut c_void) => cufftSetWorkArea(area);
    fn hipfftSetStream(stream: hipStream_t) => cufftSetStream(stream.cast());
    fn hipfftMakePlanMany64(rank: c_int, lengths: *mut i64,
        input_lengths: *mut i64, input_stride: i64, input_distance: i64,
        output_lengths: *mut i64, output_stride: i64, output_distance: i64,
        kind: hipfftType, batch: i64, work_bytes: *mut usize)
    => cufftMakePlanMany64(rank, lengths, input_lengths, input_stride, input_distance,
        output_lengths, output_stride, output_distance, cufftType(kind.0 as _), batch, work_bytes);
    fn hipfftExecC2C(from: *mut float2, to: *mut float2, sign: c_int) => cufftExecC2C(from, to, sign);
    fn hipfftExecR2C(from: *mut f32, to: *mut float2) => cufftExecR2C(from, to);
    fn hipfftExecC2R(from: *mut float2, to: *mut f32) => cufftExecC2R(from, to);
    fn hipfftExecZ2Z(from: *mut double2, to: *mut double2, sign: c_int) => cufftExecZ2Z(from, to, sign);
    fn hipfftExecD2Z(from: *mut f64, to: *mut double2) => cufftExecD2Z(from, to);
    fn hipfftExecZ2D(from: *mut double2, to: *mut f64) => cufftExecZ2D(from, to);
}
