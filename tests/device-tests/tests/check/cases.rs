//! What `Check` sweeps, guards and reports.

use std::collections::BTreeSet;

use hip_safe::rtc::Compiler;
use hip_safe::{DynamicKernel, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult};
use hiptensor_test_util::{
    Bool, Case, CaseResult, Check, Comparison, Complex, Data, Element, Error, Failure, FailureKind,
    Reference, TensorDescriptor, Tolerance, Tracked, f8e4m3fn, f16, tests,
};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        sizes_cover_their_edges_within_the_budget,
        two_sizes_pass_a_tile_together,
        a_dependent_size_reaches_far,
        plain_values_allow_for_rounding,
        a_failure_is_shrunk_and_can_be_replayed,
        a_stray_write_is_named,
        an_element_that_is_not_written_fails,
        different_bits_fail_on_request,
        every_kind_of_element_gets_values,
        a_result_may_overflow_only_where_the_answer_does,
        a_check_that_cannot_fail_is_an_error,
        a_failure_cannot_be_lost,
        misuse_is_an_error,
    ];
    let checked = tests![
        a_race_is_found_and_the_stream_goes_on,
        a_race_between_large_blocks_is_found,
        a_module_with_variables_keeps_them
    ];
    let needs_checks = |test: Test| {
        test.ignore_if(|device| (!device.has_kernel_checks()).then(|| "needs kernel checks".into()))
    };
    all.extend(checked.into_iter().map(needs_checks));
    all
}

fn kernel(stream: &Stream, source: &str) -> hip_safe::Result<DynamicKernel> {
    let device = stream.device();
    device
        .load(&Compiler::new(source).compile_for(device)?)?
        .dynamic_kernel("k")
}

#[track_caller]
fn failure(outcome: Result<(), Error>) -> Failure {
    match outcome {
        Err(Error::CheckFailed(failure)) => *failure,
        other => panic!("expected a failed case, got {other:?}"),
    }
}

#[track_caller]
fn assert_invalid(outcome: Result<(), Error>, text: &str) {
    assert!(
        matches!(&outcome, Err(Error::InvalidCheck(reason)) if reason.contains(text)),
        "{outcome:?}"
    );
}

