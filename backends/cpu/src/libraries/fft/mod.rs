//! hipFFT's calls, for dense batches.
#![allow(non_snake_case)]

mod transform;

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use hip_backend_common::arguments::store_or;
use hip_backend_common::call::failure_of;
use hip_backend_common::handles::Handles;
use hip_sys::backend::Replacement;
use hip_sys::{double2, float2, hipStream_t};
use hipfft_sys::{HIPFFT_FORWARD, hipfftHandle, hipfftResult, hipfftType};
use num_complex::{Complex32, Complex64};
use parking_lot::Mutex;

use self::transform::Transform;
use super::element::Element;
use super::memory::{self, Memory};

// SAFETY: each function keeps the contract of hipFFT's of its name, or refuses.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new("hipfft", hip_backend_common::hipfft_symbols!(), || {
        Ok("rustfft, on the processor".to_owned())
    })
};

static PLANS: Handles<Mutex<Plan>, hipfftResult> = Handles::new(hipfftResult::HIPFFT_INVALID_PLAN);

/// About what rustfft and the copies here take for each element of a signal.
const HOST_BYTES_PER_ELEMENT: usize = 64;

#[derive(Clone, Default)]
struct Plan {
    stream: usize,
    kind: hipfftType,
    batch: usize,
    transform: Option<Arc<Transform>>,
}

fn call(body: impl FnOnce() -> Result<(), hipfftResult>) -> hipfftResult {
    failure_of(body, hipfftResult::HIPFFT_INTERNAL_ERROR).unwrap_or(hipfftResult::HIPFFT_SUCCESS)
}

unsafe extern "C" fn hipfftCreate(plan: *mut hipfftHandle) -> hipfftResult {
    let null = hipfftResult::HIPFFT_INVALID_VALUE;
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store_or(plan, null, || Ok(PLANS.insert(Arc::default()))) })
}

extern "C" fn hipfftDestroy(plan: hipfftHandle) -> hipfftResult {
    call(|| PLANS.remove(plan).map(drop))
}

extern "C" fn hipfftSetStream(plan: hipfftHandle, stream: hipStream_t) -> hipfftResult {
    call(|| {
        PLANS
            .get(plan)
            .map(|plan| plan.lock().stream = stream.addr())
    })
}

/// The work here takes its scratch memory from the host.
extern "C" fn hipfftSetWorkArea(plan: hipfftHandle, _: *mut c_void) -> hipfftResult {
    call(|| PLANS.get(plan).map(drop))
}

extern "C" fn hipfftSetAutoAllocation(plan: hipfftHandle, _: c_int) -> hipfftResult {
    call(|| PLANS.get(plan).map(drop))
}

unsafe extern "C" fn hipfftMakePlanMany64(
    plan: hipfftHandle,
    rank: c_int,
    lengths: *mut i64,
    input_lengths: *mut i64,
    _: i64,
    _: i64,
    output_lengths: *mut i64,
    _: i64,
    _: i64,
    kind: hipfftType,
    batch: i64,
    work_bytes: *mut usize,
) -> hipfftResult {
    call(|| {
        let plan = PLANS.get(plan)?;
        if !(1..=3).contains(&rank) || lengths.is_null() || work_bytes.is_null() {
            return Err(hipfftResult::HIPFFT_INVALID_VALUE);
        }
        if !input_lengths.is_null() || !output_lengths.is_null() {
            return Err(hipfftResult::HIPFFT_NOT_IMPLEMENTED);
        }
        let positive = |&number: &i64| {
            (usize::try_from(number).ok().filter(|&number| number > 0))
                .ok_or(hipfftResult::HIPFFT_INVALID_SIZE)
        };
        // SAFETY: the caller passes a length for each axis.
        let lengths = unsafe { std::slice::from_raw_parts(lengths, rank as usize) };
        let lengths = lengths
            .iter()
            .map(positive)
            .collect::<Result<Vec<_>, _>>()?;
        let batch = positive(&batch)?;
        // The host's allocator ends the process when it fails.
        (lengths
            .iter()
            .try_fold(HOST_BYTES_PER_ELEMENT, |bytes, &length| {
                bytes.checked_mul(length)
            }))
        .filter(|&bytes| {
            bytes < crate::settings::physical_memory() && bytes.checked_mul(batch).is_some()
        })
        .ok_or(hipfftResult::HIPFFT_ALLOC_FAILED)?;
        let transform = Some(Arc::new(Transform::new(&lengths)));
        let mut plan = plan.lock();
        *plan = Plan {
            kind,
            batch,
            transform,
            ..*plan
        };
        // SAFETY: the caller passes a place for the result.
        unsafe { work_bytes.write(0) };
        Ok(())
    })
}

