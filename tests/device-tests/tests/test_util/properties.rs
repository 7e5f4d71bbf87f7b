//! On seeded random data, the device, the host and a plain loop give the same report.

use fastrand::Rng;
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size};
use hiptensor_test_util::{
    Bool, Comparable, Comparison, Complex, DataType, Report, Tolerance, bf16, f8e4m3fn, f8e4m3fnuz,
    f8e5m2, f8e5m2fnuz, f16,
};

use crate::number::Number;

#[derive(Clone, Copy, Debug)]
enum Measure {
    Relative,
    AbsoluteRelative,
    Ulps,
    Torch,
    Default,
}

pub fn tests() -> Vec<Test> {
    let mut all = Vec::new();
    macro_rules! add {
        ($measure:ident: $($a:ty | $b:ty),*) => {$(
            let name = concat!(stringify!($measure), "::", stringify!($a), "_against_", stringify!($b));
            all.push(Test::new(name, |stream| check::<$a, $b>(stream, Measure::$measure)));
        )*};
    }
    type C<T> = Complex<T>;
    add!(Relative: f16 | f16, bf16 | bf16, f32 | f32, f64 | f64);
    add!(Relative: C<f16> | C<f16>, C<bf16> | C<bf16>, C<f32> | C<f32>, C<f64> | C<f64>);
    add!(Relative: i8 | i8, u8 | u8, i16 | i16, u16 | u16, i32 | i32, u32 | u32, i64 | i64, u64 | u64);
    add!(Relative: f16 | f32, f64 | bf16, C<f32> | C<f64>);
    add!(AbsoluteRelative: bf16 | bf16, f32 | f32, f64 | f64, i32 | i32);
    add!(Ulps: f16 | f32, f32 | f32, f64 | f64, i64 | i64, f8e5m2fnuz | f8e5m2fnuz);
    add!(Relative: f8e4m3fn | f8e4m3fn, f8e5m2 | f8e5m2, f8e4m3fnuz | f64, Bool | Bool);
    add!(Relative: f8e4m3fnuz | f8e4m3fnuz, f8e5m2fnuz | f8e5m2fnuz);
    add!(Torch: f16 | f16, bf16 | bf16, C<bf16> | C<bf16>, C<f64> | C<f64>, f8e5m2 | f8e5m2);
    add!(Default: f16 | f16, bf16 | bf16, f32 | f32, f64 | f64, f16 | f32, C<f32> | C<f32>);
    add!(Default: f8e4m3fn | f8e4m3fn, f8e5m2 | f8e5m2, f8e5m2fnuz | f8e5m2fnuz);
    all
}

fn check<A: Number + Comparable<B>, B: Number>(stream: &Stream, measure: Measure) -> TestResult {
    let (cases, longest) = match size() {
        Size::Small => (STYLES, 10_000 / size_of::<A>()),
        Size::Normal => (8 * STYLES, 12_000),
        Size::Huge => (60 * STYLES, 12_000),
    };
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        // A GPU needs millions of elements before a block takes a second tile.
        let len = match seed / STYLES {
            0 if size() == Size::Huge => 5_000_000 / size_of::<A>().div_ceil(2),
            0 => longest,
            _ => rng.usize(1..1500),
        };
        let (result, reference) = data::<A, B>(&mut rng, seed % STYLES, len);
        let accept = rng.bool();
        let (tolerance, mut errors) = judge_plainly(&mut rng, measure, accept, &result, &reference);
        let mut how = Comparison::new(tolerance);
        if accept {
            how = how.accept_matching_non_finite();
        }
        if let Measure::Torch = measure {
            // `tables` holds single elements to PyTorch. Alone, an element meets no filter.
            for (error, (&a, &b)) in errors.iter_mut().zip(result.iter().zip(&reference)) {
                *error = how.on_host(&[a], &[b])?.max_error();
            }
        }
        let context = format!("seed {seed}, {len} elements, {how:?}");
        let report = how.on_host(&result, &reference)?;
        if let Measure::Default = measure {
            assert_follows_the_mean::<A, B>(&report, &reference);
        }
        assert_is_plain(&report, &errors, &result, &reference, &context);
        let zeros = how.on_host(&vec![A::zeroed(); len], &reference)?;
        assert_eq!(
            report.is_weak(),
            report.passed() && zeros.passed(),
            "{context}"
        );

        let start = rng.usize(..17);
        let other_start = if rng.bool() { start } else { rng.usize(..17) };
        let a =
            stream.upload(&[&vec![A::of(77.0); start], &result[..], &[A::of(77.0)]].concat())?;
        let b = stream.upload(
            &[
                &vec![B::of(1.0); other_start],
                &reference[..],
                &[B::of(1.0)],
            ]
            .concat(),
        )?;
        let (a, b) = (
            a.slice(start..start + len)?,
            b.slice(other_start..other_start + len)?,
        );
        assert_eq!(how.on_device(&a, &b)?, report, "{context}");
    }
    Ok(())
}

