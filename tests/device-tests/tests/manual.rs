//! The manual's fragments of Rust, each with what it leaves out. Its whole programs are doctests.

use std::process::ExitCode;

use hip_safe::Device;
use hiptensor_test_util::harness::{self, Test, TestResult};
use hiptensor_test_util::{
    Comparison, Contraction, Fill, TensorDescriptor, Timer, Tolerance, assert_close, compare, fill,
    host, test_stream,
};

const PAGES: [&str; 10] = [
    include_str!("../../../build-support/README.md"),
    include_str!("../../../docs/comparing.md"),
    include_str!("../../../docs/formulas.md"),
    include_str!("../../../docs/installing.md"),
    include_str!("../../../docs/migrating.md"),
    include_str!("../../../docs/references.md"),
    include_str!("../../../docs/testing-kernels.md"),
    include_str!("../../../hip-sys/README.md"),
    include_str!("../../../hiprtc-sys/README.md"),
    include_str!("../../../hiptensor-test-util/README.md"),
];

#[test]
fn every_fragment_is_in_this_file() {
    let blocks = PAGES
        .iter()
        .flat_map(|page| page.split("```rust\n").skip(1));
    let lines = blocks.flat_map(|block| block.lines().take_while(|line| *line != "```"));
    let code: Vec<_> = lines.filter_map(|line| line.split("//").next()).collect();
    assert!(code.len() > 20);
    for line in code.iter().filter(|line| !line.starts_with("use ")) {
        assert!(include_str!("manual.rs").contains(line.trim()), "{line}");
    }
}

#[test]
#[rustfmt::skip]
fn fills_and_comparisons() -> TestResult {
    let stream = test_stream([])?;
    let mut result = stream.zeros::<f32>(1000)?;
    fill(&mut result, 42)?;
    let mut expected = vec![0.0f32; 1000];
    host::fill(&mut expected, 42);
    assert_close!(result, expected, Tolerance::Exact);
    assert_close!(result, expected);

    let mut buffer = stream.zeros::<f32>(1000)?;
    Fill::fast_uniform(-1.0..1.0, 42).on_device(&mut buffer)?;
    fill(&mut buffer, 42)?;
    let reference = buffer;
    let report = compare(&result, &reference, Tolerance::Default)?;
    assert!(report.passed());

    let mut input = stream.zeros::<f32>(128 * 30)?;
    let tensor = TensorDescriptor::with_strides(&[100, 30], &[1, 128])?;
    Fill::fast_normal(0.0, 1.0, 7).tensor(&tensor).on_device(&mut input)?;
    let (expected, result) = (input.to_vec()?, input);
    assert_close!(result, expected, Comparison::new(Tolerance::Default).tensor(&tensor));
    Ok(())
}

#[test]
#[rustfmt::skip]
fn references_and_timing() -> TestResult {
    let (stream, [m, n, k]) = (test_stream([])?, [1; 3]);
    let [a_tensor, b_tensor, d_tensor] = [(); 3].map(|()| TensorDescriptor::new(&[1, 1]).unwrap());
    let (a, b, mut d) = (stream.upload(&[3f32])?, stream.upload(&[1f32])?, stream.zeros::<f32>(1)?);
    let my_product = |a: &hip_safe::Buffer<f32>, _one, d: &mut hip_safe::Buffer<f32>| d.copy_from(a);

    let timing = Timer::new().operations(2 * m * n * k).run(&stream, || my_product(&a, &b, &mut d))?;
    println!("{timing}");
    let product = Contraction::new("mk,kn->mn", &a_tensor, &b_tensor, &d_tensor)?;
    assert_close!(d, product.on_device(&a, &b)?);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn formulas() -> TestResult {
    use hiptensor_test_util::{Attention, Reference, Tracked};

    let ([n, heads, key_heads, queries, keys, d], [x, q, k, v]) = ([1; 6], [[2f32]; 4]);
    let expected = Reference::from_fn(&[n], |i| {
        let x = Tracked::new(x[i]);
        x / (1.0 + (-x).exp())
    })?;
    assert_close!([1.761_594_2f32], expected);
    let expected = Attention::new(&[heads, queries, d], &[key_heads, keys, d])?.causal().of(&q, &k, &v)?;
    assert_close!(v, expected);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn availability_and_the_include_path() -> TestResult {
    use hip_safe::hiprtc_sys;

    let backend = hip_safe::backend()?;
    // SAFETY: the outputs are temporaries.
    unsafe { hiprtc_sys::hiprtcVersion(&mut 0, &mut 0) }.result()?;
    let headers = match backend {
        hip_safe::Backend::Amd => hip_sys::load()?.include_dir(),
        _ => None,
    };
    let options = Vec::from_iter(headers.map(|folder| format!("-I{}", folder.display())));

    let source = "#include <hip/hip_runtime.h>\nextern \"C\" __global__ void k() {}";
    let compiler = options.into_iter().fold(hip_safe::rtc::Compiler::new(source), |compiler, option| compiler.option(option));
    assert!(Device::new(0)?.load(&compiler.compile()?)?.dynamic_kernel("k").is_ok());
    Ok(())
}

#[expect(dead_code, reason = "these need ROCm, a build script or a program of their own")]
#[rustfmt::skip]
mod only_compiled {
    use super::*;

    fn main() -> ExitCode {
        harness::run(vec![Test::new("gemm", gemm).ignore_if(lacks_matrix_cores)])
    }

    fn gemm(_: &hip_safe::Stream) -> TestResult {
        use hip_safe::hiprtc_sys;

        hip_build_support::emit_version_cfgs();
        #[cfg(hip_at_least = "6.4")]
        if hip_sys::is_available("hipEventRecordWithFlags") { /* ... */ }

        println!("HIP {}", hip_sys::load()?.version());
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        unsafe { hip_sys::hipGetDeviceCount(&mut count) }.result()?;

        let compiler = hiprtc_sys::load()?;
        println!("{} knows {:?}", compiler.path().display(), compiler.processors()?);
        Ok(())
    }

    fn softmax(stream: hip_safe::Stream, kernel: hip_safe::DynamicKernel) -> TestResult {
        use hip_safe::Launch;
        use hiptensor_test_util::{Check, Softmax, f16};

        Check::new(&stream).run(|case| {
            let shape @ [rows, n] = [case.size("rows", 1..=40), case.size("n", 1..=5000)];
            let (x, mut y) = (case.input::<f16>(&shape)?, case.output::<f16>(&shape)?);
            // SAFETY: each block works on one row of both tensors.
            unsafe { kernel.call().arg(&x).arg(&mut y).arg(n as u32).launch(&stream, Launch::with_grid(rows, 256)) }?;
            case.expect(&y, &Softmax::new(&shape)?.of(&x)?)
        })?;
        Ok(())
    }

    fn lacks_matrix_cores(_: Device) -> Option<String> {
        None
    }
}
