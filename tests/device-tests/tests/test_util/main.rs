//! Fills, comparisons and references on the device, against the host and against plain loops.

mod default_tolerance;
mod defects;
mod fills;
mod huge;
mod long_arrays;
mod near_ties;
mod number;
mod planted;
mod properties;
mod references;
mod reports;
mod tables;
mod tensors;
mod timing;
mod tolerances;
mod weak;

use std::process::ExitCode;

use hip_safe::Stream;
use hiptensor_test_util::{AsOperand, Comparable, Comparison, Element, Report};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A test of a generic function for each type.
macro_rules! for_types {
    ($test:ident: $($element:ty),* $(,)?) => {
        vec![$(
            hiptensor_test_util::harness::Test::new(
                format!("{}::{}", stringify!($test), stringify!($element).replace(' ', "")),
                $test::<$element>,
            )
        ),*]
    };
}
use for_types;

/// The report on two slices, after checking that the host, the device and the mix of both agree.
fn agreed<'a, A: Comparable<B>, B: Element>(
    stream: &Stream,
    result: &[A],
    reference: &[B],
    how: impl Into<Comparison<'a>>,
) -> Result<Report> {
    let how = how.into();
    let report = how.on_host(result, reference)?;
    let (a, b) = (stream.upload(result)?, stream.upload(reference)?);
    assert_eq!(how.on_device(&a, &b)?, report);
    assert_eq!(how.against_host(&a, reference)?, report);
    let sides = (result.as_comparison_operand(), b.as_comparison_operand());
    assert_eq!(how.run(sides.0, sides.1)?, report);
    Ok(report)
}

/// Equality to the bit, which names the first element that differs.
#[track_caller]
fn assert_same_bits<T: Element>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (a, b)) in actual.iter().zip(expected).enumerate() {
        let same = bytemuck::bytes_of(a) == bytemuck::bytes_of(b);
        assert!(same, "element {index} is {a:?}, expected {b:?}");
    }
}

fn main() -> ExitCode {
    device_tests::run_modules([
        ("default_tolerance", default_tolerance::tests()),
        ("defects", defects::tests()),
        ("fills", fills::tests()),
        ("huge", huge::tests()),
        ("long_arrays", long_arrays::tests()),
        ("near_ties", near_ties::tests()),
        ("planted", planted::tests()),
        ("properties", properties::tests()),
        ("references", references::tests()),
        ("reports", reports::tests()),
        ("tables", tables::tests()),
        ("tensors", tensors::tests()),
        ("timing", timing::tests()),
        ("tolerances", tolerances::tests()),
        ("weak", weak::tests()),
    ])
}
