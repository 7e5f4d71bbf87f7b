//! Verdicts and reports, with no device. The workspace's device tests hold the device to the same.

use std::process::Command;

use hiptensor_test_util::{
    Bool, Comparison, Complex, ComputeType, Element, Error, Fill, TensorDescriptor, Tolerance,
    assert_close, bf16, convert, f16, host,
};

#[test]
fn limits_follow_the_coarsest_type() -> Result<(), Error> {
    macro_rules! limit {
        ($a:ty, $b:ty, $tolerance:expr) => {
            host::compare::<$a, $b>(
                &[convert::from_f64(0.0)],
                &[convert::from_complex(Complex::new(1.0, 1.0))],
                $tolerance,
            )?
            .tolerance()
        };
    }
    for usual in [Tolerance::Default, Tolerance::HipTensor] {
        assert_eq!(limit!(f64, f32, usual), 1e-5);
        assert_eq!(limit!(f32, f16, usual), 2f64.powi(-9));
        assert_eq!(limit!(Complex<bf16>, Complex<f16>, usual), 2f64.powi(-6));
        assert_eq!(limit!(u8, u8, usual), 0.0);
    }
    assert_eq!(
        limit!(f32, f32, Tolerance::Compute(ComputeType::F16)),
        2f64.powi(-9)
    );
    assert_eq!(
        limit!(f16, f16, Tolerance::Compute(ComputeType::Bf16)),
        2f64.powi(-6)
    );
    assert_eq!(
        limit!(f16, f16, Tolerance::Compute(ComputeType::F32)),
        2f64.powi(-9)
    );
    Ok(())
}

#[test]
fn other_tolerances_end_where_they_say() -> Result<(), Error> {
    let passes =
        |a: f64, b: f64, tolerance| host::compare(&[a], &[b], tolerance).map(|r| r.passed());
    let linear = Tolerance::AbsoluteRelative {
        absolute: 0.5,
        relative: 0.25,
    };
    assert!(passes(5.5, 4.0, linear)? && !passes(5.5f64.next_up(), 4.0, linear)?);
    assert!(!passes(2.4, 4.0, linear)? && passes(4.0, 5.6, linear)?);
    for value in [0.0f64, 1e-310, 1.0, 1e308] {
        assert!(passes(value.next_up(), value, Tolerance::Ulps(1.0))?);
        assert!(!passes(
            value.next_up().next_up(),
            value,
            Tolerance::Ulps(1.0)
        )?);
    }
    assert_eq!(
        host::compare(&[250u8], &[255], Tolerance::Ulps(4.0))?.max_error(),
        5.0
    );
    Ok(())
}

