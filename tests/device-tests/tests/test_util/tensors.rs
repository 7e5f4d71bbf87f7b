//! Strided tensors, whose padding is neither filled nor compared.

use fastrand::Rng;
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparison, Complex, Error, Fill, Reduce, Reduction, TensorDescriptor, Tolerance, f16, host,
};

use crate::number::Number;
use crate::{agreed, assert_same_bits, for_types};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        a_reference_may_be_broadcast,
        many_batches_reach_the_host,
        bad_tensors_are_errors,
        no_element_goes_unjudged
    ];
    all.extend(for_types!(random_layouts: f32, Complex<f16>));
    all.extend(for_types!(many_ties_in_any_layout: f32, u8, Complex<f64>));
    all
}

/// A tensor with its modes in any order, and some padding.
pub fn random_layout(rng: &mut Rng, lengths: &[usize]) -> TensorDescriptor {
    let mut order: Vec<_> = (0..lengths.len()).collect();
    rng.shuffle(&mut order);
    let (mut strides, mut next) = (vec![0; lengths.len()], 1);
    for mode in order {
        strides[mode] = next + usize::from(rng.usize(..lengths.len().max(3)) == 0);
        next = strides[mode] * lengths[mode];
    }
    TensorDescriptor::with_strides(lengths, &strides).unwrap()
}

pub fn offset(tensor: &TensorDescriptor, coordinates: &[usize]) -> usize {
    coordinates
        .iter()
        .zip(tensor.strides())
        .map(|(c, s)| c * s)
        .sum()
}

fn random_layouts<T: Number>(stream: &Stream) -> TestResult {
    for seed in 0..if size() == Size::Small { 4 } else { 40 } {
        let mut rng = Rng::with_seed(seed);
        let longest = if seed == 7 { 30..40 } else { 1..12 };
        let lengths: Vec<_> = (0..seed % 4).map(|_| rng.usize(longest.clone())).collect();
        let (first, second) = (
            random_layout(&mut rng, &lengths),
            random_layout(&mut rng, &lengths),
        );
        let mut packed = vec![T::zeroed(); first.element_count()];
        host::fill(&mut packed, 11);

        let mut expected = vec![T::of(f64::NAN); first.span() + 2];
        let mut reference = vec![T::of(50.0); second.span()];
        let (mut result, mut buffer) = (expected.clone(), stream.upload(&expected)?);
        for (index, &value) in packed.iter().enumerate() {
            let coordinates = first.coordinates(index).unwrap();
            expected[offset(&first, &coordinates)] = value;
            reference[offset(&second, &coordinates)] = value;
        }
        let fill = Fill::hiptensor(11).tensor(&first);
        fill.on_host(&mut result)?;
        fill.on_device(&mut buffer)?;
        assert_same_bits(&result, &expected);
        assert_same_bits(&buffer.to_vec()?, &expected);

        let planted: Vec<_> = lengths.iter().map(|&length| rng.usize(..length)).collect();
        reference[offset(&second, &planted)] = T::of(9.0);
        let how = Comparison::new(Tolerance::Exact).tensors(&first, &second);
        let report = agreed(stream, &result[..first.span()], &reference, how)?;
        assert_eq!((report.compared(), report.mismatches()), (packed.len(), 1));
        assert_eq!(report.worst().unwrap().coordinates, Some(planted));
    }
    Ok(())
}

/// Tiles come out of the order of their indices, and must still give the first of equal errors.
fn many_ties_in_any_layout<T: Number>(stream: &Stream) -> TestResult {
    let shapes: [&[usize]; 6] = [
        &[70, 131],
        &[3, 50, 21],
        &[4200, 3],
        &[5, 4, 3, 6, 2, 7],
        &[2; 12],
        &[2; 17],
    ];
    let (shapes, seeds) = match size() {
        Size::Small => (&shapes[..4], 0..4),
        Size::Normal => (&shapes[..5], 0..20),
        Size::Huge => (&shapes[..], 0..240),
    };
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let lengths = shapes[seed as usize % shapes.len()];
        let first = random_layout(&mut rng, lengths);
        let second = match rng.usize(..3) {
            0 => first.clone(),
            _ => random_layout(&mut rng, lengths),
        };
        let (start, fill) = (
            rng.usize(..3),
            Fill::<T>::fast_normal(9.0, 2.0, seed).tensor(&first),
        );
        let mut result = vec![T::of(99.0); start + first.span()];
        let mut buffer = stream.upload(&result)?;
        fill.on_device(&mut buffer.slice_mut(start..)?)?;
        fill.on_host(&mut result[start..])?;
        assert_same_bits(&buffer.to_vec()?, &result);

        let mut reference = vec![T::of(50.0); second.span()];
        let (rarity, mut wrong) = ([1, 7, 500][rng.usize(..3)], Vec::new());
        for index in 0..first.element_count() {
            let coordinates = first.coordinates(index).unwrap();
            let a = &mut result[start + offset(&first, &coordinates)];
            let b = &mut reference[offset(&second, &coordinates)];
            *b = *a;
            if index > 40 && rng.usize(..rarity) == 0 {
                (*a, *b) = (T::of(1.0), T::of(2.0));
                wrong.push((index, coordinates));
            }
        }
        let how = Comparison::new(Tolerance::Exact).tensors(&first, &second);
        let report = agreed(stream, &result[start..], &reference, how)?;
        buffer.copy_from_host(&result)?;
        assert_eq!(
            how.on_device(&buffer.slice(start..)?, &stream.upload(&reference)?)?,
            report
        );

        let listed = report.first_mismatches().iter().map(|it| it.index);
        assert!(
            listed.eq(wrong.iter().take(8).map(|it| it.0)),
            "seed {seed}"
        );
        assert_eq!(
            (report.mismatches(), report.worst_index()),
            (wrong.len(), wrong.first().map(|it| it.0))
        );
        let covered = (0..lengths.len()).filter_map(|mode| {
            let coordinates = wrong.iter().map(|it| it.1[mode]);
            Some(coordinates.clone().min()?..=coordinates.max()?)
        });
        assert_eq!(
            report.mismatch_ranges(),
            Vec::from_iter(covered),
            "seed {seed}"
        );
    }
    Ok(())
}