const STYLES: u64 = 7;

fn data<A: Number, B: Number>(rng: &mut Rng, style: u64, len: usize) -> (Vec<A>, Vec<B>) {
    const SPECIAL: [f64; 10] = [
        0.0,
        -0.0,
        f64::NAN,
        f64::INFINITY,
        -f64::INFINITY,
        1e-45,
        5e-324,
        65504.0,
        3e38,
        -1.7e308,
    ];
    let usual = if A::DATA_TYPE.is_integer() {
        100.0
    } else {
        1.0
    };
    let any = [
        1e-310, 1e-41, 1e-20, 1e-6, 1.0, 3e4, 1e18, 1e30, 3e38, 1e308,
    ];
    let scale = if rng.bool() {
        usual
    } else {
        any[rng.usize(..any.len())]
    };
    let noise = A::DATA_TYPE.epsilon().max(1e-15) * 3.0;
    let mut parts = Vec::new();
    let mut pair = |index: usize| {
        let (value, jitter) = (scale * (rng.f64() * 2.0 - 1.0), rng.f64() - 0.5);
        match style {
            0 => (value * (1.0 + noise * jitter), value),
            1 => (value + scale * index as f64 / len as f64, value),
            2 => (
                scale * f64::from(rng.i8(-2..3)),
                scale * f64::from(rng.i8(-2..3)),
            ),
            3 => (scale, jitter * noise * noise),
            4 if rng.usize(..len) < 12 => (SPECIAL[rng.usize(..10)], SPECIAL[rng.usize(..10)]),
            5 if rng.usize(..len) < 12 => (value * jitter, value),
            _ => (value, value),
        }
    };
    let elements = (0..len).map(|index| {
        parts.clear();
        parts.extend([pair(index), pair(index)]);
        let (mut a, mut b) = (parts.iter().map(|p| p.0), parts.iter().map(|p| p.1));
        (
            A::from_parts(|| a.next().unwrap()),
            B::from_parts(|| b.next().unwrap()),
        )
    });
    let (mut result, mut reference): (Vec<A>, Vec<B>) = elements.unzip();
    if style == 6 {
        rng.fill(bytemuck::cast_slice_mut(&mut result));
        rng.fill(bytemuck::cast_slice_mut(&mut reference));
    }
    (result, reference)
}

/// Picks a tolerance, often one on the very edge of an element's error, and gives every error.
fn judge_plainly<A: Number, B: Number>(
    rng: &mut Rng,
    measure: Measure,
    accept: bool,
    result: &[A],
    reference: &[B],
) -> (Tolerance, Vec<f64>) {
    let mut weight = || [0.0, 1e-200, 1e-30, 1e-7, 1e-7, 1e-3, 0.5, 1.0, 1e25][rng.usize(..9)];
    let (absolute, relative): (f64, f64) = (weight(), weight());
    let coarser = if A::DATA_TYPE.epsilon() >= B::DATA_TYPE.epsilon() {
        A::DATA_TYPE
    } else {
        B::DATA_TYPE
    };
    let scale = |a: f64, b: f64, unit: f64| match measure {
        Measure::Relative => a.abs() + b.abs() + unit,
        Measure::AbsoluteRelative | Measure::Torch => relative.mul_add(b.abs(), absolute * unit),
        Measure::Ulps => spacing(coarser, b),
        Measure::Default => 1.0,
    };
    let part_error = |a: f64, b: f64, exact_distance: Option<f64>| {
        let distance = exact_distance.unwrap_or((a - b).abs());
        if !a.is_finite() || !b.is_finite() {
            let matching = a == b || a.is_nan() && b.is_nan();
            if accept && matching {
                0.0
            } else {
                f64::INFINITY
            }
        } else if distance == 0.0 {
            0.0
        } else if let Measure::Default = measure {
            (-share(coarser)).mul_add(b.abs(), distance).max(0.0)
        } else if distance.is_finite() && scale(a, b, 1.0).is_finite() {
            distance / scale(a, b, 1.0)
        } else {
            (a / 2.0 - b / 2.0).abs() / scale(a / 2.0, b / 2.0, 0.5)
        }
    };
    let error = |(a, b): (&A, &B)| {
        let distance = a
            .integer()
            .zip(b.integer())
            .map(|(a, b)| (a - b).abs() as f64);
        let parts = a.parts().into_iter().zip(b.parts());
        parts
            .map(|(a, b)| part_error(a, b, distance))
            .fold(0.0, f64::max)
    };
    let errors: Vec<f64> = result.iter().zip(reference).map(error).collect();
    let edge = errors[rng.usize(..errors.len())];
    let limit = [
        edge,
        edge.next_down().max(0.0),
        0.0,
        1e-3,
        2.0,
        f64::INFINITY,
    ][rng.usize(..6)];
    let tolerance = match measure {
        Measure::Relative => Tolerance::Relative(limit),
        Measure::AbsoluteRelative => Tolerance::AbsoluteRelative { absolute, relative },
        Measure::Ulps => Tolerance::Ulps(limit),
        Measure::Torch => Tolerance::Torch,
        Measure::Default => Tolerance::Default,
    };
    (tolerance, errors)
}

