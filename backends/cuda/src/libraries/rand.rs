//! rocRAND on cuRAND. A generator is cuRAND's own.

use hip_backend_common::arguments::{require_or, store_or};
use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use rocrand_sys::{rocrand_generator, rocrand_rng_type, rocrand_status};

use super::lazy::Lazy;
use crate::search::Wanted;
use crate::sys::curand::{CURAND_RNG_PSEUDO_PHILOX4_32_10, Functions};

const NOT_CREATED: rocrand_status = rocrand_status::ROCRAND_STATUS_NOT_CREATED;
const WANTED: Wanted = Wanted {
    name: "cuRAND",
    variable: "HIP_CUDA_CURAND",
    package: "nvidia-curand",
    // It has kept its number since CUDA 10.
    file: |_| match cfg!(windows) {
        true => "curand64_10.dll".to_owned(),
        false => "libcurand.so.10".to_owned(),
    },
};

// SAFETY: the table is cuRAND's.
static CURAND: Lazy<Functions> = unsafe { Lazy::new(WANTED, Functions::resolve) };

// SAFETY: each function keeps the contract of rocRAND's of its name, or refuses.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new("rocrand", hip_backend_common::rocrand_symbols!(), || {
        CURAND.describe()
    })
};

fn call(body: impl FnOnce(&Functions) -> Result<(), rocrand_status>) -> rocrand_status {
    CURAND.call(
        rocrand_status::ROCRAND_STATUS_SUCCESS,
        rocrand_status::ROCRAND_STATUS_INTERNAL_ERROR,
        body,
    )
}

unsafe extern "C" fn rocrand_create_generator(
    generator: *mut rocrand_generator,
    kind: rocrand_rng_type,
) -> rocrand_status {
    // SAFETY: the caller passes a place for the generator, and cuRAND's output is a local.
    call(|curand| unsafe {
        let is_philox = kind == rocrand_rng_type::ROCRAND_RNG_PSEUDO_PHILOX4_32_10;
        require_or(is_philox, rocrand_status::ROCRAND_STATUS_TYPE_ERROR)?;
        store_or(generator, NOT_CREATED, || {
            let mut made = std::ptr::null_mut();
            curand.curandCreateGenerator(&mut made, CURAND_RNG_PSEUDO_PHILOX4_32_10)?;
            Ok(made.cast())
        })
    })
}

/// cuRAND stores normal numbers in pairs, so the address must be aligned for one.
fn paired<T>(values: *mut T) -> Result<*mut T, rocrand_status> {
    let is_aligned = values.addr().is_multiple_of(2 * size_of::<T>());
    require_or(
        is_aligned,
        rocrand_status::ROCRAND_STATUS_LENGTH_NOT_MULTIPLE,
    )
    .map(|()| values)
}

/// Defines a function that takes a generator, as one call of cuRAND.
macro_rules! forward {
    ($(fn $name:ident($($arg:ident: $type:ty),*) => $target:ident($($value:expr),*);)*) => {$(
        unsafe extern "C" fn $name(generator: rocrand_generator, $($arg: $type),*) -> rocrand_status {
            call(|curand| {
                require_or(!generator.is_null(), NOT_CREATED)?;
                // SAFETY: the two functions have the same contract.
                unsafe { curand.$target(generator.cast(), $($value),*) }
            })
        }
    )*};
}

forward! {
    fn rocrand_destroy_generator() => curandDestroyGenerator();
    fn rocrand_set_stream(stream: hipStream_t) => curandSetStream(stream.cast());
    fn rocrand_set_seed(seed: u64) => curandSetPseudoRandomGeneratorSeed(seed);
    fn rocrand_set_offset(offset: u64) => curandSetGeneratorOffset(offset);
    fn rocrand_initialize_generator() => curandGenerateSeeds();
    fn rocrand_generate_uniform(values: *mut f32, len: usize) => curandGenerateUniform(values, len);
    fn rocrand_generate_uniform_double(values: *mut f64, len: usize)
    => curandGenerateUniformDouble(values, len);
    fn rocrand_generate_normal(values: *mut f32, len: usize, mean: f32, deviation: f32)
    => curandGenerateNormal(paired(values)?, len, mean, deviation);
    fn rocrand_generate_normal_double(values: *mut f64, len: usize, mean: f64, deviation: f64)
    => curandGenerateNormalDouble(paired(values)?, len, mean, deviation);
}
