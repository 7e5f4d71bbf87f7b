//! The checks see through the CUDA dialect's headers, to the lines of the source.

use hip_safe::rtc::{Compiler, Dialect};
use hip_safe::{Launch, Out, Result, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

pub fn tests() -> Vec<Test> {
    tests![a_race_on_a_half_names_its_line]
}

fn total_of(stream: &Stream, statement: &str) -> Result<f32> {
    let source = format!(
        "#include <cuda_fp16.h>\nextern \"C\" __global__ void k(half* total) {{\n{statement};\n}}"
    );
    let code = Compiler::new(source)
        .name("test.cu")
        .dialect(Dialect::Cuda)
        .compile()?;
    let own = stream.device().stream()?;
    let kernel = own.device().load(&code)?.kernel::<(Out<half::f16>,)>("k")?;
    let mut total = own.zeros(1)?;
    // SAFETY: the checks stop a kernel before an access that it may not make.
    unsafe { kernel.launch(&own, Launch::new(2, 64), (&mut total,)) }?;
    Ok(total.to_vec()?[0].into())
}

fn a_race_on_a_half_names_its_line(stream: &Stream) -> TestResult {
    assert_eq!(total_of(stream, "atomicAdd(total, half(1))")?, 128.0);
    let error = total_of(stream, "*total += half(1)")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("race") && error.contains("test.cu:3"),
        "{error}"
    );
    Ok(())
}
