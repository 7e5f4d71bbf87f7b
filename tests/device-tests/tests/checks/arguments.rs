//! What the checks know from hip-safe's arguments.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "the checks stop each bad access"
)]

use std::fmt::Debug;

use half::{bf16, f16};
use hip_safe::rtc::Compiler;
use hip_safe::{In, Kernel, Launch, Out, Result, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::load;

const SOURCE: &str = r#"
extern "C" __global__ void copy(int* from, int* to, int at) { to[at] = from[at]; }
extern "C" __global__ void clear(int* from, int* to, int at) { from[at] = 0; }
extern "C" __global__ void chase(int* first, int** table) { (*table)[3] = *first; }
"#;

type Copy = Kernel<(In<i32>, Out<i32>, i32)>;

pub fn tests() -> Vec<Test> {
    tests![
        a_kernel_keeps_to_its_views,
        a_raw_pointer_opens_its_whole_allocation,
        an_in_is_not_written,
        a_graph_keeps_the_views_of_each_launch,
        fresh_device_memory_is_not_read,
        native_narrow_floats_are_told_apart,
        a_template_is_named_as_it_was_written,
        what_amds_compiler_refuses_is_refused,
    ]
}

#[track_caller]
fn says<T: Debug>(outcome: Result<T>, words: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(words), "{words:?} is not in: {error}");
}

fn one() -> Launch {
    Launch::new(1, 1)
}

fn a_kernel_keeps_to_its_views(stream: &Stream) -> TestResult {
    let copy: Copy = load(stream, SOURCE)?.kernel("copy")?;
    let run = |at| {
        let own = stream.device().stream()?;
        let (from, mut to) = (own.upload(&[1, 2, 3, 4, 5, 6])?, own.upload(&[0; 6])?);
        unsafe {
            copy.launch(
                &own,
                one(),
                (&from.slice(1..5)?, &mut to.slice_mut(2..5)?, at),
            )
        }?;
        to.to_vec()
    };
    assert_eq!(run(2)?, [0, 0, 0, 0, 4, 0]);
    says(
        run(3),
        "wrote 4 bytes at test.hip:2 out of bounds, at offset 12 of an argument of 12 bytes",
    );
    says(
        run(-1),
        "read 4 bytes at test.hip:2 out of bounds, at offset -4 of an argument of 16 bytes",
    );
    Ok(())
}

fn a_raw_pointer_opens_its_whole_allocation(stream: &Stream) -> TestResult {
    let module = load(stream, SOURCE)?;
    let copy: Copy = module.kernel("copy")?;
    let chase = module.kernel::<(In<i32>, In<usize>)>("chase")?;
    let mut values = stream.upload(&[1, 2, 3, 4, 5])?;
    let second = values.as_mut_ptr().wrapping_add(1);
    let table = stream.upload(&[second.expose_provenance()])?;
    unsafe {
        copy.launch(stream, one(), (&values.slice(..1)?, second, 1))?;
        chase.launch(stream, one(), (&values.slice(..1)?, &table))?;
    }
    assert_eq!(values.to_vec()?, [1, 2, 2, 4, 1]);
    Ok(())
}

fn an_in_is_not_written(stream: &Stream) -> TestResult {
    let own = stream.device().stream()?;
    let clear = load(&own, SOURCE)?.dynamic_kernel("clear")?;
    let (from, mut to) = (own.upload(&[1, 2])?, own.upload(&[0; 2])?);
    unsafe {
        clear
            .call()
            .arg(&from)
            .arg(&mut to)
            .arg(1)
            .launch(&own, one())
    }?;
    says(
        own.synchronize(),
        "at test.hip:3 through an `In`, at offset 4",
    );
    Ok(())
}

fn a_graph_keeps_the_views_of_each_launch(stream: &Stream) -> TestResult {
    let own = stream.device().stream()?;
    let copy: Copy = load(&own, SOURCE)?.kernel("copy")?;
    let (from, mut to) = (own.upload(&[1, 2])?, own.upload(&[0; 2])?);
    let graph =
        own.capture(|| unsafe { copy.launch(&own, one(), (&from.slice(..1)?, &mut to, 1)) })?;
    graph.launch()?;
    says(own.synchronize(), "at offset 4 of an argument of 4 bytes");
    Ok(())
}

fn fresh_device_memory_is_not_read(stream: &Stream) -> TestResult {
    let own = stream.device().stream()?;
    let copy: Copy = load(&own, SOURCE)?.kernel("copy")?;
    let (mut from, mut to) = (unsafe { own.uninit::<i32>(2) }?, own.upload(&[0; 2])?);
    // What a copy wrote counts, though it looks like poison.
    from.slice_mut(..1)?.copy_from_host(&[-1])?;
    unsafe { copy.launch(&own, one(), (&from, &mut to, 0)) }?;
    assert_eq!(to.to_vec()?, [-1, 0]);
    unsafe { copy.launch(&own, one(), (&from, &mut to, 1)) }?;
    says(
        to.to_vec(),
        "that nothing has written, at offset 4 of an allocation of 8 bytes",
    );
    Ok(())
}

fn native_narrow_floats_are_told_apart(stream: &Stream) -> TestResult {
    let native = load(stream, "extern \"C\" __global__ void k(__bf16 value) {}")?;
    native.kernel::<(bf16,)>("k")?;
    says(native.kernel::<(f16,)>("k"), "takes bfloat16");
    Ok(())
}

fn a_template_is_named_as_it_was_written(stream: &Stream) -> TestResult {
    let source =
        "namespace ops { template <class T, int N> __global__ void poke(T* p) { p[N] = 0; } }";
    let (own, name) = (stream.device().stream()?, "ops::poke<float, 9>");
    let module = own
        .device()
        .load(&Compiler::new(source).name_expression(name).compile()?)?;
    let mut values = own.upload(&[0_f32; 2])?;
    unsafe {
        module
            .kernel::<(Out<f32>,)>(name)?
            .launch(&own, one(), (&mut values,))
    }?;
    says(
        own.synchronize(),
        "kernel ops::poke<float, 9>, in block (0,0,0), thread (0,0,0), wrote",
    );
    Ok(())
}

fn what_amds_compiler_refuses_is_refused(stream: &Stream) -> TestResult {
    let kernel =
        |mask| format!("__global__ void k(int* p) {{ *p = __shfl_down_sync({mask}, *p, 1); }}");
    load(stream, &kernel("~0ull"))?;
    says(load(stream, &kernel("0xffffffff")), "only a 64-bit mask");
    let index = "__global__ void k(int* p) { p[min(threadIdx.x, 3)] = 1; }";
    says(load(stream, index), "test.hip:1:");
    Ok(())
}
