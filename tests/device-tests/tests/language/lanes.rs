//! Kernels whose lanes part in ways that the text of a source does not show.
//!
//! Each file has the kernel `k(int* out)` for one block of 8 threads, and its results in a comment.

use hip_safe::rtc::Compiler;
use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

use crate::support::{run, threads};

macro_rules! kernels {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("lanes/", $name, ".hip")))),*] };
}

const KERNELS: &[(&str, &str)] = kernels![
    "beside_a_plain_kernel" "case_inside_if" "conditional_in_return" "conditional_on_one_line"
    "constant_by_reference" "constexpr_namesake" "constrained_helper" "dead_call" "destructor"
    "empty_constructors" "nested_loops_with_one_start" "qualified_kernel" "shared_shim"
    "spelled_and" "switch_arms" "virtual_destructor" "volatile_in_step" "empty_destructors"
    "habits_of_headers" "restrict_across_a_barrier" "ballot_before_break" "ways_out_of_a_loop"
    "uneven_loop_that_ends_in_a_vote"
];

pub fn tests() -> Vec<Test> {
    let test = |&(name, source)| Test::new(name, move |stream| check(stream, source));
    (KERNELS.iter().map(test))
        .map(|test| test.ignore_if(lanes_drift))
        .collect()
}

pub fn lanes_drift(device: Device) -> Option<String> {
    (device.properties().target.starts_with("sm_"))
        .then(|| "NVIDIA's lanes need not meet again after a branch".to_owned())
}

fn check(stream: &Stream, source: &str) -> TestResult {
    let module = stream.device().load(&Compiler::new(source).compile()?)?;
    let found = run(&module, stream, "k", threads(8), &[0; 8])?;
    assert_eq!(
        source.lines().next(),
        Some(&*format!("// expect: {found:?}"))
    );
    Ok(())
}
