//! What a report says, and the ways to ask for one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use device_tests::lacks_a_second_device;
use hip_safe::rtc::Compiler;
use hip_safe::{Device, Stream, View, ViewMut};
use hiptensor_test_util::harness::{Test, TestResult, tests};
use hiptensor_test_util::{
    Capability, Comparison, DataType, Error, Tolerance, assert_close, compare, f16, fill, host,
    test_stream,
};

use crate::agreed;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        the_first_of_equal_errors_is_the_worst,
        non_finite_values_fail_unless_accepted,
        a_reference_may_be_more_precise,
        assert_close_takes_either_kind_of_side,
        raw_pointers_work,
        a_distance_past_f16_is_the_worst,
        cpp_names_compile,
        work_on_the_other_stream_is_awaited,
        a_capturing_stream_is_refused,
        a_plain_test_fails_without_its_capability,
    ];

    all.extend(
        tests![sides_on_two_devices_are_refused]
            .into_iter()
            .map(|t| t.ignore_if(lacks_a_second_device)),
    );
    all
}

fn the_first_of_equal_errors_is_the_worst(stream: &Stream) -> TestResult {
    let mut result = vec![0f32; 9000];
    result[2500..].fill(-1.0);
    let report = agreed(stream, &result, &[0f32; 9000], Tolerance::Relative(0.5))?;
    assert_eq!((report.passed(), report.worst_index()), (true, Some(2500)));
    let report = agreed(
        stream,
        &result,
        &[0f32; 9000],
        Tolerance::Relative(0.5f64.next_down()),
    )?;
    assert_eq!(report.mismatches(), 6500);
    assert_eq!(
        agreed(stream, &[0f32], &[-0f32], Tolerance::Exact)?.worst_index(),
        None
    );
    Ok(())
}

fn non_finite_values_fail_unless_accepted(stream: &Stream) -> TestResult {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let result = [1.0, nan, infinity, infinity, nan];
    let reference = [1.0, -nan, infinity, -infinity, 1.0];
    let strict = agreed(
        stream,
        &result,
        &reference,
        Tolerance::Relative(f64::INFINITY),
    )?;
    assert_eq!((strict.mismatches(), strict.worst_index()), (4, Some(1)));
    let lenient = Comparison::new(Tolerance::Exact).accept_matching_non_finite();
    let report = agreed(stream, &result, &reference, lenient)?;
    assert_eq!((report.mismatches(), report.worst_index()), (2, Some(3)));
    let counts = [report.result_non_finite(), report.reference_non_finite()];
    assert_eq!(counts.map(|c| (c.nan, c.infinite)), [(2, 2), (1, 2)]);
    Ok(())
}

fn a_reference_may_be_more_precise(stream: &Stream) -> TestResult {
    let (mut result, mut reference) = (stream.zeros::<f16>(5000)?, stream.zeros::<f32>(5000)?);
    fill(&mut result, 3)?;
    fill(&mut reference, 3)?;
    assert!(compare(&result, &reference, Tolerance::Default)?.passed());
    assert!(compare(&result, &reference, Tolerance::Ulps(0.5))?.passed());
    assert!(!compare(&result, &reference, Tolerance::Ulps(0.49))?.passed());
    Ok(())
}

fn assert_close_takes_either_kind_of_side(stream: &Stream) -> TestResult {
    let values = vec![1f32, 2.0];
    let buffer = stream.upload(&values)?;
    assert_close!(buffer, &buffer);
    assert_close!(buffer.slice(1..)?, values[1..], Tolerance::Exact);
    assert_close!(values, buffer, Comparison::new(Tolerance::Exact));
    let panic = catch_unwind(AssertUnwindSafe(|| assert_close!(buffer, [1f32, 3.0]))).unwrap_err();
    let message = panic.downcast_ref::<String>().unwrap();
    assert!(
        message.starts_with("`buffer` against `[1f32, 3.0]` FAILED: 1 of 2"),
        "{message}"
    );
    Ok(())
}

