//! The references that are formulas, against values that are worked out by hand or by plain loops.

use std::f64::consts::{FRAC_PI_2, LN_2};

use hiptensor_test_util::{
    Attention, Combine, Complex, ComputeType, Elementwise, Error, Fill, LayerNorm, Operator,
    Reference, Result, RmsNorm, Rotary, Softmax, TensorDescriptor, TernaryContraction, Tolerance,
    Tracked, assert_close, bf16, f16,
};

fn normal(len: usize, seed: u64) -> Vec<f32> {
    let mut values = vec![0.0; len];
    Fill::fast_normal(0.0, 1.0, seed)
        .on_host(&mut values)
        .unwrap();
    values
}

#[track_caller]
fn assert_values(reference: Result<Reference<f64>>, expected: &[f64]) {
    let tolerance = Tolerance::AbsoluteRelative {
        absolute: 1e-12,
        relative: 1e-12,
    };
    assert_close!(reference.unwrap().to_vec().unwrap(), expected, tolerance);
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, text: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(text), "{error}");
}

#[test]
fn softmax_and_the_norms_have_their_values() -> Result<()> {
    assert_values(
        Softmax::new(&[2, 2])?.of(&[0.0, 2.0 * LN_2, -9.0, -9.0]),
        &[0.2, 0.8, 0.5, 0.5],
    );
    assert_values(
        RmsNorm::new(&[1, 2], 3.5)?.of(&[3f32, -4.0], &[2f32, 1.0]),
        &[1.5, -1.0],
    );
    assert_values(
        LayerNorm::new(&[2], 7.0)?.of(&[1f32, 7.0], &[4f32, 2.0], &[1f32, 0.0]),
        &[-2.0, 1.5],
    );
    assert_values(Softmax::new(&[3, 0])?.of(&[0f32; 0]), &[]);
    Ok(())
}

#[test]
fn a_descriptor_gives_the_layout_of_the_input_and_the_result() -> Result<()> {
    let (columns, gap) = (TensorDescriptor::with_strides(&[2, 2], &[1, 3])?, f64::NAN);
    let expected = Softmax::new(&columns)?.of(&[0.0, 1.0, gap, 2.0 * LN_2, 1.0])?;
    assert_close!([0.2, 0.5, gap, 0.8, 0.5], expected);
    assert_close!(
        [0f32, 2.0, 9.0, 1.0, 3.0],
        Reference::from_fn(&columns, |index| Tracked::new(index as u64))?
    );
    Ok(())
}

#[test]
fn rotary_pairs_halves_or_neighbours() -> Result<()> {
    // The second pair turns by a right angle for each position.
    let rotary = Rotary::new(&[1, 1, 5])?
        .rotated(4)
        .base(FRAC_PI_2.powi(-2))
        .first_position(1);
    let ((sin, cos), x) = (1f64.sin_cos(), [1.0, 0.0, 0.0, 2.0, 7.0]);
    assert_values(rotary.of(&x), &[cos, -2.0, sin, 0.0, 7.0]);
    assert_values(rotary.interleaved().of(&x), &[cos, sin, -2.0, 0.0, 7.0]);
    assert_values(
        Rotary::new(&[2, 1, 1, 2])?.of(&[1.0, 2.0, 3.0, 4.0]),
        &[1.0, 2.0, 3.0, 4.0],
    );
    Ok(())
}

#[test]
fn rotary_allows_for_the_rounding_of_a_late_angle_and_no_more() -> Result<()> {
    let x = normal(128, 1);
    let rotated = |position: f32| {
        let turn = |i: usize| (position * 10_000f32.powf(-((i % 64) as f32) / 64.0)).sin_cos();
        let partner = |i: usize| if i < 64 { -x[i + 64] } else { x[i - 64] };
        (0..128)
            .map(|i| x[i] * turn(i).1 + partner(i) * turn(i).0)
            .collect::<Vec<_>>()
    };
    let expected = Rotary::new(&[1, 1, 128])?.first_position(8000).of(&x)?;
    assert_close!(rotated(8000.0), expected);
    assert!(
        !expected
            .compare_host(&rotated(8000.05), Tolerance::Default)?
            .passed()
    );
    Ok(())
}