/// The share of `|b|` that the default allows.
fn share(data_type: DataType) -> f64 {
    match data_type.is_float8() {
        true => data_type.epsilon(),
        false => (2.0 * data_type.epsilon()).max(1e-5),
    }
}

/// The result's type is the coarser.
fn assert_follows_the_mean<A: Number, B: Number>(report: &Report, reference: &[B]) {
    let mut sizes = Vec::from_iter(reference.iter().flat_map(|element| element.parts()));
    sizes.retain(|size| size.is_finite());
    let mean: f64 = sizes
        .iter()
        .filter(|&&size| size > -8192.0)
        .map(|size| size.abs() / sizes.len() as f64)
        .sum();
    let limit = share(A::DATA_TYPE) * mean.max(smallest_normal(A::DATA_TYPE));
    let cap = share(A::DATA_TYPE).max(1.0 / 64.0);
    let is_capped = report.tolerance() == cap && cap < limit && !report.passed();
    assert!(
        (0.984..1.002).contains(&(report.tolerance() / limit)) || is_capped,
        "not {limit}: {report}"
    );
}

fn smallest_normal(data_type: DataType) -> f64 {
    match data_type.component() {
        DataType::F8E4M3Fn => f8e4m3fn::MIN_POSITIVE.to_f64(),
        DataType::F8E5M2Fnuz => f8e5m2fnuz::MIN_POSITIVE.to_f64(),
        DataType::F16 | DataType::F8E5M2 => f16::MIN_POSITIVE.into(),
        DataType::F32 | DataType::Bf16 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

fn spacing(data_type: DataType, value: f64) -> f64 {
    if data_type.is_integer() {
        return 1.0;
    }
    let value = value.abs().max(smallest_normal(data_type));
    f64::from_bits(value.to_bits() >> 52 << 52) * data_type.epsilon()
}

fn assert_is_plain<A: Number, B: Number>(
    report: &Report,
    errors: &[f64],
    result: &[A],
    reference: &[B],
    context: &str,
) {
    let is_wrong = |&index: &usize| errors[index] > report.tolerance();
    let wrong: Vec<_> = (0..errors.len()).filter(is_wrong).collect();
    let largest = errors.iter().copied().fold(0.0, f64::max);
    let worst = errors
        .iter()
        .position(|&error| error == largest && error > 0.0);
    let found = (
        report.mismatches(),
        report.max_error(),
        report.worst_index(),
    );
    assert_eq!(found, (wrong.len(), largest, worst), "{context}");

    let covered = wrong.first().map(|&first| first..=wrong[wrong.len() - 1]);
    assert_eq!(
        report.mismatch_ranges(),
        Vec::from_iter(covered),
        "{context}"
    );

    let listed = report.first_mismatches().iter().map(|m| (m.index, m.error));
    let expected = wrong.iter().take(8).map(|&index| (index, errors[index]));
    assert!(listed.eq(expected), "{context}: {report}");

    fn non_finite<T: Number>(side: &[T]) -> [usize; 2] {
        let count = |test: fn(f64) -> bool| {
            side.iter()
                .filter(|e| e.parts().into_iter().any(test))
                .count()
        };
        [count(f64::is_nan), count(f64::is_infinite)]
    }
    let counts = [report.result_non_finite(), report.reference_non_finite()];
    let expected = [non_finite(result), non_finite(reference)];
    assert_eq!(counts.map(|c| [c.nan, c.infinite]), expected, "{context}");
}
