//! What references refuse, and what their bounds let pass. The workspace's device tests check their values.

use hiptensor_test_util::convert::to_f64;
use hiptensor_test_util::{
    Complex, ComputeType, Contraction, Error, Fill, Floating, Permutation, Reduce, Reduction,
    Reference, TensorDescriptor, Tolerance, assert_close, bf16, f16,
};

fn tensor(lengths: &[usize]) -> TensorDescriptor {
    TensorDescriptor::new(lengths).unwrap()
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: Result<T, Error>, cause: &str) {
    let text = outcome.unwrap_err().to_string();
    assert!(text.contains(cause), "{text}");
}

#[test]
fn labels_that_do_not_fit_are_named() {
    let [a, b, d] = [[2, 3], [3, 4], [2, 4]].map(|it| tensor(&it));
    for (labels, cause) in [
        ("mk,nk->mn", "'k' is 3 long in A but 4 in B"),
        ("mk,kn->nm", "'n' is 4 long in B but 2 in the result"),
        ("mm,kn->mn", "'m' is 2 long in A but 3 in A"),
        ("mk,kn->mx", "'x' is in the result but in no input"),
        ("mkz,kn->mn", "\"mkz\" names 3 modes, but A has 2"),
        ("mk,kn->m", "\"m\" names 1 modes, but the result has 2"),
        ("...k,kn->mn", "'.' is not a letter"),
        ("mk,kn", "the form must be that of \"mk,kn->mn\""),
        ("mk,kn,x->mn", "the form must be"),
        ("", "the form must be"),
    ] {
        assert_says(Contraction::new(labels, &a, &b, &d), cause);
    }
    assert!(Contraction::new(" m k, k n -> m n", &a, &b, &d).is_ok());
    assert_says(
        Permutation::new("mk->mm", &a, &tensor(&[2, 2])),
        "'m' is in the result twice",
    );
    assert_says(
        Permutation::new("mk->m", &a, &tensor(&[2])),
        "'k' is in the input but not in the result",
    );
    let many = Reduction::new(
        Reduce::Sum,
        "abcdefghijklm->",
        &tensor(&[1; 13]),
        &tensor(&[]),
    );
    assert_says(many, "has 13 modes, and the most is 12");
}

#[test]
fn inputs_and_options_that_do_not_fit_are_errors() -> Result<(), Error> {
    let (a, d, values) = (tensor(&[2, 3]), tensor(&[2]), [1f32; 6]);
    let largest = || Reduction::new(Reduce::Max, "mk->m", &a, &d);
    assert_says(
        largest()?.on_host(&values[1..]),
        "spans 6 elements but its buffer has 5",
    );
    assert_says(
        largest()?.on_host_adding(&values, 1.0, &[1f32]),
        "spans 2 elements",
    );
    assert_says(
        largest()?.addend(&a).on_host_adding(&values, 1.0, &values),
        "the addend has lengths [2, 3]",
    );
    assert_says(
        largest()?.on_host(&values.map(Complex::from)),
        "complex f32 has no minimum or maximum",
    );
    assert_says(
        largest()?.alpha(Complex::new(0.0, 1.0)).on_host(&values),
        "but f32 is real",
    );
    assert_says(largest()?.alpha(f64::NAN).on_host(&values), "alpha is NaN");
    assert_says(
        largest()?.compute(ComputeType::I32).on_host(&values),
        "i32 is no float",
    );

    let dot = || Contraction::new("k,k->", &d, &d, &tensor(&[]));
    assert_says(
        dot()?.alpha(0.5).on_host(&[1i8; 2], &[1u8; 2]),
        "alpha is 0.5, but i8 needs an i32",
    );
    assert_says(
        dot()?.on_host(&[1i8; 2], &[1i32; 2]),
        "the integers to multiply are i8 or u8",
    );
    assert_says(
        (dot()?.compute(ComputeType::F32)).on_host(&[1u8; 2], &[1u8; 2]),
        "u8 is summed in i32, not in f32",
    );

    let vast = TensorDescriptor::with_strides(&[1 << 58], &[0])?;
    assert_says(
        Permutation::new("m->m", &vast, &vast)?.on_host(&values),
        "no memory",
    );
    Ok(())
}

fn filled<T: Floating>(len: usize, fill: Fill<'_, T>) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    fill.on_host(&mut values).unwrap();
    values
}

fn sum_of(terms: usize) -> Reduction {
    Reduction::new(Reduce::Sum, "k->", &tensor(&[terms]), &tensor(&[])).unwrap()
}

/// The product of each of `m` rows with each of `n`.
fn product_of(m: usize, n: usize, k: usize) -> Contraction {
    let [a, b, d] = [[k, m], [k, n], [n, m]].map(|lengths| tensor(&lengths));
    Contraction::new("km,kn->nm", &a, &b, &d).unwrap()
}

/// The terms of each element of that product, in f32.
fn terms_of<T: Floating>(a: &[T], b: &[T], k: usize) -> Vec<Vec<f32>> {
    let term = |(&a, &b): (&T, &T)| (to_f64(a) * to_f64(b)) as f32;
    let terms = |a: &[T], b: &[T]| a.iter().zip(b).map(term).collect();
    let rows = a.chunks(k);
    (rows.flat_map(|a| b.chunks(k).map(move |b| terms(a, b)))).collect()
}

fn summed(elements: &[Vec<f32>], sum: impl Fn(&[f32]) -> f32) -> Vec<f32> {
    elements.iter().map(|terms| sum(terms)).collect()
}

fn in_order(terms: &[f32]) -> f32 {
    terms.iter().sum()
}