fn execute<I: Element, O: Element>(
    plan: hipfftHandle,
    kind: hipfftType,
    from: *mut I,
    to: *mut O,
    sign: c_int,
) -> hipfftResult {
    call(|| {
        let plan = PLANS.get(plan)?.lock().clone();
        let transform = (plan.transform.filter(|_| plan.kind == kind))
            .ok_or(hipfftResult::HIPFFT_INVALID_PLAN)?;
        let from_real = matches!(kind, hipfftType::HIPFFT_R2C | hipfftType::HIPFFT_D2Z);
        let to_real = matches!(kind, hipfftType::HIPFFT_C2R | hipfftType::HIPFFT_Z2D);
        let is_real = from_real || to_real;
        if is_real && from.addr() == to.addr() {
            return Err(hipfftResult::HIPFFT_NOT_IMPLEMENTED);
        }
        let len = |is_half| {
            if is_half {
                transform.half_len()
            } else {
                transform.len()
            }
        };
        let (inputs, outputs) = (len(to_real), len(from_real));
        let find = if is_real {
            Memory::writable
        } else {
            Memory::new
        };
        let from = find(from, plan.batch * inputs * size_of::<I>());
        let to = Memory::writable(to, plan.batch * outputs * size_of::<O>());
        let (from, to) = from.zip(to).ok_or(hipfftResult::HIPFFT_INVALID_VALUE)?;
        let work = move || {
            for signal in 0..plan.batch {
                let places = signal * inputs..(signal + 1) * inputs;
                let values = places
                    .clone()
                    .map(|at| from.read::<I>(at).widen())
                    .collect();
                let results = match (from_real, to_real) {
                    (true, _) => transform.real_to_half(values),
                    (_, true) => transform.half_to_real(values),
                    _ => transform.complex(values, sign != HIPFFT_FORWARD),
                };
                for (at, value) in (signal * outputs..).zip(results) {
                    to.write(at, O::narrow(value));
                }
                // rocFFT may use a real transform's input as scratch, so nothing may rely on it.
                if is_real {
                    places.for_each(|at| {
                        from.write(at, I::narrow(Complex64::new(f64::NAN, f64::NAN)))
                    });
                }
            }
        };
        memory::submit(plan.stream, work).map_err(|_| hipfftResult::HIPFFT_EXEC_FAILED)
    })
}

extern "C" fn hipfftExecC2C(
    plan: hipfftHandle,
    from: *mut float2,
    to: *mut float2,
    sign: c_int,
) -> hipfftResult {
    execute::<Complex32, Complex32>(plan, hipfftType::HIPFFT_C2C, from.cast(), to.cast(), sign)
}

extern "C" fn hipfftExecR2C(plan: hipfftHandle, from: *mut f32, to: *mut float2) -> hipfftResult {
    execute::<f32, Complex32>(plan, hipfftType::HIPFFT_R2C, from, to.cast(), 0)
}

extern "C" fn hipfftExecC2R(plan: hipfftHandle, from: *mut float2, to: *mut f32) -> hipfftResult {
    execute::<Complex32, f32>(plan, hipfftType::HIPFFT_C2R, from.cast(), to, 0)
}

extern "C" fn hipfftExecZ2Z(
    plan: hipfftHandle,
    from: *mut double2,
    to: *mut double2,
    sign: c_int,
) -> hipfftResult {
    execute::<Complex64, Complex64>(plan, hipfftType::HIPFFT_Z2Z, from.cast(), to.cast(), sign)
}

extern "C" fn hipfftExecD2Z(plan: hipfftHandle, from: *mut f64, to: *mut double2) -> hipfftResult {
    execute::<f64, Complex64>(plan, hipfftType::HIPFFT_D2Z, from, to.cast(), 0)
}

extern "C" fn hipfftExecZ2D(plan: hipfftHandle, from: *mut double2, to: *mut f64) -> hipfftResult {
    execute::<Complex64, f64>(plan, hipfftType::HIPFFT_Z2D, from.cast(), to, 0)
}
