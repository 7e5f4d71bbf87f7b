//! The default tolerance follows the data: wrong results fail at any scale, and correct ones pass.

use hip_safe::Stream;
use hiptensor_test_util::convert::{from_f64, to_f64};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparable, Comparison, Complex, ComputeType, Element, Fill, TensorDescriptor, Tolerance, bf16,
    f8e4m3fn, f8e5m2, f16, host,
};

use crate::{Result, agreed, for_types};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        what_hiptensors_rule_passes_fails,
        a_compute_type_widens_the_share_alone,
        the_mean_leaves_out_what_is_not_finite,
        the_mean_survives_the_ends_of_the_range,
        a_mean_at_the_edge_of_two_limits_is_summed_exactly,
        padding_is_not_in_the_mean,
        large_values_do_not_hide_the_rest,
    ];
    all.extend(for_types!(correct_kernels_pass: f32, f16, bf16, f8e4m3fn, f8e5m2));
    all.extend(for_types!(a_mask_hides_nothing: f64, f32, f16, bf16, f8e5m2));
    all
}

fn random(fill: Fill<f32>, len: usize) -> Result<Vec<f32>> {
    let mut values = vec![0.0; len];
    fill.on_host(&mut values)?;
    Ok(values)
}

fn scaled<T: Element>(values: &[impl Element], factor: f64) -> Vec<T> {
    Vec::from_iter(values.iter().map(|&value| from_f64(factor * to_f64(value))))
}

fn what_hiptensors_rule_passes_fails(stream: &Stream) -> TestResult {
    fn fails<A: Comparable<B>, B: Element>(
        stream: &Stream,
        a: &[A],
        b: &[B],
        least: usize,
    ) -> TestResult {
        assert!(host::compare(a, b, Tolerance::HipTensor)?.passed());
        let report = agreed(stream, a, b, Tolerance::Default)?;
        assert!(report.mismatches() >= least, "{report}");
        Ok(())
    }
    let right: Vec<f8e5m2> = scaled(&random(Fill::fast_uniform(-1.0..=1.0, 1), 4096)?, 1.0);
    fails(stream, &scaled::<f8e5m2>(&right, 2.0), &right, 3000)?;

    let weights = random(Fill::fast_normal(0.0, 0.02, 1), 4096)?;
    let [wrong, right] = [1.15, 1.0].map(|factor| scaled::<bf16>(&weights, factor));
    fails(stream, &wrong, &right, 3000)?;

    let (mut peak_alone, mut softmax) = (vec![f16::ZERO; 50_000], vec![1.4e-5f32; 50_000]);
    (peak_alone[0], softmax[0]) = (f16::from_f32(0.3), 0.3);
    fails(stream, &peak_alone, &softmax, 49_999)?;

    fails(
        stream,
        &[bf16::ZERO; 64],
        &[bf16::from_f32(1.0 / 64.0); 64],
        64,
    )?;
    for large in [1.0, 500.0] {
        let (mut zeroed, mut right) = ([bf16::ZERO; 1024], [bf16::from_f32(0.01); 1024]);
        (zeroed[7], right[7]) = (bf16::from_f32(large), bf16::from_f32(large));
        fails(stream, &zeroed, &right, 1023)?;
    }
    Ok(())
}

fn a_compute_type_widens_the_share_alone(stream: &Stream) -> TestResult {
    let right = random(Fill::fast_normal(0.0, 0.001, 1), 1000)?;
    let passes = |factor, tolerance| -> Result<bool> {
        Ok(agreed(stream, &scaled::<f32>(&right, factor), &right, tolerance)?.passed())
    };
    let in_bf16 = Tolerance::Compute(ComputeType::Bf16);
    assert!(passes(1.01, in_bf16)? && !passes(1.01, Tolerance::Default)?);
    assert!(!passes(1.15, in_bf16)? && !passes(0.0, in_bf16)?);
    Ok(())
}