fn sizes_cover_their_edges_within_the_budget(stream: &Stream) -> TestResult {
    let mut seen = Vec::new();
    Check::new(stream).budget(10_000).run(|case| {
        let [m, n] = [case.size("m", 1..=300), case.size("n", 1..=5000)];
        seen.push([
            m,
            n,
            case.size("k", 1..=m.min(2)),
            case.choose("d", [64, 80]),
        ]);
        case.expect(&[1], &[1])
    })?;
    let values = |which: usize| {
        seen.iter()
            .map(|sizes| sizes[which])
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(seen[0], [1, 1, 1, 64]);
    assert!(values(0).is_superset(&[1, 2, 31, 32, 33, 63, 64, 65, 97, 255, 256, 257, 300].into()));
    assert!(values(1).is_superset(&[1, 1009, 1023, 1024, 1025, 4097, 4999, 5000].into()));
    assert_eq!([values(2), values(3)], [[1, 2].into(), [64, 80].into()]);
    assert!(seen.iter().all(|[m, n, k, _]| m * n <= 10_000 && k <= m));
    assert!(seen.iter().any(|&[m, n, ..]| m.min(n) > 32));
    Ok(())
}

fn two_sizes_pass_a_tile_together(stream: &Stream) -> TestResult {
    for (seed, [first, second]) in (0..).zip([[0, 1], [0, 2], [1, 2]]) {
        let found = failure(Check::new(stream).seed(seed).run(|case| {
            let sizes = ["m", "n", "k"].map(|name| case.size(name, 1..=4096));
            case.expect(&[u8::from(sizes[first].min(sizes[second]) > 256)], &[0u8])
        }));
        assert_eq!(found.case().matches("=257").count(), 2, "{found}");
    }
    Ok(())
}

fn a_dependent_size_reaches_far(stream: &Stream) -> TestResult {
    let (mut queries, mut splits) = (BTreeSet::new(), BTreeSet::new());
    Check::new(stream).run(|case| {
        let keys = case.size("heads", 1..=8).min(1) * case.size("keys", 1..=1024);
        queries.insert(case.size("queries", 1..=keys));
        if case.choose("is split", [false, true]) {
            splits.insert(case.size("splits", 1..=16));
        }
        case.expect(&[1], &[1])
    })?;
    assert!(queries.is_superset(&[1, 129, 513].into()), "{queries:?}");
    assert!(
        splits.is_superset(&[1, 7, 8, 9, 15, 16].into()),
        "{splits:?}"
    );
    Ok(())
}

fn plain_values_allow_for_rounding(stream: &Stream) -> TestResult {
    let exact = |x: &[f32]| x.iter().copied().map(f64::from).sum::<f64>();
    let total = |case: &Case, factor: f32| {
        let x = case
            .input::<f32>(&[case.size("n", 4990..=5000)])?
            .to_vec()?;
        case.expect(&[x.iter().sum::<f32>() * factor], &[exact(&x)])
    };
    let centred = |case: &Case, factor: f32| {
        let x = case.input::<f32>(&[case.size("n", 1..=1000)])?.to_vec()?;
        let means = (
            x.iter().sum::<f32>() / x.len() as f32,
            exact(&x) / x.len() as f64,
        );
        let result = Vec::from_iter(x.iter().map(|x| (x - means.0) * factor));
        case.expect(
            &result,
            &Vec::from_iter(x.iter().map(|&x| f64::from(x) - means.1)),
        )
    };
    for body in [&total as &dyn Fn(&Case, f32) -> CaseResult, &centred] {
        Check::new(stream).run(|case| body(case, 1.0))?;
        let found = failure(Check::new(stream).run(|case| body(case, 1.0002)));
        assert_eq!(found.kind(), FailureKind::Mismatch);
    }
    Ok(())
}

fn a_failure_is_shrunk_and_can_be_replayed(stream: &Stream) -> TestResult {
    let body = |case: &Case| {
        let [m, n] = [case.size("m", 1..=300), case.size("n", 1..=5000)];
        case.expect(&[u8::from(m >= 3 && n >= 700)], &[0u8])
    };
    let found = failure(Check::new(stream).run(body));
    assert_eq!([found.size("m"), found.size("n")], [Some(3), Some(700)]);
    assert_eq!(found.report().map(|report| report.mismatches()), Some(1));
    let text = format!("{found:?}");
    assert!(
        text.contains("shrunk from") && text.contains(r#"`.replay("m=3, n=700, seed "#),
        "{text}"
    );
    assert_eq!(
        failure(Check::new(stream).replay(&found.case()).run(body)).case(),
        found.case()
    );

    let too_large = |case: &Case| {
        let (_, x) = (
            case.input::<f32>(&[1])?,
            case.input::<f32>(&[case.size("n", 1..=9)])?.to_vec()?,
        );
        case.expect(&x.iter().map(|x| x.max(-100.0)).collect::<Vec<_>>(), &x)
    };
    let found = failure(Check::new(stream).data(&[Data::Negative]).run(too_large));
    assert!(
        found
            .case()
            .starts_with("n=1, negative data in input 1, seed "),
        "{found}"
    );
    assert_eq!(
        failure(Check::new(stream).replay(&found.case()).run(too_large)).report(),
        found.report()
    );
    Check::new(stream).data(&[Data::Tiny]).run(too_large)?;
    Ok(())
}

fn a_stray_write_is_named(stream: &Stream) -> TestResult {
    let copy = kernel(
        stream,
        r#"extern "C" __global__ void k(const int* from, int* to, int at) { to[at] = from[at]; }"#,
    )?;
    let padded = TensorDescriptor::with_strides(&[2, 3], &[20_000, 1])?;
    for (at, to_input, kind, text) in [
        (
            -1,
            false,
            FailureKind::OutOfBounds,
            "before the start of output 0: 1 element from offset -1 on",
        ),
        (
            3,
            false,
            FailureKind::OutOfBounds,
            "in the padding of output 0",
        ),
        (
            40_002,
            false,
            FailureKind::OutOfBounds,
            "past the end of output 0",
        ),
        (
            1,
            true,
            FailureKind::InputChanged,
            "to input 0: 1 element from offset 1 on",
        ),
    ] {
        let found = failure(Check::new(stream).run(|case| {
            let (x, y) = (case.input::<i32>(&padded)?, case.output::<i32>(&padded)?);
            let [from, to] = if to_input {
                [y.as_ptr(), x.as_ptr()]
            } else {
                [x.as_ptr(), y.as_ptr()]
            };
            // SAFETY: a guard band is longer than a row, and nothing else uses the tensors.
            unsafe {
                copy.call()
                    .arg(from)
                    .arg(to)
                    .arg(at)
                    .launch(stream, Launch::new(1, 1))
            }?;
            Ok(())
        }));
        assert!(
            found.kind() == kind && found.to_string().contains(text),
            "{found}"
        );
    }
    Ok(())
}

fn an_element_that_is_not_written_fails(stream: &Stream) -> TestResult {
    // Each is what the first poison looks like.
    let integer =
        failure(Check::new(stream).run(|case| case.expect(&case.output::<i32>(&[1])?, &[-1])));
    let float = failure(
        Check::new(stream).run(|case| case.expect(&case.output::<f32>(&[1])?, &[f32::NAN])),
    );
    assert_eq!([integer.kind(), float.kind()], [FailureKind::Mismatch; 2]);
    Ok(())
}

fn different_bits_fail_on_request(stream: &Stream) -> TestResult {
    let mut runs = 0;
    let mut body = |case: &Case| {
        let (_scratch, mut y) = (case.output::<f32>(&[4])?, case.output::<f32>(&[2])?);
        runs += 1;
        y.copy_from_host(&[1.0, if runs % 2 == 0 { 1.0 } else { 1f32.next_up() }])?;
        case.expect(&y, &[1f32; 2])
    };
    Check::new(stream).run(&mut body)?;
    let found = failure(Check::new(stream).deterministic().run(&mut body));
    assert_eq!(found.kind(), FailureKind::NotDeterministic);
    assert!(
        found.to_string().contains("output 1, first at index 1"),
        "{found}"
    );
    Ok(())
}

fn every_kind_of_element_gets_values(stream: &Stream) -> TestResult {
    fn copies<T: Element>(stream: &Stream) -> TestResult {
        let (tensor, mut distinct) = (TensorDescriptor::with_strides(&[8, 8], &[1, 9])?, 0);
        Check::new(stream).deterministic().run(|case| {
            let mut x = case.in_place::<T>(&[64])?;
            let values = x.to_vec()?;
            distinct = distinct.max(
                values
                    .iter()
                    .map(|value| format!("{value:?}"))
                    .collect::<BTreeSet<_>>()
                    .len(),
            );
            x.zero()?;
            let both = [&tensor, &TensorDescriptor::row_major(&[8, 8])?];
            let how = Comparison::new(Tolerance::Exact).tensors(both[0], both[1]);
            case.expect_within(&case.input_from(&tensor, &values)?, &values, how)
        })?;
        assert!(
            distinct
                > if T::DATA_TYPE == Bool::DATA_TYPE {
                    1
                } else {
                    30
                },
            "{}",
            T::DATA_TYPE
        );
        Ok(())
    }
    [
        copies::<Bool>,
        copies::<i8>,
        copies::<u64>,
        copies::<f8e4m3fn>,
        copies::<Complex<f64>>,
    ]
    .iter()
    .try_for_each(|test| test(stream))
}

fn a_result_may_overflow_only_where_the_answer_does(stream: &Stream) -> TestResult {
    let cubes = |case: &Case, divisor: f32| -> CaseResult {
        let x = case.input::<f32>(&[100])?.to_vec()?;
        let y: Vec<_> = x
            .iter()
            .map(|x| f16::from_f32(x * x * x))
            .map(|y| f16::from_f32(y.to_f32() / divisor))
            .collect();
        let cube = |x: Tracked| (x * x * x).round_to::<f16>() / f64::from(divisor);
        case.expect(
            &y,
            &Reference::from_fn(&[100], |at| cube(Tracked::new(x[at])))?,
        )
    };
    Check::new(stream).run(|case| cubes(case, 1.0))?;
    assert_eq!(
        failure(Check::new(stream).run(|case| cubes(case, 1024.0))).data(),
        Data::Large
    );
    Ok(())
}

fn a_check_that_cannot_fail_is_an_error(stream: &Stream) -> TestResult {
    let check = Check::new(stream);
    assert_invalid(check.run(|_| Ok(())), "nothing was compared");
    assert_invalid(
        check.run(|case| case.expect(&[f32::NAN], &[f32::NAN])),
        "finite",
    );
    assert_invalid(
        check.run(|case| case.expect(&[0f32; 0], &[0f32; 0])),
        "finite",
    );
    assert_invalid(
        check.run(|case| case.expect_within(&[1f32], &[2f32], Tolerance::Relative(1.0))),
        "too wide",
    );
    // Neither rows of zeros nor a sound comparison beside it make up for a tolerance.
    let zeros_beside_a_copy = |case: &Case| {
        let x = case.input::<f32>(&[1])?;
        let both = [(x.to_vec()?, 0.0), (vec![0.0], 1.0)];
        (both.iter())
            .try_for_each(|(y, limit)| case.expect_within(y, &x, Tolerance::Relative(*limit)))
    };
    assert_invalid(check.run(zeros_beside_a_copy), file!());
    Ok(check.run(|case| case.expect(&[0f32], &[0f32]))?)
}

fn a_failure_cannot_be_lost(stream: &Stream) -> TestResult {
    let ignored = failure(Check::new(stream).run(|case| {
        drop(case.expect(&[1, 2], &[1]));
        case.expect(&[1], &[1])
    }));
    assert!(ignored.to_string().contains("Cannot compare"), "{ignored}");
    let panicked = failure(Check::new(stream).run(|case| {
        assert!(case.size("n", 0..4) < 3, "too many");
        Ok(())
    }));
    assert!(
        panicked.size("n") == Some(3) && panicked.to_string().contains("too many"),
        "{panicked}"
    );
    Ok(())
}

fn misuse_is_an_error(stream: &Stream) -> TestResult {
    let check = Check::new(stream);
    let passes = |case: &Case, size: usize| case.expect(&[size as u64], &[size as u64]);
    assert_invalid(
        check.run(|case| passes(case, case.size("n", 0..0))),
        "not empty",
    );
    assert_invalid(
        check.run(|case| passes(case, case.size("n", 1..))),
        "has an end",
    );
    assert_invalid(
        check.run(|case| passes(case, case.size("a,b", 1..2))),
        "other characters",
    );
    assert_invalid(
        check.run(|case| passes(case, case.size("n", 1..2) + case.size("n", 1..2))),
        "twice",
    );
    for text in [
        "n=9",
        "m=1",
        "n=1, n=2",
        "large data in input 7",
        "n=-1",
        "soft data in input 0",
    ] {
        assert_invalid(
            check
                .clone()
                .replay(text)
                .run(|case| passes(case, case.size("n", 1..5))),
            "cannot replay",
        );
    }
    let huge = failure(check.run(|case| Ok(case.output::<f64>(&[usize::MAX / 4]).map(drop)?)));
    assert!(huge.to_string().contains("overflows"), "{huge}");
    Ok(check.run(|case| passes(case, case.size("n", 0..=usize::MAX)))?)
}

fn a_race_is_found_and_the_stream_goes_on(stream: &Stream) -> TestResult {
    let shift = kernel(
        stream,
        r#"extern "C" __global__ void k(int* out) {
            __shared__ int tile[64];
            tile[threadIdx.x] = threadIdx.x + 1;
            out[threadIdx.x] = threadIdx.x < 5 ? threadIdx.x : tile[threadIdx.x - 1];
        }"#,
    )?;
    let found = failure(Check::new(stream).run(|case| {
        let n = case.size("n", 1..=64);
        let mut y = case.output::<i32>(&[n])?;
        // SAFETY: each thread writes its own element. On the CPU device a block's threads take turns.
        unsafe {
            shift
                .call()
                .arg(&mut y)
                .launch(stream, Launch::new(1, n as u32))
        }?;
        case.expect(&y, &(0..n as i32).collect::<Vec<_>>())
    }));
    assert_eq!(found.kind(), FailureKind::Fault, "{found}");
    assert!(
        found.to_string().contains("kernel.hip:4 in a data race"),
        "{found}"
    );
    // With that setting the first launch is checked too, so the race is a real fault.
    if std::env::var_os("HIP_CPU_CHECK").is_some_and(|value| value == "1") {
        assert!(stream.synchronize().is_err());
        return Ok(());
    }
    assert_eq!(found.size("n"), Some(6), "{found}");
    Ok(stream.synchronize()?)
}

fn a_race_between_large_blocks_is_found(stream: &Stream) -> TestResult {
    let count = kernel(
        stream,
        r#"extern "C" __global__ void k(const int*, int* out) { *out += 1; }"#,
    )?;
    let found = failure(Check::new(stream).run(|case| {
        let n = case.size("n", 1..=5000);
        let (x, mut y) = (case.input::<i32>(&[n])?, case.output::<i32>(&[1])?);
        y.zero()?;
        let launch = Launch::with_grid(n.div_ceil(2048), 1);
        // SAFETY: the blocks race on the one element of `y`, which only the CPU device runs.
        unsafe { count.call().arg(&x).arg(&mut y).launch(stream, launch) }?;
        case.expect(&y, &[n.div_ceil(2048) as i32])
    }));
    assert_eq!(
        (found.kind(), found.size("n")),
        (FailureKind::Fault, Some(2049)),
        "{found}"
    );
    Ok(())
}

fn a_module_with_variables_keeps_them(stream: &Stream) -> TestResult {
    let read = kernel(
        stream,
        r#"__constant__ int table; extern "C" __global__ void k(int* out) { *out = table; }"#,
    )?;
    read.module()
        .global::<i32>(stream, "table")?
        .copy_from_host(&[7])?;
    Ok(Check::new(stream).run(|case| {
        let mut y = case.output::<i32>(&[1])?;
        // SAFETY: one thread writes one element.
        unsafe { read.call().arg(&mut y).launch(stream, Launch::new(1, 1)) }?;
        case.expect(&y, &[7])
    })?)
}
