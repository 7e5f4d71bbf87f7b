use half::{bf16, f16};
use hip_safe::rtc::Compiler;
use hip_safe::{Launch, Pod, Result, Stream};
use hiptensor_test_util::harness::{self, Size, Test, TestResult};
use hiptensor_test_util::tests;

use crate::support::{Kernels, threads};

static KERNELS: Kernels =
    Kernels::new(|| Compiler::new(include_str!("numbers.hip")).option("-ffp-contract=off"));

pub fn tests() -> Vec<Test> {
    tests![
        float_maths_is_accurate,
        double_maths_is_accurate,
        special_values_are_classified,
        bit_functions_are_exact,
        floats_narrow_to_the_nearest_even,
        halves_widen_exactly,
        half_arithmetic_rounds_each_step,
        bfloat16_arithmetic_rounds_each_step,
        vectors_work_lane_by_lane,
        contraction_can_be_turned_off,
    ]
}

/// Runs one thread on a row of `length` that starts with `inputs`.
fn row<T: Pod>(stream: &Stream, name: &str, inputs: &[T], length: usize) -> Result<Vec<T>> {
    let mut values = inputs.to_vec();
    values.resize(length, T::zeroed());
    KERNELS.run(stream, name, threads(1), &values)
}

#[track_caller]
fn assert_near<T: Into<f64>>(results: Vec<T>, expected: &[f64], tolerance: f64) {
    for (number, (result, expected)) in results.into_iter().map(T::into).zip(expected).enumerate() {
        assert!(
            (result - expected).abs() <= tolerance * expected.abs(),
            "result {number} is {result}, not {expected}"
        );
    }
}

fn float_maths_is_accurate(stream: &Stream) -> TestResult {
    let (x, y) = (2.5_f64, -1.25_f64);
    let smooth = [
        x.sqrt(),
        1.0 / x.sqrt(),
        x.exp(),
        x.ln(),
        x.sin(),
        x.cos(),
        x.tanh(),
        x.powf(y),
        x.atan2(y),
    ];
    let expected = [
        &smooth[..],
        &[-2.0, 2.0, 1.25, y, x, x * y + x, 0.5, y.exp(), 1.0, 1.0],
    ]
    .concat();
    assert_near(
        row(stream, "float_maths", &[x as f32, y as f32], expected.len())?,
        &expected,
        1e-6,
    );
    Ok(())
}

fn double_maths_is_accurate(stream: &Stream) -> TestResult {
    let (x, y) = (2.3_f64, -1.7_f64);
    let expected = [
        x.sqrt(),
        x.exp(),
        x.log2(),
        x.sin(),
        x.powf(y),
        x / y,
        -1.0,
        -x,
        x.hypot(y),
    ];
    assert_near(
        row(stream, "double_maths", &[x, y], expected.len())?,
        &expected,
        2e-15,
    );
    Ok(())
}

fn special_values_are_classified(stream: &Stream) -> TestResult {
    let results = row(
        stream,
        "special_values",
        &[f32::NAN, f32::INFINITY, f32::MAX],
        5,
    )?;
    assert_eq!(results, [1.0, 1.0, 0.0, 1.0, 1.0]);
    Ok(())
}

fn bit_functions_are_exact(stream: &Stream) -> TestResult {
    let x = 0x0123_4560_u32;
    let high = ((u64::from(x) * u64::from(x)) >> 32) as u32;
    let expected = [
        9,
        9,
        7,
        32,
        19,
        6,
        0,
        x.reverse_bits(),
        high,
        0x0060_4523,
        9,
        x | (1 << 31),
        2,
    ];
    assert_eq!(
        row(stream, "bit_functions", &[x], expected.len())?,
        expected
    );
    Ok(())
}

/// Bit patterns of 16-bit floats: all of them, or a spread on a slow device.
fn patterns() -> impl Iterator<Item = u16> {
    (0..=u16::MAX).step_by(if harness::size() == Size::Small {
        331
    } else {
        1
    })
}

/// Applies a kernel to each value, and checks each result.
fn check_each(
    stream: &Stream,
    name: &str,
    mut values: Vec<u32>,
    expected: fn(u32) -> u32,
) -> TestResult {
    values.resize(values.len().next_multiple_of(64), 0);
    let results = KERNELS.run(
        stream,
        name,
        Launch::new(values.len() as u32 / 64, 64),
        &values,
    )?;
    for (value, result) in values.into_iter().zip(results) {
        assert_eq!(result, expected(value), "for {value:#x}");
    }
    Ok(())
}

fn floats_narrow_to_the_nearest_even(stream: &Stream) -> TestResult {
    let mut values = Vec::new();
    for bits in patterns() {
        let (low, high) = (f16::from_bits(bits), f16::from_bits(bits.wrapping_add(1)));
        let half_tie = low.to_f32().midpoint(high.to_f32()).to_bits();
        let bfloat_tie = (u32::from(bits) << 16) | 0x8000;
        values.extend(
            [half_tie, bfloat_tie]
                .into_iter()
                .flat_map(|tie| [tie.wrapping_sub(1), tie, tie.wrapping_add(1)]),
        );
    }
    values.extend([0.0, -0.0, 65519.9, 65520.0, f32::MAX, f32::NEG_INFINITY].map(f32::to_bits));
    values.retain(|&bits| !f32::from_bits(bits).is_nan());
    check_each(stream, "narrow", values, |bits| {
        let x = f32::from_bits(bits);
        (u32::from(f16::from_f32(x).to_bits()) << 16) | u32::from(bf16::from_f32(x).to_bits())
    })
}

fn halves_widen_exactly(stream: &Stream) -> TestResult {
    let values = patterns()
        .filter(|&bits| !f16::from_bits(bits).is_nan())
        .map(u32::from)
        .collect();
    check_each(stream, "widen", values, |bits| {
        f16::from_bits(bits as u16).to_f32().to_bits()
    })
}

fn half_arithmetic_rounds_each_step(stream: &Stream) -> TestResult {
    let [x, y] = [3.337, -0.0713].map(f16::from_f32);
    let fused = f16::from_f64(x.to_f64() * y.to_f64() + x.to_f64());
    let expected = [x + y, x - y, x * y, -x, fused, x * y, y * y, y];
    assert_eq!(
        row(stream, "half_arithmetic", &[x, y], expected.len())?,
        expected
    );
    Ok(())
}

fn bfloat16_arithmetic_rounds_each_step(stream: &Stream) -> TestResult {
    let [x, y, three] = [3.337, -0.0713, 3.0].map(bf16::from_f32);
    let expected = [x + y, x - y, x * y, -x, x * three];
    assert_eq!(
        row(stream, "bfloat16_arithmetic", &[x, y], expected.len())?,
        expected
    );
    Ok(())
}

fn vectors_work_lane_by_lane(stream: &Stream) -> TestResult {
    let floats = row(stream, "float_vectors", &[[1.0_f32, 2.0, 4.0, 8.0]], 2)?;
    assert_eq!(floats, [[17.0, 10.0, 8.0, 10.0], [-7.0, -1.0, 0.5, 0.875]]);
    assert_eq!(
        row(stream, "integer_vectors", &[[7, -9]], 2)?,
        [[11, -1], [52, 1]]
    );
    Ok(())
}

fn contraction_can_be_turned_off(stream: &Stream) -> TestResult {
    let (x, y) = (1.0 + f32::EPSILON, 1.0 - f32::EPSILON);
    assert_ne!(x.mul_add(y, -1.0), 0.0);
    assert_eq!(row(stream, "multiply_then_add", &[x, y, -1.0], 3)?[0], 0.0);
    Ok(())
}