fn the_mean_leaves_out_what_is_not_finite(stream: &Stream) -> TestResult {
    let how = Comparison::default().accept_matching_non_finite();
    let masked = [2.0, f32::NEG_INFINITY, -4.0, f32::NAN].repeat(100);
    let report = agreed(stream, &masked, &masked, how)?;
    assert_eq!((report.passed(), report.tolerance()), (true, 1e-5 * 3.0));

    let bytes = scaled::<f8e4m3fn>(&masked, 1.0);
    assert_eq!(agreed(stream, &bytes, &bytes, how)?.tolerance(), 3.0 / 8.0);
    let pairs: &[Complex<f32>] = bytemuck::cast_slice(&masked);
    assert_eq!(agreed(stream, pairs, pairs, how)?.tolerance(), 1e-5 * 3.0);
    Ok(())
}

fn a_mask_hides_nothing<T: Comparable<T>>(stream: &Stream) -> TestResult {
    let masks = [-1e4, -5e4, -1e9, f32::MIN.into(), f64::MIN].map(from_f64::<T>);
    for mask in masks.into_iter().filter(|&mask| to_f64(mask).is_finite()) {
        let right = [from_f64(0.5), mask, mask, from_f64(-0.5)].repeat(250);
        let mut wrong = right.clone();
        wrong[400] = from_f64(0.25);
        assert!(agreed(stream, &right, &right, Tolerance::Default)?.passed());
        let report = agreed(stream, &wrong, &right, Tolerance::Default)?;
        assert_eq!(report.mismatches(), 1, "{report}");
    }
    Ok(())
}

fn large_values_do_not_hide_the_rest(stream: &Stream) -> TestResult {
    for (large, others) in [
        (1e5, 1023),
        (5000.0, 63),
        (1100.0, 15),
        (-1000.0, 1),
        (1e30, 3),
    ] {
        let with =
            |rest: f64| scaled::<bf16>(&[vec![large], vec![rest; others]].concat().repeat(8), 1.0);
        let report = agreed(stream, &with(0.0), &with(1.0), Tolerance::Default)?;
        assert_eq!(report.mismatches(), 8 * others, "{report}");
        assert!(
            report.to_string().contains("far under the mean"),
            "{report}"
        );
    }
    // Data of one large scale keeps its limit.
    let right = random(Fill::fast_normal(0.0, 1000.0, 1), 4096)?;
    let noisy = Vec::from_iter(right.iter().map(|&value| bf16::from_f32(value + 5.0)));
    assert!(agreed(stream, &noisy, &right, Tolerance::Default)?.passed());
    Ok(())
}

fn the_mean_survives_the_ends_of_the_range(stream: &Stream) -> TestResult {
    fn check<T: Comparable<T>>(stream: &Stream, size: f64, mean: f64) -> TestResult {
        let mut values = scaled::<T>(&[1.0; 600], size);
        let right = values.clone();
        values[77] = from_f64(0.999 * size);
        let report = agreed(stream, &values, &right, Tolerance::Default)?;
        assert_eq!(
            (report.mismatches(), report.tolerance()),
            (1, 1e-5 * mean),
            "{report}"
        );
        Ok(())
    }
    let power = |exponent| 2f64.powi(exponent);
    check::<f64>(stream, 1.5 * power(1023), 1.5 * power(1023))?;
    check::<f64>(stream, f64::MAX, (2.0 - 1.0 / 64.0) * power(1023))?;
    check::<f64>(stream, power(-1000), power(-1000))?;
    check::<f64>(stream, f64::MIN_POSITIVE / 4.0, f64::MIN_POSITIVE)?;
    check::<f32>(stream, 1.5 * power(127), 1.5 * power(127))?;
    check::<f32>(stream, power(-128), power(-126))
}

/// The limit steps where 1.001 times the mean reaches 1. Sums in f32 cannot tell on which side these are.
fn a_mean_at_the_edge_of_two_limits_is_summed_exactly(stream: &Stream) -> TestResult {
    let mut values = random(Fill::fast_uniform(0.0..1.9, 1), 4096)?;
    values[..2].fill(0.0);
    let missing = 4096.0 / 1.001 - values.iter().map(|&value| f64::from(value)).sum::<f64>();
    values[0] = missing.floor() as f32 - 1.0;
    for (step, mean) in [(-1e-6, 127.0 / 128.0), (1e-6, 1.0)] {
        values[1] = (missing - f64::from(values[0]) + step) as f32;
        for _ in 0..2 {
            let report = agreed(stream, &values, &values, Tolerance::Default)?;
            assert_eq!(report.tolerance(), 1e-5 * mean);
            values.reverse();
        }
    }
    Ok(())
}