#[test]
fn a_report_explains_itself() -> Result<(), Error> {
    let tensor = TensorDescriptor::new(&[2, 3])?;
    let result = [1.0, 0.1, 3.0, 4.0, f32::NAN, 6.0];
    let comparison = Comparison::new(Tolerance::Default).tensor(&tensor);
    let report = comparison.on_host(&result, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    let text = "\
FAILED: 2 of 6 elements are off (33.3%), f32 against f64
  tolerance: 3.5e-5 for |a - b| - 1e-5 |b|, which is 1e-5 of the mean |b|
  worst: index 4 at (0, 2) is NaN, expected 5, error inf
  first 2:
    index 1 at (1, 0) is 0.1, expected 2, error 1.9
    index 4 at (0, 2) is NaN, expected 5, error inf
  the result has 1 NaN and 0 infinite
  the mismatches cover:
    mode 0: 0 to 1 of 2
    mode 1: 0 to 2 of 3
  map, mode 0 down and mode 1 across, 1 by 1 to a cell:
    0 ..X
    1 X..";
    assert_eq!(report.to_string(), text);
    let value = report.first_mismatches()[0].result;
    assert_eq!((value.get::<f32>(), value.get::<f64>()), (Some(0.1), None));
    Ok(())
}

#[test]
fn a_descriptor_does_not_change_a_clean_report() -> Result<(), Error> {
    let (tensor, values) = (TensorDescriptor::new(&[2, 2])?, [1f32; 4]);
    let with_tensor = Comparison::default()
        .tensor(&tensor)
        .on_host(&values, &values)?;
    assert_eq!(
        with_tensor,
        host::compare(&values, &values, Tolerance::Default)?
    );
    Ok(())
}

#[test]
fn a_complex_modulus_is_right_to_the_last_bit() -> Result<(), Error> {
    // PyTorch passes this pair, with nothing to spare.
    let a = Complex::new(7.195355116897383e-7, -1.5313719512792793e-6);
    let b = Complex::new(6.470924483672382e-7, -1.6003069721334221e-6);
    assert_eq!(
        host::compare::<Complex<f64>, Complex<f64>>(&[a], &[b], Tolerance::Torch)?.max_error(),
        1.0
    );
    Ok(())
}

#[test]
fn threads_merge_to_the_first_mismatches() -> Result<(), Error> {
    let reference = vec![0f32; 500_000];
    let mut result = reference.clone();
    result
        .iter_mut()
        .skip(7)
        .step_by(40_000)
        .for_each(|value| *value = 1.0);
    let report = host::compare(&result, &reference, Tolerance::Default)?;
    assert_eq!((report.mismatches(), report.worst_index()), (13, Some(7)));
    let listed = report
        .first_mismatches()
        .iter()
        .map(|mismatch| mismatch.index);
    assert!(listed.eq((7..).step_by(40_000).take(8)));
    Ok(())
}

/// The report on a matrix that is wrong where `is_wrong` says.
fn report_on(lengths: [usize; 2], is_wrong: fn(usize, usize) -> bool) -> Result<String, Error> {
    let tensor = TensorDescriptor::row_major(&lengths)?;
    let wrong = |at| u8::from(is_wrong(at / lengths[1], at % lengths[1]));
    let result = Vec::from_iter((0..tensor.span()).map(wrong));
    let how = Comparison::default().tensor(&tensor);
    Ok(how.on_host(&result, &vec![0; result.len()])?.to_string())
}

#[test]
fn a_missed_row_and_a_wrong_tile_edge_are_plain() -> Result<(), Error> {
    let text = report_on([37, 100], |row, _| row == 36)?;
    let clean = ".".repeat(50);
    let lines = [
        "    mode 0: 36 of 37\n    mode 1: 0 to 99 of 100\n".to_owned(),
        format!("across, 4 by 2 to a cell:\n     0 {clean}\n"),
        format!("    32 {clean}\n    36 {}", "X".repeat(50)),
    ];
    assert!(lines.iter().all(|line| text.contains(line)), "{text}");

    let text = report_on([3, 4096], |_, column| column % 32 >= 30)?;
    assert!(
        text.contains("mode 1: 30 to 4095 of 4096, only at 30 to 31 modulo 32\n"),
        "{text}"
    );
    Ok(())
}

#[test]
fn both_edges_of_a_tile_are_one_rhythm() -> Result<(), Error> {
    let ends_its_line = |ending: &str, is_wrong| -> Result<(), Error> {
        let text = report_on([3, 300], is_wrong)?;
        assert!(text.contains(&format!("of 300{ending}\n")), "{text}");
        Ok(())
    };
    ends_its_line(", only at 0 and 15 modulo 16", |_, at| (at + 1) % 16 < 2)?;
    ends_its_line(", only at 0 to 1 and 62 to 63 modulo 64", |_, at| {
        (at + 2) % 64 < 4
    })?;
    ends_its_line(", only at 0 modulo 2", |_, at| at % 2 == 0)?;
    // Two runs, and one that is most of its period, are no edge.
    ends_its_line("", |_, at| matches!(at % 16, 0 | 5 | 15))?;
    ends_its_line("", |_, at| at % 16 != 7)
}

fn zeros_against_a_softmax<T: Element>(width: usize) -> Result<(), Error> {
    let share: T = convert::from_f64(1.0 / width as f64);
    let (zeros, softmax) = (vec![T::zeroed(); width], vec![share; width]);
    for result in [&zeros, &softmax] {
        let report = host::compare(result, &softmax, Tolerance::HipTensor)?;
        assert!(report.passed() && report.is_weak());
        assert!(
            report
                .to_string()
                .contains("weak: a result of all zeros would pass too")
        );
    }
    let verdicts = [&zeros, &softmax].map(|it| host::compare(it, &softmax, Tolerance::Default));
    assert_eq!(
        verdicts.map(|it| it.map(|it| (it.passed(), it.is_weak())).ok()),
        [Some((false, false)), Some((true, false))]
    );
    Ok(())
}

#[test]
fn a_pass_that_zeros_would_get_is_weak() -> Result<(), Error> {
    zeros_against_a_softmax::<bf16>(128)?;
    zeros_against_a_softmax::<f16>(32_000)?;
    let mut integers = [1i32; 1000];
    Fill::hiptensor(1).on_host(&mut integers)?;
    let report = host::compare(&integers, &integers, Tolerance::Default)?;
    assert!(
        report.to_string().contains("`Fill::fast_uniform`"),
        "{report}"
    );
    Ok(())
}

#[test]
fn fill_gives_integers_a_range() {
    fn ends<T: Element>() -> [f64; 2] {
        let mut values = [T::zeroed(); 5000];
        host::fill(&mut values, 1);
        let mut values = values.map(convert::to_f64);
        values.sort_by(f64::total_cmp);
        [values[0], values[4999]]
    }
    assert_eq!(
        [ends::<i8>(), ends::<i32>(), ends::<i64>()],
        [[-100.0, 100.0]; 3]
    );
    assert_eq!(
        [ends::<u8>(), ends::<u16>(), ends::<u64>()],
        [[0.0, 200.0]; 3]
    );
    assert_eq!(ends::<Bool>(), [0.0, 1.0]);
}

#[test]
fn weak_and_sound_assertions_pass() {
    for _ in 0..3 {
        assert_close!([0.0f32], [1e-44f32]);
        assert_close!([1.0f32], [1.0f32]);
    }
}

#[test]
fn a_weak_assertion_warns_once_past_the_harness() -> std::io::Result<()> {
    let program = std::env::args_os().next().unwrap();
    let output = Command::new(program).arg("weak_and_sound").output()?;
    let text = String::from_utf8_lossy(&output.stderr);
    assert_eq!(text.matches("warning: ").count(), 1, "{text}");
    assert!(
        text.contains("host.rs:") && text.contains("against `[1e-44f32]`"),
        "{text}"
    );
    Ok(())
}

#[test]
fn a_failure_on_matching_infinities_names_the_remedy() -> Result<(), Error> {
    let names_it = |result: f32, how: Comparison| -> Result<bool, Error> {
        let report = how.on_host(&[result, 1.0], &[f32::NEG_INFINITY, 2.0])?;
        Ok(report.to_string().contains("accept_matching_non_finite"))
    };
    let strict = Comparison::default();
    assert!(names_it(f32::NEG_INFINITY, strict)? && !names_it(0.0, strict)?);
    assert!(!names_it(
        f32::NEG_INFINITY,
        strict.accept_matching_non_finite()
    )?);
    assert!(!names_it(f32::NEG_INFINITY, Tolerance::Torch.into())?);
    Ok(())
}
