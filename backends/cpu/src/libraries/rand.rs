//! rocRAND's calls, with a sequence of the processor's own.

use std::f64::consts::TAU;
use std::sync::Arc;

use bytemuck::Pod;
use fastrand::Rng;
use hip_backend_common::arguments::{require_or, store_or};
use hip_backend_common::call::failure_of;
use hip_backend_common::handles::Handles;
use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use parking_lot::Mutex;
use rocrand_sys::{rocrand_generator, rocrand_rng_type, rocrand_status};

use super::memory::{self, Memory};

const NOT_CREATED: rocrand_status = rocrand_status::ROCRAND_STATUS_NOT_CREATED;
const OUT_OF_RANGE: rocrand_status = rocrand_status::ROCRAND_STATUS_OUT_OF_RANGE;

// SAFETY: each function keeps the contract of rocRAND's of its name, or refuses.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new("rocrand", hip_backend_common::rocrand_symbols!(), || {
        Ok("fastrand, on the processor".to_owned())
    })
};

static GENERATORS: Handles<Mutex<Generator>, rocrand_status> = Handles::new(NOT_CREATED);

struct Generator {
    stream: usize,
    seed: u64,
    /// It gives each call a sequence of its own.
    calls: Rng,
}

fn call(body: impl FnOnce() -> Result<(), rocrand_status>) -> rocrand_status {
    failure_of(body, rocrand_status::ROCRAND_STATUS_INTERNAL_ERROR)
        .unwrap_or(rocrand_status::ROCRAND_STATUS_SUCCESS)
}

unsafe extern "C" fn rocrand_create_generator(
    generator: *mut rocrand_generator,
    kind: rocrand_rng_type,
) -> rocrand_status {
    let make = || {
        let is_philox = kind == rocrand_rng_type::ROCRAND_RNG_PSEUDO_PHILOX4_32_10;
        require_or(is_philox, rocrand_status::ROCRAND_STATUS_TYPE_ERROR)?;
        Ok(GENERATORS.insert(Arc::new(Mutex::new(Generator {
            stream: 0,
            seed: 0,
            calls: Rng::with_seed(0),
        }))))
    };
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store_or(generator, NOT_CREATED, make) })
}

extern "C" fn rocrand_destroy_generator(generator: rocrand_generator) -> rocrand_status {
    call(|| GENERATORS.remove(generator).map(drop))
}

extern "C" fn rocrand_set_stream(
    generator: rocrand_generator,
    stream: hipStream_t,
) -> rocrand_status {
    call(|| {
        GENERATORS
            .get(generator)
            .map(|generator| generator.lock().stream = stream.addr())
    })
}

extern "C" fn rocrand_set_seed(generator: rocrand_generator, seed: u64) -> rocrand_status {
    call(|| {
        let generator = GENERATORS.get(generator)?;
        let mut generator = generator.lock();
        (generator.seed, generator.calls) = (seed, Rng::with_seed(seed));
        Ok(())
    })
}

/// Only the start of a sequence can be returned to.
extern "C" fn rocrand_set_offset(generator: rocrand_generator, offset: u64) -> rocrand_status {
    call(|| {
        require_or(offset == 0, OUT_OF_RANGE)?;
        let generator = GENERATORS.get(generator)?;
        let mut generator = generator.lock();
        generator.calls = Rng::with_seed(generator.seed);
        Ok(())
    })
}

extern "C" fn rocrand_initialize_generator(generator: rocrand_generator) -> rocrand_status {
    call(|| GENERATORS.get(generator).map(drop))
}

/// As in rocRAND, the call fixes the numbers, so each replay of a capture gives the same ones.
fn generate<T: Pod>(
    generator: rocrand_generator,
    values: *mut T,
    len: usize,
    draw: impl Fn(&mut Rng) -> T + Send + Sync + 'static,
) -> rocrand_status {
    call(|| {
        let generator = GENERATORS.get(generator)?;
        let bytes = len.checked_mul(size_of::<T>());
        let values =
            (bytes.and_then(|bytes| Memory::writable(values, bytes))).ok_or(OUT_OF_RANGE)?;
        let (stream, seed) = {
            let mut generator = generator.lock();
            (generator.stream, generator.calls.u64(..))
        };
        let work = move || {
            let mut source = Rng::with_seed(seed);
            (0..len).for_each(|at| values.write(at, draw(&mut source)));
        };
        memory::submit(stream, work).map_err(|_| rocrand_status::ROCRAND_STATUS_LAUNCH_FAILURE)
    })
}

/// Above 0 and at most 1, also once it is rounded to `f32`.
fn uniform(source: &mut Rng) -> f64 {
    1.0 - source.f64()
}

/// Box and Muller's transform.
fn normal(source: &mut Rng) -> f64 {
    (-2.0 * uniform(source).ln()).sqrt() * (TAU * uniform(source)).cos()
}

macro_rules! distributions {
    ($($type:ty: $uniform:ident, $normal:ident;)*) => {$(
        extern "C" fn $uniform(generator: rocrand_generator, values: *mut $type, len: usize) -> rocrand_status {
            generate(generator, values, len, |source| uniform(source) as $type)
        }

        extern "C" fn $normal(
            generator: rocrand_generator, values: *mut $type, len: usize, mean: $type, deviation: $type,
        ) -> rocrand_status {
            generate(generator, values, len, move |source| mean + deviation * normal(source) as $type)
        }
    )*};
}

distributions! {
    f32: rocrand_generate_uniform, rocrand_generate_normal;
    f64: rocrand_generate_uniform_double, rocrand_generate_normal_double;
}