#[test]
fn attention_groups_heads_and_masks_from_the_end() -> Result<()> {
    let (zeros, values) = ([0.0; 8], [1.0, 2.0, 6.0, 10.0, 20.0, 60.0]);
    let grouped = Attention::new(&[4, 2, 1], &[2, 3, 1])?;
    assert_values(
        grouped.of(&zeros, &values, &values),
        &[3.0, 3.0, 3.0, 3.0, 30.0, 30.0, 30.0, 30.0],
    );
    assert_values(
        grouped.causal().of(&zeros, &values, &values),
        &[1.5, 3.0, 1.5, 3.0, 15.0, 30.0, 15.0, 30.0],
    );
    assert_values(
        Attention::new(&[2, 1, 2, 1], &[2, 1, 1, 1])?
            .causal()
            .of(&zeros, &values, &values),
        &[0.0, 1.0, 0.0, 2.0],
    );

    let (query, keys) = (
        [4.0 * LN_2, 0.0, 0.0, 0.0],
        [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    );
    let attention = Attention::new(&[1, 1, 4], &[1, 2, 4])?;
    assert_values(attention.of(&query, &keys, &keys), &[0.8, 0.0, 0.0, 0.0]);
    assert_values(
        attention
            .scale(0.25)
            .rounding_scores()
            .of(&query, &keys, &keys),
        &[2.0 / 3.0, 0.0, 0.0, 0.0],
    );
    Ok(())
}

#[test]
fn long_attention_in_16_bits_passes_and_a_lost_tile_fails() -> Result<()> {
    let (keys, d) = (2048, 32);
    let rounded = |len, seed| {
        normal(len, seed)
            .into_iter()
            .map(bf16::from_f32)
            .collect::<Vec<_>>()
    };
    let (q, k, v) = (rounded(d, 1), rounded(keys * d, 2), rounded(keys * d, 3));
    let attend = |keys: usize| {
        let score = |key: &[bf16]| {
            key.iter()
                .zip(&q)
                .map(|(k, q)| k.to_f32() * q.to_f32())
                .sum::<f32>()
        };
        let weights: Vec<_> = k
            .chunks(d)
            .take(keys)
            .map(|key| (score(key) / (d as f32).sqrt()).exp())
            .collect();
        let column = |i: usize| {
            (0..keys)
                .map(|key| bf16::from_f32(weights[key]).to_f32() * v[key * d + i].to_f32())
                .sum::<f32>()
        };
        (0..d)
            .map(|i| bf16::from_f32(column(i) / weights.iter().sum::<f32>()))
            .collect::<Vec<_>>()
    };
    let expected = Attention::new(&[1, 1, d], &[1, keys, d])?
        .causal()
        .of(&q, &k, &v)?;
    assert_close!(attend(keys), expected);
    assert!(
        !expected
            .compare_host(&attend(keys - 64), Tolerance::Default)?
            .passed()
    );
    Ok(())
}

#[test]
fn an_error_follows_the_compute_type_and_each_rounding() {
    let x = Tracked::new(3f32);
    assert_eq!(
        (
            x.error(),
            x.round_to::<bf16>().error(),
            (x / 2.0).floor().error()
        ),
        (0.0, 0.0, 0.0)
    );
    assert!(Tracked::new(0.1f64).error() > 0.0 && Tracked::<f64>::of(0.1).error() == 0.0);
    let near = |number: f64, expected: f64| (number / expected - 1.0).abs() < 0.01;
    assert!(near((x * x).error(), 9.0 * 2f64.powi(-24)));
    assert!(near(
        (x * x).round_to::<f16>().error(),
        9.0 * 2f64.powi(-11)
    ));
    assert!(near((x.cast::<bf16>() + 1.0).error(), 4.0 * 2f64.powi(-8)));
    assert_eq!((x / 2.0).round().error(), 1.0);
    assert_eq!((1.0 / (x * x - 9.0 + 1e-9)).error(), f64::INFINITY);
    assert_eq!(Tracked::<f32>::within(-5.0, 1.0).max(0.0).error(), 0.0);
}

#[test]
fn a_sum_passes_in_any_order_and_a_lost_term_fails() -> Result<()> {
    let x = normal(20_000, 4);
    let expected = Reference::from_fn(&[1], |_| {
        x.iter().map(|&x| Tracked::new(x)).sum::<Tracked>()
    })?;
    let mut sorted = x.clone();
    sorted.sort_by(f32::total_cmp);
    assert_close!([x.iter().sum::<f32>()], expected);
    assert_close!([sorted.iter().sum::<f32>()], expected);
    assert!(
        !expected
            .compare_host(&[sorted[1..].iter().sum::<f32>()], Tolerance::Default)?
            .passed()
    );
    Ok(())
}

#[test]
fn elementwise_broadcasts_permutes_and_combines() -> Result<()> {
    let [matrix, column, scalar] =
        [&[2, 2][..], &[2], &[]].map(|lengths| TensorDescriptor::row_major(lengths).unwrap());
    let operation = Elementwise::new("mn,m,->nm", &[&matrix, &column, &scalar], &matrix)?;
    let operation = operation
        .input(0, 2.0, Operator::Abs)
        .input(1, -1.0, Operator::Rcp);
    for (combines, expected) in [
        ([Combine::Add, Combine::Multiply], [0.0, 30.0, 6.0, 36.0]),
        ([Combine::Multiply, Combine::Max], [3.0, 24.0, 3.0, 32.0]),
        ([Combine::Min, Combine::Add], [1.0, 7.0, 1.0, 7.0]),
    ] {
        let inputs = ([1f32, -2.0, 3.0, -4.0], [0.5f32, -0.25], [3f32]);
        assert_values(
            operation
                .clone()
                .combine(&combines)
                .of(&[&inputs.0, &inputs.1, &inputs.2]),
            &expected,
        );
    }

    let z = [Complex::new(3f32, 4.0), Complex::new(0.0, 1.0)];
    let squares =
        Elementwise::new("i,i->i", &[&column, &column], &column)?.combine(&[Combine::Multiply]);
    let squares = squares.input(1, Complex::new(0.0, 1.0), Operator::Conj);
    assert_close!(
        [Complex::new(0f32, 25.0), Complex::new(0.0, 1.0)],
        squares.of(&[&z, &z])?
    );
    assert_refused(
        squares.clone().input(0, 1.0, Operator::Sin).of(&[&z, &z]),
        "Sin takes no complex",
    );
    assert_refused(
        squares.clone().combine(&[Combine::Max]).of(&[&z, &z]),
        "no minimum or maximum",
    );
    assert_refused(squares.of(&[&[1f32; 2], &[1f32; 2]]), "is real");
    Ok(())
}

#[test]
fn three_tensors_contract_as_plain_loops_do() -> Result<()> {
    let [m, k, l, n] = [3, 4, 5, 2];
    // `l` is in A and C alone, `k` in all three, and `n` is a batch of B and C.
    let tensors = [
        [m, k, l].to_vec(),
        [n, k].to_vec(),
        [l, n, k].to_vec(),
        [n, m].to_vec(),
    ];
    let [a, b, c, d] = [0, 1, 2, 3].map(|at| normal(tensors[at].iter().product(), at as u64));
    let [ta, tb, tc, te] = tensors.map(|lengths| TensorDescriptor::new(&lengths).unwrap());
    let term = |[im, ik, il, at]: [usize; 4]| {
        a[im + m * (ik + k * il)] * b[at + n * ik] * c[il + l * (at + n * ik)]
    };
    let element = |at: usize| {
        2.0 * (0..k * l)
            .map(|t| term([at / n, t % k, t / k, at % n]))
            .sum::<f32>()
            - d[at]
    };
    let mut result: Vec<_> = (0..n * m).map(element).collect();

    let contraction = TernaryContraction::new("mkl,nk,lnk->nm", [&ta, &tb, &tc], &te)?.alpha(2.0);
    let expected = contraction.of_adding(&a, &b, &c, -1.0, &d)?;
    assert_close!(result, expected);
    result[4] += 1e-3;
    assert!(!expected.compare_host(&result, Tolerance::Default)?.passed());
    assert_close!(
        result,
        contraction
            .compute(ComputeType::Bf16)
            .of_adding(&a, &b, &c, -1.0, &d)?
    );

    let (one, i) = (TensorDescriptor::new(&[1])?, [Complex::new(0f32, 1.0)]);
    assert_close!(
        [-i[0]],
        TernaryContraction::new("i,i,j->j", [&one; 3], &one)?.of(&i, &i, &i)?
    );
    Ok(())
}

#[test]
fn bad_requests_name_their_cause() -> Result<()> {
    let (x, vector) = ([1f32; 4], TensorDescriptor::new(&[4])?);
    assert!(matches!(
        Softmax::new(&[5])?.of(&x),
        Err(Error::BufferTooShort { span: 5, len: 4 })
    ));
    assert_refused(RmsNorm::new(&[4], f64::NAN), "epsilon is NaN");
    assert_refused(
        RmsNorm::new(&[2, 2], 0.0)?.of(&x, &x),
        "the weight has 4 elements, but a row has 2",
    );
    assert_refused(Rotary::new(&[4]), "tokens, heads and features");
    assert_refused(Rotary::new(&[1, 1, 3])?.of(&x), "in pairs");
    assert_refused(Attention::new(&[3, 1, 1], &[2, 1, 1]), "must divide");
    assert_refused(Attention::new(&[3, 1, 1], &[0, 1, 1]), "must divide");
    assert_refused(
        Attention::new(&[1, 1, 1], &[1, 1, 2]),
        "features must be the same",
    );
    assert_refused(
        Elementwise::new("i,j->i", &[&vector, &vector], &vector),
        "'j' is in an input but not",
    );
    assert_refused(
        Elementwise::new("i->i", &[&vector], &vector)?
            .input(1, 1.0, Operator::Neg)
            .of(&[&x]),
        "no input 1",
    );
    assert_refused(
        Reference::from_rows(&[2, 2], |_| [Tracked::new(1)]),
        "the formula gave 1",
    );
    assert_refused(
        Reference::from_rows(&[2, 2], |_| std::iter::repeat(Tracked::new(1))),
        "the formula gave more",
    );
    assert!(matches!(
        Reference::from_fn(&[usize::MAX / 2], |_| Tracked::new(1)),
        Err(Error::OutOfHostMemory { .. })
    ));
    Ok(())
}

#[test]
fn a_sum_allows_for_terms_that_round_alike() -> Result<()> {
    let equal = vec![0.1f32; 5000];
    let close = Vec::from_iter((0..32_000).map(|at| 0.9991 + (at % 97) as f32 * 1e-6));
    for terms in [equal, close] {
        let expected = Reference::from_fn(&[1], |_| terms.iter().map(|&x| Tracked::new(x)).sum())?;
        let sum = terms.iter().sum::<f32>();
        assert_close!([sum], expected);
        assert!(
            !expected
                .compare_host(&[sum * 1.003], Tolerance::Default)?
                .passed()
        );
    }
    Ok(())
}

#[test]
fn a_huge_broadcast_is_an_error() -> Result<()> {
    let rows = TensorDescriptor::with_strides(&[1 << 50, 4], &[0, 1])?;
    let outcome = Softmax::new(&rows)?.of(&[1f32; 4]);
    assert!(matches!(outcome, Err(Error::OutOfHostMemory { .. })));
    Ok(())
}
