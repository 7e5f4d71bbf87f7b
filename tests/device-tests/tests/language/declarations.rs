use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};

use hip_safe::rtc::Compiler;
use hip_safe::{Kernel, Out, Pod, Stream, Zeroable};
use hiptensor_test_util::harness::{Test, TestResult};
use hiptensor_test_util::tests;

use crate::support::{Kernels, run, threads};

static KERNELS: Kernels = Kernels::new(|| {
    Compiler::new(include_str!("declarations.hip"))
        .name_expression("outer::scale<float, 3>")
        .name_expression("outer::scale<int>")
        .name_expression("outer::scale<short, 2>")
});

pub fn tests() -> Vec<Test> {
    tests![
        variables_are_shared_with_the_host,
        name_expressions_instantiate_templates,
        mangled_names_find_overloads_and_instances,
        launch_bounds_follow_template_arguments,
        structs_and_small_arguments_go_by_value,
        printf_reaches_standard_output,
    ]
}

fn variables_are_shared_with_the_host(stream: &Stream) -> TestResult {
    let module = KERNELS.load(stream)?;
    assert_eq!(
        run(&module, stream, "weigh", threads(4), &[10; 4])?,
        [10, 20, 30, 40]
    );
    module
        .global::<i32>(stream, "weights")?
        .copy_from_host(&[8, 7, 6, 5])?;
    assert_eq!(
        run(&module, stream, "weigh", threads(4), &[10; 4])?,
        [80, 70, 60, 50]
    );
    assert_eq!(module.global::<i32>(stream, "launches")?.to_vec()?, [12]);
    assert_eq!(
        KERNELS
            .load(stream)?
            .global::<i32>(stream, "launches")?
            .to_vec()?,
        [10]
    );
    Ok(())
}

fn name_expressions_instantiate_templates(stream: &Stream) -> TestResult {
    assert_eq!(
        KERNELS.run(
            stream,
            "outer::scale<float, 3>",
            threads(2),
            &[0.5_f32, 2.0]
        )?,
        [1.5, 6.0]
    );
    assert_eq!(
        KERNELS.run(stream, "outer::scale<int>", threads(2), &[3, 4])?,
        [6, 8]
    );
    assert_eq!(
        KERNELS.run(stream, "outer::scale<short, 2>", threads(1), &[3_i16])?,
        [-1]
    );
    Ok(())
}

fn mangled_names_find_overloads_and_instances(stream: &Stream) -> TestResult {
    assert_eq!(
        KERNELS.run(stream, "_ZN5outer10overloadedEPi", threads(1), &[0])?,
        [1]
    );
    assert_eq!(
        KERNELS.run(stream, "_ZN5outer10overloadedEPf", threads(1), &[0.0_f32])?,
        [2.0]
    );
    assert_eq!(
        KERNELS.run(stream, "_ZN5outer5scaleIxLi5EEEvPT_", threads(1), &[3_i64])?,
        [15]
    );
    Ok(())
}

fn launch_bounds_follow_template_arguments(stream: &Stream) -> TestResult {
    let module = KERNELS.load(stream)?;
    assert_eq!(
        module
            .kernel::<(Out<f32>,)>("outer::scale<float, 3>")?
            .max_block_size(),
        96
    );
    assert_eq!(
        module
            .kernel::<(Out<i32>,)>("outer::scale<int>")?
            .max_block_size(),
        64
    );
    Ok(())
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Affine {
    factor: f64,
    offset: i32,
    step: i32,
}

fn structs_and_small_arguments_go_by_value(stream: &Stream) -> TestResult {
    let kernel: Kernel<(i8, Affine, i16, Out<f64>)> = KERNELS.load(stream)?.kernel("by_value")?;
    let map = Affine {
        factor: 0.5,
        offset: 10,
        step: 3,
    };
    let mut out = stream.zeros(4)?;
    // SAFETY: the kernel writes as many elements as its third argument says.
    unsafe { kernel.launch(stream, threads(1), (-1, map, 4, &mut out)) }?;
    assert_eq!(out.to_vec()?, [-10.0, -11.5, -14.5, -19.0]);
    Ok(())
}

fn printf_reaches_standard_output(stream: &Stream) -> TestResult {
    let module = KERNELS.load(stream)?;
    // Holding the lock keeps the test runner's own output out of the file.
    let mut stdout = io::stdout().lock();
    stdout.flush()?;
    let (mut file, original) = (tempfile::tempfile()?, stdout.as_fd().try_clone_to_owned()?);
    // SAFETY: both descriptors are open, and a null stream means every stream.
    let send_to = |target| unsafe {
        assert!(libc::fflush(std::ptr::null_mut()) == 0 && libc::dup2(target, 1) == 1)
    };
    send_to(file.as_raw_fd());
    let outcome = run(&module, stream, "greet", threads(4), &[-42]);
    send_to(original.as_raw_fd());
    outcome?;

    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    assert_eq!(text, "__global__ { -42 1.50 10000000000\n");
    Ok(())
}