fn cpp_names_compile(stream: &Stream) -> TestResult {
    let types = (0..=u32::from(DataType::Bool)).filter_map(|it| DataType::try_from(it).ok());
    let mut source = String::from("extern \"C\" __global__ void nothing() {}\n");
    for data_type in types.filter(|it| !it.is_float8()) {
        if let Some(header) = data_type.cpp_header() {
            source += &format!("#include <{header}>\n");
        }
        let (name, size) = (data_type.cpp_name(), data_type.size());
        source += &format!("static_assert(sizeof({name}) == {size}, \"{data_type}\");\n");
    }
    assert_eq!(source.matches("static_assert").count(), 17);
    Compiler::new(source).compile_for(stream.device())?;
    Ok(())
}

fn a_distance_past_f16_is_the_worst(stream: &Stream) -> TestResult {
    let large = f16::from_f32(40_000.0);
    let report = agreed(stream, &[-large], &[large], Tolerance::Torch)?;
    assert_eq!(
        (report.worst_index(), report.max_error()),
        (Some(0), f64::INFINITY)
    );
    Ok(())
}

fn raw_pointers_work(stream: &Stream) -> TestResult {
    let mut owner = stream.zeros::<f32>(101)?;
    let start = owner.as_mut_ptr().wrapping_add(1);
    // SAFETY: the 100 elements lie in `owner`, which outlives the work and is not used meanwhile.
    let mut foreign = unsafe { ViewMut::from_raw(stream, start, 100) };
    fill(&mut foreign, 5)?;
    // SAFETY: as above.
    let foreign = unsafe { View::from_raw(stream, start, 100) };
    let mut values = [0f32; 100];
    host::fill(&mut values, 5);
    assert_close!(foreign, stream.upload(&values)?, Tolerance::Exact);
    Ok(())
}

fn work_on_the_other_stream_is_awaited(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let (mut a, mut b) = (stream.zeros::<f32>(20_000)?, other.zeros::<f32>(20_000)?);
    fill(&mut a, 19)?;
    (0..20).try_for_each(|seed| fill(&mut b, seed))?;
    assert_close!(a, b, Tolerance::Exact);
    Ok(())
}

fn a_capturing_stream_is_refused(stream: &Stream) -> TestResult {
    let buffer = stream.upload(&[1f32; 4])?;
    let outcome = stream.capture(|| compare(&buffer, &buffer, Tolerance::Exact).map(drop));
    assert!(matches!(outcome, Err(Error::Capturing)));
    assert_close!(buffer, buffer);
    Ok(())
}

fn sides_on_two_devices_are_refused(stream: &Stream) -> TestResult {
    let mut far = Device::new(1)?.stream()?.zeros::<f32>(4)?;
    let outcome = compare(&stream.zeros::<f32>(4)?, &far, Tolerance::Exact);
    assert!(matches!(
        outcome,
        Err(Error::DifferentDevices {
            result: 0,
            reference: 1
        })
    ));
    fill(&mut far, 1)?;
    assert_close!(far, far);
    Ok(())
}

fn a_plain_test_fails_without_its_capability(stream: &Stream) -> TestResult {
    // No target has both.
    let error = test_stream([Capability::MatrixF16F16, Capability::MatrixF64F64]).unwrap_err();
    assert!(
        error
            .to_string()
            .contains(&stream.device().properties().target),
        "{error}"
    );
    assert!(error.to_string().contains("matrix cores"));
    let anywhere = [Capability::F16, Capability::F32, Capability::F64];
    assert_ne!(&test_stream(anywhere)?, stream);

    let target = stream.device().properties().target.parse();
    let is_listed = target.is_ok_and(|target| Capability::F32.is_in_hiptensor_on(&target));
    match Capability::F32.require_in_hiptensor(stream.device()) {
        Ok(()) => assert!(is_listed),
        Err(error) => assert!(!is_listed && error.to_string().contains("hipTensor")),
    }
    Ok(())
}