fn pairwise(terms: &[f32]) -> f32 {
    match terms.split_at(terms.len() / 2) {
        (first, second) if first.len() > 4 => pairwise(first) + pairwise(second),
        _ => in_order(terms),
    }
}

const ORDERS: [fn(&[f32]) -> f32; 4] = [
    in_order,
    pairwise,
    |terms| terms.rchunks(1000).map(in_order).sum(),
    // This makes the partial sums as large as they can be.
    |terms| {
        let positive = terms.iter().filter(|&&term| term > 0.0);
        (positive.chain(terms.iter().filter(|&&term| term < 0.0))).sum()
    },
];

fn passes(result: &[f32], reference: &Reference<f64>) -> bool {
    let report = reference.compare_host(result, Tolerance::Default);
    report.unwrap().passed()
}

#[test]
fn half_of_a_long_sum_fails() -> Result<(), Error> {
    let terms = filled(1 << 23, Fill::<f32>::fast_uniform(0.0..1.0, 1));
    let reference = sum_of(terms.len()).on_host(&terms)?;
    for order in ORDERS {
        assert_close!([order(&terms)], reference);
    }
    assert!(!passes(&[pairwise(&terms[..1 << 22])], &reference));
    assert!(!passes(&[pairwise(&terms[1 << 14..])], &reference));
    Ok(())
}

#[test]
fn a_long_product_without_its_last_terms_fails() -> Result<(), Error> {
    let k = 65_536;
    let [a, b] = [1, 2].map(|seed| filled(8 * k, Fill::<f32>::fast_normal(0.0, 1.0, seed)));
    let (reference, terms) = (product_of(8, 8, k).on_host(&a, &b)?, terms_of(&a, &b, k));
    for order in ORDERS {
        assert_close!(summed(&terms, order), reference);
    }
    let short = summed(&terms, |terms| in_order(&terms[..k - 1024]));
    assert!(!passes(&short, &reference));
    Ok(())
}

#[test]
fn a_matrix_vector_product_that_is_slightly_off_fails() -> Result<(), Error> {
    let (m, k) = (16, 14_336);
    for mean in [0.0, 1.0] {
        let [a, b] = [m, 1].map(|n| filled(n * k, Fill::<f32>::fast_normal(mean, 1.0, n as u64)));
        let (reference, terms) = (product_of(m, 1, k).on_host(&a, &b)?, terms_of(&a, &b, k));
        for order in ORDERS {
            assert_close!(summed(&terms, order), reference);
        }
        let off = summed(&terms, |terms| in_order(terms) * 1.013);
        assert!(!passes(&off, &reference));
    }
    Ok(())
}

#[test]
fn equal_terms_may_drift_unless_their_sum_is_exact() -> Result<(), Error> {
    for k in [300, 1000, 4096, 20_000, 65_536] {
        for term in [0.1, 0.7, -1.0 / 3.0, 1e-3, 1.0001f32] {
            let terms = vec![term; k];
            assert_close!([in_order(&terms)], sum_of(k).on_host(&terms)?);
            let reference = product_of(1, 1, k).on_host(&terms, &terms)?;
            assert_close!([in_order(&vec![term * term; k])], reference);
        }
    }
    let ones = sum_of(10_000).on_host(&[1f32; 10_000])?;
    assert!(!passes(&[9999.0], &ones));
    let tenths = sum_of(1 << 20).on_host(&vec![0.1f32; 1 << 20])?;
    assert!(!passes(&[104_857.6 * 1.003], &tenths));
    Ok(())
}

#[test]
fn a_product_of_16_bit_floats_may_truncate() -> Result<(), Error> {
    let truncating = |terms: &[f32]| {
        let add = |sum: f32, &term: &f32| {
            let exact = f64::from(sum) + f64::from(term);
            f64::from_bits(exact.to_bits() >> 29 << 29) as f32
        };
        terms.iter().fold(0.0, add)
    };
    for (k, mean) in [(1000, 2.0), (16_384, 2.0), (16_384, 0.0)] {
        let [a, b] = [1, 2].map(|seed| filled(2 * k, Fill::<bf16>::fast_normal(mean, 1.0, seed)));
        let (reference, terms) = (product_of(2, 2, k).on_host(&a, &b)?, terms_of(&a, &b, k));
        assert_close!(summed(&terms, truncating), reference);
        let short = summed(&terms, |terms| in_order(&terms[16..]));
        assert!(!passes(&short, &reference));
    }
    Ok(())
}

#[test]
fn only_the_worst_case_lets_a_sum_stagnate() -> Result<(), Error> {
    let terms = filled(8192, Fill::<f16>::positive(1));
    let stagnant = [terms.iter().fold(f16::ZERO, |sum, &term| sum + term).into()];
    let sum = sum_of(terms.len()).compute(ComputeType::F16);
    assert!(!passes(&stagnant, &sum.on_host(&terms)?));
    assert!(passes(&stagnant, &sum.worst_case().on_host(&terms)?));
    Ok(())
}

#[test]
fn a_bound_follows_its_own_terms() -> Result<(), Error> {
    // Large factors meet only small ones, so the norms of the lines would say nothing.
    let scaled = |large: usize| (0..64).map(move |at| [1e-15, 1e15f32][(at + large) % 2]);
    let [a, b] = [0, 1].map(|large| Vec::from_iter(scaled(large)));
    let reference = product_of(8, 8, 8).on_host(&a, &b)?;
    assert_close!([8f32; 64], reference);
    assert!(!passes(&[8.0001; 64], &reference));
    Ok(())
}
