//! Strided tensors, whose padding is neither filled nor compared.

use fastrand::Rng;
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparison, Complex, Error, Fill, TensorDescriptor, Tolerance, f16, host,
};

use crate::number::Number;
use crate::{agreed, assert_same_bits, for_types};

pub fn all() -> Vec<Test> {
    let mut all = tests![a_reference_may_be_broadcast, bad_tensors_are_errors];
    all.extend(for_types!(random_layouts: f32, Complex<f16>));
    all
}

/// A tensor with its modes in any order, and some padding.
fn random_layout(rng: &mut Rng, lengths: &[usize]) -> TensorDescriptor {
    let mut order: Vec<_> = (0..lengths.len()).collect();
    rng.shuffle(&mut order);
    let (mut strides, mut next) = (vec![0; lengths.len()], 1);
    for mode in order {
        strides[mode] = next + rng.usize(..2);
        next = strides[mode] * lengths[mode];
    }
    TensorDescriptor::with_strides(lengths, &strides).unwrap()
}

fn offset(tensor: &TensorDescriptor, coordinates: &[usize]) -> usize {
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
        let report = agreed(stream, &result, &reference, how)?;
        assert_eq!((report.compared(), report.mismatches()), (packed.len(), 1));
        assert_eq!(report.worst().unwrap().coordinates, Some(planted));
    }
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
    assert_eq!(
        exact.tensor(&empty).on_device(&buffer, &buffer)?.compared(),
        0
    );
    Ok(())
}
