//! A reference's own tolerance passes every correct result, and fails one that lacks a term.

use fastrand::Rng;
use hip_safe::Stream;
use hiptensor_test_util::convert::{from_f64, to_f64};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparable, ComputeType, Contraction, Fill, Floating, Permutation, Reduce, Reduction,
    TensorDescriptor, Tolerance, bf16, f16,
};

use crate::for_types;

const K: usize = 4096;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        an_exact_operation_allows_only_rounding,
        a_narrow_sum_needs_its_compute_type
    ];
    all.extend(for_types!(a_long_product_in_any_order: f32, f16, bf16));
    all
}

fn pairwise(terms: &[f32]) -> f32 {
    match terms.split_at(terms.len() / 2) {
        ([], [only]) => *only,
        (first, second) => pairwise(first) + pairwise(second),
    }
}

fn a_long_product_in_any_order<T: Floating<Wide = f64> + Comparable<f64>>(
    stream: &Stream,
) -> TestResult {
    let (rows, columns) = if size() == Size::Small {
        (12, 12)
    } else {
        (16, 32)
    };
    let shapes =
        [[rows, K], [columns, K], [rows, columns]].map(|it| TensorDescriptor::row_major(&it));
    let [a, b, d] = shapes.map(Result::unwrap);
    let product = Contraction::new("mk,nk->mn", &a, &b, &d)?;
    let orders: [fn(&mut [f32]) -> f32; 4] = [
        |terms| terms.iter().sum(),
        |terms| pairwise(terms),
        |terms| {
            Rng::with_seed(1).shuffle(terms);
            terms.iter().sum()
        },
        // This makes the partial sums as large as they can be.
        |terms| {
            terms.sort_unstable_by_key(|term| term.is_sign_negative());
            terms.iter().sum()
        },
    ];
    let fills: [fn(u32) -> Fill<'static, T>; 3] = [Fill::hiptensor, Fill::positive, |seed| {
        Fill::fast_normal(0.0, 1.0, seed.into())
    }];
    for fill in &fills[..if size() == Size::Small { 1 } else { 3 }] {
        let [mut a, mut b] = [rows, columns].map(|lines| vec![T::zeroed(); lines * K]);
        fill(1).on_host(&mut a)?;
        fill(1 << 31).on_host(&mut b)?;
        let reference = product.on_device(&stream.upload(&a)?, &stream.upload(&b)?)?;
        let [a, b] = [a, b].map(|it| Vec::from_iter(it.into_iter().map(|it| to_f64(it) as f32)));
        let judge = |sum: &dyn Fn(&mut [f32]) -> f32| -> crate::Result<_> {
            let pairs = a
                .chunks(K)
                .flat_map(|a| b.chunks(K).map(move |b| a.iter().zip(b)));
            let sums = pairs.map(|pairs| sum(&mut Vec::from_iter(pairs.map(|(a, b)| a * b))));
            let result = Vec::from_iter(sums.map(|sum| from_f64::<T>(sum.into())));
            Ok(reference.compare(&stream.upload(&result)?, Tolerance::Default)?)
        };
        for order in orders {
            let report = judge(&order)?;
            assert!(report.passed() && !report.is_weak(), "{report}");
        }
        for missing in [0, 1234, K - 1] {
            let report = judge(&|terms| {
                terms[missing] = 0.0;
                terms.iter().sum()
            })?;
            assert!(!report.passed(), "without term {missing}: {report}");
        }
    }
    Ok(())
}

fn an_exact_operation_allows_only_rounding(stream: &Stream) -> TestResult {
    let pair = TensorDescriptor::new(&[2])?;
    let reference =
        Permutation::new("m->m", &pair, &pair)?.on_device(&stream.upload(&[1f32, 0.3])?)?;
    let mismatches = |result: [f32; 2]| -> crate::Result<_> {
        Ok(reference
            .compare(&stream.upload(&result)?, Tolerance::Default)?
            .mismatches())
    };
    assert_eq!(mismatches([1.0, 0.3])?, 0);
    assert_eq!(mismatches([1f32.next_down(), 0.3f32.next_up()])?, 2);
    assert_eq!(mismatches([1f32.next_up(), 0.3f32.next_down()])?, 2);
    let rounded = [1.0, 0.3].map(bf16::from_f32);
    assert!(
        reference
            .compare_host(&rounded, Tolerance::Default)?
            .passed()
    );
    let truncated = [rounded[0], bf16::from_bits((0.3f32.to_bits() >> 16) as u16)];
    assert!(
        !reference
            .compare_host(&truncated, Tolerance::Default)?
            .passed()
    );
    Ok(())
}

fn a_narrow_sum_needs_its_compute_type(stream: &Stream) -> TestResult {
    let (a, d) = (
        TensorDescriptor::new(&[100, 40])?,
        TensorDescriptor::new(&[40])?,
    );
    let mut values = vec![f16::ZERO; a.span()];
    Fill::positive(1).on_host(&mut values)?;
    let sums = values
        .chunks(100)
        .map(|terms| terms.iter().fold(f16::ZERO, |sum, &term| sum + term));
    let (result, values) = (
        stream.upload(&Vec::from_iter(sums))?,
        stream.upload(&values)?,
    );
    let sum = Reduction::new(Reduce::Sum, "km->m", &a, &d)?;
    assert!(
        !sum.on_device(&values)?
            .compare(&result, Tolerance::Default)?
            .passed()
    );
    let reference = sum.compute(ComputeType::F16).on_device(&values)?;
    let report = reference.compare(&result, Tolerance::Default)?;
    assert!(report.passed() && !report.is_weak(), "{report}");
    Ok(())
}