/// Each of several threads reads back several batches, of a plain and of a transposed side.
fn many_batches_reach_the_host(stream: &Stream) -> TestResult {
    let lengths = [if size() == Size::Small { 270 } else { 700 }, 1001];
    let (first, second) = (
        TensorDescriptor::new(&lengths)?,
        TensorDescriptor::row_major(&lengths)?,
    );
    let mut result = vec![0f64; first.span()];
    host::fill(&mut result, 1);
    let mut reference: Vec<_> = (0..result.len())
        .map(|at| result[at / 1001 + at % 1001 * lengths[0]])
        .collect();
    reference
        .iter_mut()
        .skip(1000)
        .step_by(1001)
        .for_each(|it| *it = 5.0);
    let how = Comparison::new(Tolerance::Exact).tensors(&first, &second);
    let report = agreed(stream, &result, &reference, how)?;
    assert_eq!(report.mismatches(), lengths[0]);
    assert_eq!(report.mismatch_ranges(), [0..=lengths[0] - 1, 1000..=1000]);
    Ok(())
}

fn a_reference_may_be_broadcast(stream: &Stream) -> TestResult {
    let matrix = TensorDescriptor::row_major(&[2, 3])?;
    let rows = TensorDescriptor::with_strides(&[2, 3], &[0, 1])?;
    let how = Comparison::new(Tolerance::Exact).tensors(&matrix, &rows);
    let report = agreed(
        stream,
        &[1f32, 2.0, 3.0, 0.0, 2.0, 3.0],
        &[1f32, 2.0, 3.0],
        how,
    )?;
    assert_eq!((report.mismatches(), report.worst_index()), (1, Some(3)));
    assert_eq!(report.worst().unwrap().coordinates, Some(vec![1, 0]));
    Ok(())
}

fn bad_tensors_are_errors(stream: &Stream) -> TestResult {
    let mut buffer = stream.zeros::<f32>(6)?;
    let long = TensorDescriptor::with_strides(&[2, 3], &[1, 3])?;
    let exact = Comparison::new(Tolerance::Exact);
    let too_short = |outcome| matches!(outcome, Err(Error::BufferTooShort { span: 8, len: 6 }));
    assert!(too_short(
        Fill::value(1.0).tensor(&long).on_device(&mut buffer)
    ));
    assert!(too_short(
        exact.tensor(&long).on_device(&buffer, &buffer).map(drop)
    ));

    let overlapping = TensorDescriptor::with_strides(&[2, 3], &[1, 1])?;
    let outcome = Fill::value(1.0).tensor(&overlapping).on_device(&mut buffer);
    assert!(matches!(outcome, Err(Error::OverlappingModes(_))));
    let outcome = exact
        .tensors(&overlapping, &TensorDescriptor::new(&[3, 2])?)
        .on_device(&buffer, &buffer);
    assert!(matches!(outcome, Err(Error::ShapeMismatch { .. })));

    let empty = TensorDescriptor::new(&[usize::MAX, 0, 7])?;
    Fill::value(1.0).tensor(&empty).on_device(&mut buffer)?;
    assert_eq!(buffer.to_vec()?, [0.0; 6]);
    let none = buffer.slice(..0)?;
    assert_eq!(exact.tensor(&empty).on_device(&none, &none)?.compared(), 0);
    Ok(())
}

fn no_element_goes_unjudged(stream: &Stream) -> TestResult {
    let (matrix, vector) = (
        TensorDescriptor::row_major(&[2, 2])?,
        TensorDescriptor::new(&[2])?,
    );
    let sums =
        Reduction::new(Reduce::Sum, "mn->m", &matrix, &vector)?.on_host(&[1f32, 2.0, 3.0, 4.0])?;
    let two_batches = stream.upload(&[3.0, 7.0, f32::NAN, f32::NAN])?;
    let error = sums
        .compare(&two_batches, Tolerance::Default)
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("the result has 4 elements but its tensor covers only 2"),
        "{error}"
    );

    let refused = |tensor: &TensorDescriptor, lens: [usize; 2]| {
        let [a, b] = lens.map(|len| vec![1f32; len]);
        match Comparison::default().tensor(tensor).on_host(&a, &b) {
            Err(Error::BufferTooLong { side, .. }) => side,
            other => other.map(|_| "neither").unwrap(),
        }
    };
    assert_eq!(refused(&matrix, [5, 4]), "result");
    assert_eq!(refused(&matrix, [4, 5]), "reference");
    assert_eq!(refused(&TensorDescriptor::new(&[])?, [2, 1]), "result");
    assert_eq!(refused(&TensorDescriptor::new(&[0])?, [1, 0]), "result");
    let padded = TensorDescriptor::with_strides(&[3, 5], &[8, 1])?;
    assert_eq!(refused(&padded, [21, 24]), "neither");
    assert_eq!(refused(&padded, [32, 32]), "neither");
    assert_eq!(refused(&padded, [48, 24]), "result");
    let one_row = TensorDescriptor::with_strides(&[1, 5], &[8, 1])?;
    assert_eq!(refused(&one_row, [8, 5]), "neither");
    Ok(())
}