fn padding_is_not_in_the_mean(stream: &Stream) -> TestResult {
    let padded = TensorDescriptor::with_strides(&[37, 50], &[1, 41])?;
    let transposed = TensorDescriptor::with_strides(&[37, 50], &[53, 1])?;
    let filled = |tensor: &TensorDescriptor| -> Result<Vec<f32>> {
        let mut values = vec![1e9; tensor.span()];
        Fill::value(-0.75).tensor(tensor).on_host(&mut values)?;
        Ok(values)
    };
    for second in [&padded, &transposed] {
        let how = Comparison::default().tensors(&padded, second);
        let report = agreed(stream, &filled(&padded)?, &filled(second)?, how)?;
        assert_eq!((report.passed(), report.tolerance()), (true, 1e-5 * 0.75));
    }
    Ok(())
}

/// The usual kernels, written once for the kernel's f32 and the reference's f64.
macro_rules! kernels {
    ($name:ident, $float:ty) => {
        fn $name(inputs: &[f32], width: usize) -> [Vec<$float>; 4] {
            // Each of 64 lanes sums its share, and then they are added.
            let sum = |terms: Vec<$float>| -> $float {
                let lanes = (0..64).map(|lane| terms.iter().skip(lane).step_by(64).sum::<$float>());
                lanes.sum()
            };
            let inputs = Vec::from_iter(inputs.iter().map(|&x| <$float>::from(x)));
            let [mut softmax, mut norm, mut gelu, mut products] = [const { Vec::new() }; 4];
            for row in inputs.chunks(width) {
                let top = row.iter().copied().fold(<$float>::MIN, <$float>::max);
                let powers = Vec::from_iter(row.iter().map(|x| (3.0 * (x - top)).exp()));
                let total = sum(powers.clone());
                softmax.extend(powers.iter().map(|power| power / total));

                let mean = sum(row.to_vec()) / width as $float;
                let squares = sum(row.iter().map(|x| (x - mean) * (x - mean)).collect());
                let deviation = (squares / width as $float + 1e-5).sqrt();
                norm.extend(row.iter().map(|x| (x - mean) / deviation));

                let gate = |x: $float| (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh();
                gelu.extend(row.iter().map(|&x| 0.5 * x * (1.0 + gate(x))));

                let product = |other: &[$float]| {
                    sum(row
                        .iter()
                        .zip(other.iter().rev())
                        .map(|(x, y)| x * y)
                        .collect())
                };
                products.extend(inputs.chunks(width).map(|other| product(other) / 16.0));
            }
            [softmax, norm, gelu, products]
        }
    };
}
kernels!(in_f32, f32);
kernels!(in_f64, f64);

fn correct_kernels_pass<T: Comparable<T> + Comparable<f64>>(stream: &Stream) -> TestResult {
    let shapes = [[1, 1], [1, 2], [2, 3], [5, 64], [8, 1000], [3, 65_536]];
    let shapes = &shapes[..if size() == Size::Small { 4 } else { 6 }];
    for (seed, &[rows, width]) in (0..).zip(shapes) {
        let inputs = random(Fill::fast_normal(0.0, 1.0, seed), rows * width)?;
        let inputs = scaled::<f32>(&scaled::<T>(&inputs, 1.0), 1.0);
        for (computed, exact) in in_f32(&inputs, width).iter().zip(in_f64(&inputs, width)) {
            let (result, rounded) = (scaled::<T>(computed, 1.0), scaled::<T>(&exact, 1.0));
            let reports = [
                host::compare(&result, &exact, Tolerance::Default)?,
                agreed(stream, &result, &rounded, Tolerance::Default)?,
            ];
            for report in reports {
                assert!(report.passed(), "{rows} by {width}: {report}");
            }
        }
    }
    Ok(())
}
