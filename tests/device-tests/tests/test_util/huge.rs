//! Tensors whose indices and counts do not fit in 32 bits.

use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparison, Complex, Fill, TensorDescriptor, Tolerance, compare, f16, fill, host,
};

const WRAP: usize = 1 << 32;
const LEN: usize = WRAP + 5;

pub fn tests() -> Vec<Test> {
    let reason = |device: Device| {
        let fits = size() == Size::Huge && device.properties().total_memory > 10 * LEN;
        (!fits).then(|| "needs HIP_TEST_SIZE=huge and 43 GB on the device".to_owned())
    };
    let all = tests![
        every_element_is_filled_and_compared,
        parts_reach_past_31_bits,
        strides_reach_past_32_bits
    ];
    all.into_iter().map(|test| test.ignore_if(reason)).collect()
}

fn every_element_is_filled_and_compared(stream: &Stream) -> TestResult {
    let (mut a, mut b) = (stream.zeros::<f16>(LEN)?, stream.zeros::<f16>(LEN)?);
    fill(&mut a, 7)?;
    fill(&mut b, 7)?;
    let mut last = [f16::ZERO; 25];
    host::fill(&mut last, 7u32.wrapping_sub(20));
    assert_eq!(a.slice(WRAP - 20..)?.to_vec()?, last);
    assert!(compare(&a, &b, Tolerance::Exact)?.passed());

    for (index, value) in [(3, 5.0), (WRAP - 1, 5.0), (LEN - 1, 500.0)] {
        a.slice_mut(index..=index)?
            .copy_from_host(&[f16::from_f32(value)])?;
    }
    let report = compare(&a, &b, Tolerance::Default)?;
    let listed: Vec<_> = report.first_mismatches().iter().map(|m| m.index).collect();
    assert_eq!(listed, [3, WRAP - 1, LEN - 1]);
    assert_eq!(
        (report.mismatches(), report.worst_index()),
        (3, Some(LEN - 1))
    );

    Fill::value(f16::NAN).on_device(&mut a)?;
    let report = compare(&a, &b, Tolerance::Default)?;
    assert_eq!(
        (report.mismatches(), report.result_non_finite().nan),
        (LEN, LEN)
    );

    Fill::uniform(.., 1).on_device(&mut a)?;
    assert_ne!(a.slice(..5)?.to_vec()?, a.slice(WRAP..)?.to_vec()?);
    Ok(())
}

/// The longest array that kernels index in 32 bits. Its parts need more.
fn parts_reach_past_31_bits(stream: &Stream) -> TestResult {
    let len = (1 << 31) - (1 << 20);
    let (mut a, mut b) = (stream.zeros::<Complex<f16>>(len)?, stream.zeros(len)?);
    let (one, two) = (
        Complex::new(f16::ONE, f16::ONE),
        Complex::new(f16::ONE, f16::PI),
    );
    Fill::value(one).on_device(&mut a)?;
    Fill::value(one).on_device(&mut b)?;
    assert_eq!(b.slice(len - 2..)?.to_vec()?, [one; 2]);
    let planted = [1 << 30, len - 1];
    for index in planted {
        a.slice_mut(index..=index)?.copy_from_host(&[two])?;
    }
    let report = compare(&a, &b, Tolerance::Default)?;
    let listed: Vec<_> = report.first_mismatches().iter().map(|m| m.index).collect();
    assert_eq!(listed, planted);
    Ok(())
}

fn strides_reach_past_32_bits(stream: &Stream) -> TestResult {
    let tensor = TensorDescriptor::with_strides(&[WRAP / 2 + 3, 2], &[1, WRAP])?;
    let (mut a, b) = (
        stream.zeros::<u8>(tensor.span())?,
        stream.zeros::<u8>(tensor.span())?,
    );
    Fill::value(1).tensor(&tensor).on_device(&mut a)?;
    assert_eq!(compare(&a, &b, Tolerance::Exact)?.mismatches(), WRAP + 6);

    a.slice_mut(tensor.span() - 1..)?.copy_from_host(&[9])?;
    let report = Comparison::new(Tolerance::Exact)
        .tensor(&tensor)
        .on_device(&a, &b)?;
    assert_eq!(
        (report.mismatches(), report.worst_index()),
        (WRAP + 6, Some(WRAP + 5))
    );
    assert_eq!(
        report.worst().unwrap().coordinates,
        Some(vec![WRAP / 2 + 2, 1])
    );
    Ok(())
}
