use half::f16;
use hip_safe::hip_sys::make_float4;
use hip_safe::rtc::Compiler;
use hip_safe::{ErrorKind, In, Launch, Out, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{assert_fails, delay, module};

pub fn tests() -> Vec<Test> {
    tests![
        bytes_are_cast_and_passed,
        a_cast_checks_size_and_alignment,
        values_of_every_size_and_raw_pointers_arrive,
        forty_buffers_are_added_in_a_loop,
        wrong_arguments_are_explained_and_nothing_runs,
        a_graph_keeps_what_a_call_was_given,
    ]
}

fn bytes_are_cast_and_passed(stream: &Stream) -> TestResult {
    let (module, launch) = (module(stream)?, Launch::new(1, 2));
    let kernel = module.dynamic_kernel("scale")?;
    let mut bytes = stream.zeros::<u8>(4)?;
    (bytes.cast_mut()?).copy_from_host(&[f16::ONE, f16::from_f32(2.5)])?;
    let (halves, mut y) = (bytes.cast::<f16>()?, stream.zeros::<f32>(2)?);
    // SAFETY: two threads touch two elements of each buffer.
    unsafe {
        kernel
            .call()
            .arg(&halves)
            .arg(&mut y)
            .arg(2f32)
            .arg(true)
            .launch(stream, launch)
    }?;
    assert_eq!(y.to_vec()?, [-2.0, -5.0]);

    let typed = module.kernel::<(In<f16>, Out<f32>, f32, bool)>("scale")?;
    // SAFETY: as above.
    unsafe { typed.launch(stream, launch, (&halves, &mut y, 4.0, false)) }?;
    assert_eq!(y.to_vec()?, [4.0, 10.0]);
    Ok(())
}

fn a_cast_checks_size_and_alignment(stream: &Stream) -> TestResult {
    let mut bytes = stream.upload(&[1u8, 0, 2, 0, 3, 0])?;
    assert_eq!(bytes.slice(2..)?.cast::<u16>()?.to_vec()?, [2, 3]);
    assert!(stream.zeros::<u8>(0)?.cast::<u64>()?.is_empty());
    let invalid = ErrorKind::InvalidInput;
    assert_fails(
        bytes.cast::<u32>(),
        invalid,
        "6 bytes are no whole number of u32",
    );
    assert_fails(bytes.cast::<()>(), invalid, "whose size is 0");
    assert_fails(
        bytes.slice(1..5)?.cast::<u16>(),
        invalid,
        "not aligned for u16",
    );
    assert_fails(
        bytes.slice_mut(2..)?.into_cast::<u32>(),
        invalid,
        "not aligned",
    );
    Ok(())
}

fn values_of_every_size_and_raw_pointers_arrive(stream: &Stream) -> TestResult {
    let kernel = module(stream)?.dynamic_kernel("by_value")?;
    let (affine, mut out) = ([0.25f64.to_bits(), 9 << 32 | 3], stream.zeros::<f64>(6)?);
    let mut call = kernel.call();
    call.arg(200u8)
        .arg(affine)
        .arg(make_float4(1.0, 2.0, 3.0, 4.0));
    // SAFETY: one thread writes six elements, and the buffer is read on the same stream.
    unsafe { (call.arg(-7i16).arg(out.as_mut_ptr())).launch(stream, Launch::new(1, 1)) }?;
    assert_eq!(out.to_vec()?, [200.0, 0.25, 3.0, 9.0, 4.0, -7.0]);
    Ok(())
}

fn forty_buffers_are_added_in_a_loop(stream: &Stream) -> TestResult {
    let each =
        |text: &str| -> String { (0..40).map(|i| text.replace('#', &i.to_string())).collect() };
    let (parameters, terms) = (each(", const int* x#"), each(" + # * *x#"));
    let source =
        format!("extern \"C\" __global__ void sum(int* y{parameters}) {{ *y = 0{terms}; }}");
    let module = stream.device().load(&Compiler::new(source).compile()?)?;
    let kernel = module.dynamic_kernel("sum")?;
    let (terms, mut sum) = (
        stream.upload(&Vec::from_iter(0..40))?,
        stream.zeros::<i32>(1)?,
    );
    let mut call = kernel.call();
    call.arg(sum.slice_mut(..)?);
    for index in 0..40 {
        call.arg(terms.slice(index..=index)?);
    }
    // SAFETY: one thread touches one element of each.
    unsafe { call.launch(stream, Launch::new(1, 1)) }?;
    assert_eq!(sum.to_vec()?, [(0..40).map(|i| i * i).sum::<i32>()]);
    Ok(())
}

fn wrong_arguments_are_explained_and_nothing_runs(stream: &Stream) -> TestResult {
    let kernel = module(stream)?.dynamic_kernel("add")?;
    let (mut x, one) = (stream.zeros::<u32>(1)?, Launch::new(1, 1));
    // SAFETY: none of them is launched.
    let messages = unsafe {
        [
            kernel.call().arg(&mut x).arg(1u32).launch(stream, one),
            (kernel.call().arg(&mut x).arg(1u32).arg(1u64).arg(1u8)).launch(stream, one),
            (kernel.call().arg(&mut x).arg(true).arg(1u8)).launch(stream, one),
            (kernel.call().arg(0u64).arg(1u32).arg(1u64)).launch(stream, one),
            (kernel.call().arg(x.as_ptr()).arg(1u32).arg(&x)).launch(stream, one),
        ]
    };
    let expected = [
        "add takes 3 arguments, got 2",
        "add takes 3 arguments, got 4",
        "argument 2 of add takes 4 bytes, got a 1-byte bool for `amount`",
        "argument 1 of add takes a pointer, got an 8-byte u64 for `values`",
        "argument 3 of add takes a value, got an 8-byte pointer to u32 for `n`",
    ];
    assert_eq!(messages.map(|it| it.unwrap_err().to_string()), expected);
    assert_eq!(x.to_vec()?, [0]);
    Ok(())
}

fn a_graph_keeps_what_a_call_was_given(stream: &Stream) -> TestResult {
    let kernel = module(stream)?.dynamic_kernel("saxpy")?;
    let (x, mut y) = (stream.upload(&[3f32])?, stream.zeros::<f32>(1)?);
    // SAFETY: both buffers have one element.
    let graph = stream.capture(|| unsafe {
        let mut call = kernel.call();
        (call.arg(2f32).arg(&x).arg(&mut y).arg(1u32)).launch(stream, Launch::covering(1))
    })?;
    drop((x, kernel));
    let _successor = stream.upload(&[100f32])?;
    delay(stream)?;
    graph.launch()?;
    assert_eq!(y.to_vec()?, [6.0]);
    Ok(())
}
