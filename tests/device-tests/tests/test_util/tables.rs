//! Verdicts and values that PyTorch and ml_dtypes gave. `data/generate.py` writes the tables.

use hip_safe::Stream;
use hiptensor_test_util::convert::{from_complex, from_f64, to_f64};
use hiptensor_test_util::harness::{Test, TestResult};
use hiptensor_test_util::{
    Comparable, Comparison, Complex, Element, Tolerance, bf16, f8e4m3fn, f8e4m3fnuz, f8e5m2,
    f8e5m2fnuz, f16,
};

use crate::{agreed, for_types};

pub fn tests() -> Vec<Test> {
    let mut all = for_types!(fp8_is_that_of_ml_dtypes: f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz);
    macro_rules! add {
        ($($a:ty | $b:ty),*) => {$(
            let name = concat!("torch::", stringify!($a), "_against_", stringify!($b));
            all.push(Test::new(name, verdicts_are_those_of_torch::<$a, $b>));
        )*};
    }
    type C<T> = Complex<T>;
    add!(f16 | f16, bf16 | bf16, f32 | f32, f64 | f64);
    add!(C<f32> | C<f32>, C<f64> | C<f64>, f16 | f32, bf16 | f16, f32 | f64);
    all
}

/// The fields that follow `key` in the rows that start with it.
fn rows<'a>(table: &'a str, key: &str) -> Vec<Vec<&'a str>> {
    let rests = table.lines().filter_map(|line| line.strip_prefix(key));
    rests.map(|rest| rest.split('\t').collect()).collect()
}

fn number(hex: &str) -> f64 {
    f64::from_bits(u64::from_str_radix(hex, 16).unwrap())
}

fn element<T: Element>(field: &str) -> T {
    let (re, im) = field.split_once(' ').unwrap_or((field, "0"));
    from_complex(Complex::new(number(re), number(im)))
}

fn verdicts_are_those_of_torch<A: Comparable<B>, B: Element>(stream: &Stream) -> TestResult {
    let key = format!("{}\t{}\t", A::DATA_TYPE, B::DATA_TYPE);
    let rows = rows(include_str!("data/torch.tsv"), &key);
    assert!(rows.len() > 60);
    let a: Vec<A> = rows.iter().map(|row| element(row[0])).collect();
    let b: Vec<B> = rows.iter().map(|row| element(row[1])).collect();
    let strict = Comparison::new(Tolerance::Torch);
    for (how, column) in [(strict, 2), (strict.accept_matching_non_finite(), 3)] {
        let mut failures = 0;
        for (at, row) in rows.iter().enumerate() {
            let report = how.on_host(&a[at..=at], &b[at..=at])?;
            let (a, b) = (a[at], b[at]);
            assert_eq!(
                report.passed(),
                row[column] == "1",
                "{a:?}, {b:?}: {report}"
            );
            failures += report.mismatches();
        }
        assert_eq!(agreed(stream, &a, &b, how)?.mismatches(), failures);
    }
    Ok(())
}

fn fp8_is_that_of_ml_dtypes<T: Comparable<f32>>(stream: &Stream) -> TestResult {
    let rows = rows(include_str!("data/fp8.tsv"), &format!("{}\t", T::DATA_TYPE));
    let codes: Vec<T> = (0..=u8::MAX).map(bytemuck::cast).collect();
    assert_eq!(rows.len(), codes.len());
    let assert_same = |ours: T, theirs: f64| {
        let ours = to_f64(ours);
        let same = ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan();
        assert!(same, "{ours} should be {theirs}");
    };
    for (&code, row) in codes.iter().zip(&rows) {
        let (value, tie) = (number(row[0]), number(row[1]));
        assert_same(code, value);
        assert_same(from_f64(value), value);
        let [_, rounded @ ..] = u32::from_str_radix(row[2], 16)?.to_be_bytes();
        // Closer to the tie than an f32 can be, which rounding twice would get wrong.
        let near = [tie.next_down(), tie, tie.next_up()];
        for (value, code) in near.into_iter().zip(rounded).filter(|_| tie.is_finite()) {
            assert_same(from_f64(value), number(rows[usize::from(code)][0]));
        }
    }
    let values: Vec<f32> = rows.iter().map(|row| number(row[0]) as f32).collect();
    let exact = Comparison::new(Tolerance::Exact).accept_matching_non_finite();
    let report = agreed(stream, &codes, &values, exact)?;
    assert!(report.passed(), "{report}");
    assert_eq!(report.result_non_finite(), report.reference_non_finite());
    Ok(())
}
