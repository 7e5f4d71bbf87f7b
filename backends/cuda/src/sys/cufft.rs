//! Fourier transforms, from `cufft.h`.

use std::ffi::{c_int, c_void};

use hip_sys::{double2, float2};
use hipfft_sys::hipfftResult;

use super::cuda::CUstream;
use super::declare::declare;

declare! {
    handles {}
    enums {
        cufftResult {}
        cufftType {}
    }
    constants {}
    structs {}
    functions Functions, cufftResult, hipfftResult, from_cufft {
        fn cufftCreate(plan: *mut c_int);
        fn cufftDestroy(plan: c_int);
        fn cufftSetAutoAllocation(plan: c_int, allocates: c_int);
        fn cufftSetWorkArea(plan: c_int, area: *mut c_void);
        fn cufftSetStream(plan: c_int, stream: CUstream);
        fn cufftMakePlanMany64(plan: c_int, rank: c_int, lengths: *mut i64,
            input_lengths: *mut i64, input_stride: i64, input_distance: i64,
            output_lengths: *mut i64, output_stride: i64, output_distance: i64,
            kind: cufftType, batch: i64, work_bytes: *mut usize);
        fn cufftExecC2C(plan: c_int, input: *mut float2, output: *mut float2, direction: c_int);
        fn cufftExecR2C(plan: c_int, input: *mut f32, output: *mut float2);
        fn cufftExecC2R(plan: c_int, input: *mut float2, output: *mut f32);
        fn cufftExecZ2Z(plan: c_int, input: *mut double2, output: *mut double2, direction: c_int);
        fn cufftExecD2Z(plan: c_int, input: *mut f64, output: *mut double2);
        fn cufftExecZ2D(plan: c_int, input: *mut double2, output: *mut f64);
    }
}

/// The two libraries number their results alike, as far as hipFFT's go.
fn from_cufft(code: u32) -> hipfftResult {
    match code {
        ..=16 => hipfftResult(code as _),
        _ => hipfftResult::HIPFFT_INTERNAL_ERROR,
    }
}
