//! Buffer descriptors built in Rust, as AMD's buffer instructions read them.

use std::error::Error;
use std::process::ExitCode;

use hip_safe::amdgpu_abi::{BufferDescriptor, Target};
use hip_safe::rtc::Compiler;
use hip_safe::{Device, Kernel, Launch, Module, Out, Stream};
use hiptensor_test_util::harness::{self, TestResult};
use hiptensor_test_util::tests;

const SOURCE: &str = r#"
typedef int Descriptor __attribute__((ext_vector_type(4)));
__device__ int buffer_load(Descriptor, int offset, int uniform_offset, int flags)
    __asm("llvm.amdgcn.raw.buffer.load.i32");
__device__ void buffer_store(int value, Descriptor, int offset, int uniform_offset, int flags)
    __asm("llvm.amdgcn.raw.buffer.store.i32");

extern "C" __global__ void load(Descriptor from, int* to) {
    to[threadIdx.x] = buffer_load(from, 4 * threadIdx.x, 0, 0);
}
extern "C" __global__ void store(Descriptor to, int value) {
    buffer_store(value, to, 4 * threadIdx.x, 0, 0);
}
"#;

/// Each kernel touches this many words, and the descriptor covers only `WINDOW` of the buffer's.
const THREADS: u32 = 64;
const WINDOW: std::ops::Range<usize> = 8..48;
const BUFFER_WORDS: i32 = 100;

fn main() -> ExitCode {
    let tests = tests![
        loads_give_the_window_and_then_zeros,
        stores_stay_inside_the_window
    ];
    harness::run(
        tests
            .into_iter()
            .map(|test| test.ignore_if(lacks_descriptors))
            .collect(),
    )
}

fn lacks_descriptors(device: Device) -> Option<String> {
    let target = &device.properties().target;
    (!target.starts_with("gfx"))
        .then(|| format!("buffer instructions are AMD's, and this is {target}"))
}

fn module(stream: &Stream) -> hip_safe::Result<Module> {
    stream
        .device()
        .load(&Compiler::new(SOURCE).compile_for(stream.device())?)
}

fn window_of(buffer: *const i32, stream: &Stream) -> Result<BufferDescriptor, Box<dyn Error>> {
    let target: Target = stream.device().properties().target.parse()?;
    let fields = BufferDescriptor::builder(&target)?
        .with_base(buffer.wrapping_add(WINDOW.start) as u64)?
        .with_records((WINDOW.len() * size_of::<i32>()) as u64)?;
    Ok(fields.descriptor())
}

fn loads_give_the_window_and_then_zeros(stream: &Stream) -> TestResult {
    let load: Kernel<(BufferDescriptor, Out<i32>)> = module(stream)?.kernel("load")?;
    // No word is zero, so a zero can only come from the bounds check.
    let words: Vec<i32> = (1..=BUFFER_WORDS).collect();
    let from = stream.upload(&words)?;
    let mut to = stream.upload(&[-1; THREADS as usize])?;
    let descriptor = window_of(from.as_ptr(), stream)?;
    // SAFETY: both buffers hold a word for each thread, even if the bounds check were to fail.
    unsafe { load.launch(stream, Launch::new(1, THREADS), (descriptor, &mut to)) }?;

    let mut expected = words[WINDOW].to_vec();
    expected.resize(THREADS as usize, 0);
    assert_eq!(to.to_vec()?, expected);
    Ok(())
}

fn stores_stay_inside_the_window(stream: &Stream) -> TestResult {
    let store: Kernel<(BufferDescriptor, i32)> = module(stream)?.kernel("store")?;
    let mut words: Vec<i32> = (1..=BUFFER_WORDS).collect();
    let mut to = stream.upload(&words)?;
    let descriptor = window_of(to.as_mut_ptr(), stream)?;
    // SAFETY: the buffer holds a word for each thread, even if the bounds check were to fail.
    unsafe { store.launch(stream, Launch::new(1, THREADS), (descriptor, -7)) }?;

    words[WINDOW].fill(-7);
    assert_eq!(to.to_vec()?, words);
    Ok(())
}
