//! A pass is weak if zeros would pass too. The device rules out most references by their size alone.

use fastrand::Rng;
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{Comparison, Complex, Tolerance, bf16, f8e4m3fnuz, f8e5m2, f16};

use crate::number::Number;
use crate::{agreed, for_types};

pub fn tests() -> Vec<Test> {
    let mut all = tests![one_element_makes_a_pass_strong];
    all.extend(for_types!(
        values_near_the_limit_count_as_for_zeros: i8, f8e5m2, f8e4m3fnuz, f16, bf16, f32, f64, Complex<f32>
    ));
    all
}

fn one_element_makes_a_pass_strong(stream: &Stream) -> TestResult {
    for (tolerance, small, large) in [
        (Tolerance::HipTensor, 1e-6f32, 1.001e-5),
        (Tolerance::Default, 1e-44, 1e-42),
    ] {
        let mut values = vec![small; 20_000];
        assert!(agreed(stream, &values, &values, tolerance)?.is_weak());
        for position in [0, 5_555, 19_999] {
            values[position] = large;
            assert!(!agreed(stream, &values, &values, tolerance)?.is_weak());
            values[position] = small;
        }
    }
    Ok(())
}

fn values_near_the_limit_count_as_for_zeros<T: Number>(stream: &Stream) -> TestResult {
    let absolute = |absolute| Tolerance::AbsoluteRelative {
        absolute,
        relative: 0.0,
    };
    // Each with about the largest reference that a zero passes for.
    let tolerances = [
        (Tolerance::Relative(0.2), 0.25),
        (Tolerance::Relative(1e-3), 1e-3),
        (Tolerance::Exact, 0.0),
        (absolute(3.0), 3.0),
        (absolute(2.9), 2.9),
        (Tolerance::Torch, 1e-5),
    ];
    let kinds = if size() == Size::Small {
        1
    } else {
        tolerances.len()
    };
    let (mut rng, zeros) = (Rng::with_seed(1), [T::zeroed(); 300]);
    let step = 1.0 + T::DATA_TYPE.epsilon();
    for (tolerance, limit) in tolerances.into_iter().take(kinds) {
        let how = Comparison::new(tolerance).accept_matching_non_finite();
        let mut verdicts = Vec::new();
        for value in [
            0.0,
            0.8 * limit,
            limit / step,
            limit,
            limit * step,
            9.0,
            f64::NAN,
        ] {
            for sign in [1.0, -1.0] {
                let mut values = zeros;
                values[rng.usize(..zeros.len())] = T::of(sign * value);
                let is_weak = agreed(stream, &values, &values, how)?.is_weak();
                let zeros_pass = how.on_host(&zeros, &values)?.passed();
                assert_eq!(is_weak, zeros_pass, "{} for {tolerance:?}", sign * value);
                verdicts.push(is_weak);
            }
        }
        assert!(verdicts.contains(&true) && verdicts.contains(&false));
    }
    Ok(())
}
