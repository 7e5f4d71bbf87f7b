//! rocRAND's raw bindings, for a call that only AMD answers.

use hip_libs::f16;
use hip_libs::rocrand_sys::{self, __half, rocrand_rng_type};
use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult};

pub fn tests() -> Vec<Test> {
    let test = Test::new("halves_pass_by_value", halves_pass_by_value);
    vec![test.ignore_if(crate::is_not_amd)]
}

/// C++ declares `__half` as a class, which the bindings must pass as it does.
fn halves_pass_by_value(stream: &Stream) -> TestResult {
    const LEN: usize = 1024;
    let (mut generator, mut values) = (std::ptr::null_mut(), stream.zeros::<f16>(LEN)?);
    let [mean, deviation] = [10.0, 0.5].map(|it| __half {
        x: f16::from_f32(it).to_bits(),
    });
    let (start, kind) = (
        values.as_mut_ptr().cast(),
        rocrand_rng_type::ROCRAND_RNG_PSEUDO_PHILOX4_32_10,
    );
    stream
        .work("rocRAND")
        .write(&mut values)
        .enqueue(|raw| -> TestResult {
            // SAFETY: the generator is live, and writes only the declared memory.
            unsafe {
                rocrand_sys::rocrand_create_generator(&mut generator, kind).result()?;
                rocrand_sys::rocrand_set_stream(generator, raw).result()?;
                Ok(rocrand_sys::rocrand_generate_normal_half(
                    generator, start, LEN, mean, deviation,
                )
                .result()?)
            }
        })?;
    let mean = values.to_vec()?.iter().map(|it| it.to_f32()).sum::<f32>() / LEN as f32;
    // SAFETY: its work has finished.
    unsafe { rocrand_sys::rocrand_destroy_generator(generator) }.result()?;
    assert!((mean - 10.0).abs() < 0.1, "{mean}");
    Ok(())
}
