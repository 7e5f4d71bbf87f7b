//! Dropped modules, plans and buffers do not pile up on a stream that is never synchronized.

use std::fs;

use device_tests::{block_on, eventually};
use hip_libs::{Complex, fft::Fft};
use hip_safe::rtc::Compiler;
use hip_safe::{Device, ErrorKind, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

use crate::{Program, output_of, program};

pub const PROGRAMS: &[Program] = &[
    ("modules", modules),
    ("mappings", mappings),
    ("plans", plans),
    ("dropped_future", dropped_future),
    ("reused_buffers", reused_buffers),
    ("full_device", full_device),
    ("crowded_device", crowded_device),
];

pub fn tests() -> Vec<Test> {
    let test = |&(name, _): &'static Program| {
        Test::new(name, move |_| {
            output_of(
                program(name)
                    .env("HIP_TRACE", "hipModuleUnload,hipfftDestroy")
                    .env("HIP_CPU_MEMORY", "32M"),
                0,
            );
            Ok(())
        })
        // Filling a GPU would fail the tests that run beside these.
        .ignore_if(move |_| {
            let is_gpu = !device_tests::is_cpu();
            (is_gpu && name.ends_with("_device"))
                .then(|| "needs the CPU device's small memory".to_owned())
        })
    };
    PROGRAMS.iter().map(test).collect()
}

/// Whether this program's own trace comes to show so many calls of `function`.
fn calls_reach(function: &str, least: usize) -> bool {
    let trace = || fs::read_to_string("/proc/self/fd/2").unwrap();
    eventually(|| trace().matches(function).count() >= least)
}

fn modules() -> TestResult {
    let (stream, mut launches) = (Device::new(0)?.stream()?, 0);
    let code = Compiler::new(r#"extern "C" __global__ void k(int* x) { *x += 1; }"#).compile()?;
    let mut x = stream.zeros::<i32>(1)?;
    for _ in 0..4 {
        for _ in 0..64 {
            let kernel = stream.device().load(&code)?.dynamic_kernel("k")?;
            // SAFETY: one thread writes one element.
            unsafe { kernel.call().arg(&mut x).launch(&stream, Launch::new(1, 1)) }?;
            launches += 1;
        }
        // The device keeps up, and hip-safe does not learn of it.
        // SAFETY: the stream is live.
        unsafe { hip_sys::hipStreamSynchronize(stream.as_raw()) }.result()?;
    }
    assert!(calls_reach("hipModuleUnload(", launches - 128));
    stream.record()?.synchronize()?;
    assert!(calls_reach("hipModuleUnload(", launches));
    Ok(())
}

/// The runtime may hold a module that has been unloaded.
fn mappings() -> TestResult {
    let stream = Device::new(0)?.stream()?;
    let code = Compiler::new(r#"extern "C" __global__ void k() {}"#).compile()?;
    let count = || {
        fs::read_to_string("/proc/self/maps")
            .unwrap()
            .lines()
            .count()
    };
    let mut before = 0;
    for round in 0..60 {
        let kernel = stream.device().load(&code)?.dynamic_kernel("k")?;
        // SAFETY: the kernel does nothing.
        unsafe { kernel.call().launch(&stream, Launch::new(1, 1)) }?;
        drop(kernel);
        block_on(stream.finished())?;
        before = if round == 9 { count() } else { before };
    }
    assert!(eventually(|| count() < before + 50));
    Ok(())
}

/// Only the CPU device's memory can be made small enough to fill.
fn dropped_future() -> TestResult {
    let stream = Device::new(0)?.stream()?;
    for _ in 0..8 {
        let (most, pinned) = (
            stream.zeros::<u8>(20 << 20)?,
            stream.device().pinned_zeros(16)?,
        );
        stream.on_complete(|| std::thread::sleep(std::time::Duration::from_millis(40)))?;
        drop(
            most.slice(..16)?
                .start_download(pinned)?
                .detach()
                .into_future(),
        );
        drop(most);
        stream.synchronize()?;
        stream.zeros::<u8>(20 << 20)?;
    }
    Ok(())
}

fn plans() -> TestResult {
    let stream = Device::new(0)?.stream()?;
    let mut signal = stream.zeros::<Complex<f32>>(8)?;
    for plans in 1..=3 {
        Fft::<f32>::new(&stream, &[8], 1)?.forward_in_place(&mut signal)?;
        block_on(stream.finished())?;
        assert!(calls_reach("hipfftDestroy(", plans));
    }
    Ok(())
}

/// The CPU device has room for only one of them.
fn reused_buffers() -> TestResult {
    let stream = Device::new(0)?.stream()?;
    let (values, mut seen) = (stream.upload(&[1u8, 2, 3, 4])?, stream.zeros::<u8>(4)?);
    stream.on_complete(|| std::thread::sleep(std::time::Duration::from_millis(100)))?;
    for round in 0..4 {
        // SAFETY: only the byte that was written is read.
        let mut scratch = unsafe { stream.uninit::<u8>(20 << 20) }?;
        let mut first = scratch.slice_mut(..1)?;
        first.copy_from(&values.slice(round..=round)?)?;
        seen.slice_mut(round..=round)?.copy_from(&first)?;
    }
    assert_eq!(seen.to_vec()?, [1, 2, 3, 4]);
    Ok(())
}

/// No two of the buffers fit, and none can take over the memory of the one before.
fn full_device() -> TestResult {
    let device = Device::new(0)?;
    let (first, second, free) = (device.stream()?, device.stream()?, device.memory()?.free);
    // SAFETY: the memory is never read.
    let allocate = |stream: &Stream, percent| unsafe { stream.uninit::<u8>(free / 100 * percent) };
    allocate(&first, 55)?;
    allocate(&first, 70)?;
    allocate(&second, 70)?;
    let mut held = None;
    first.capture(|| allocate(&first, 60).map(|buffer| held = Some(buffer)))?;

    let error = allocate(&second, 60).unwrap_err();
    let usage = device.memory_statistics();
    assert_eq!((error.kind(), usage.cached), (ErrorKind::OutOfMemory, 0));
    assert!(error.to_string().ends_with(&usage.to_string()), "{error}");
    assert_eq!(usage.in_use, held.unwrap().len());
    assert_eq!(second.zeros::<u8>(3)?.to_vec()?, [0; 3]);
    Ok(())
}

/// The threads' buffers always fit together, but their cached blocks do not.
fn crowded_device() -> TestResult {
    let device = Device::new(0)?;
    let most = device.memory()?.free / 6;
    let allocate = move |seed| {
        let (stream, mut random) = (device.stream()?, fastrand::Rng::with_seed(seed));
        for _ in 0..40 {
            // SAFETY: the memory is never read.
            let _buffer = unsafe { stream.uninit::<u8>(random.usize(most / 8..most)) }?;
            stream.on_complete(|| std::thread::sleep(std::time::Duration::from_millis(1)))?;
        }
        hip_safe::Result::<()>::Ok(())
    };
    let threads = [0, 1, 2, 3].map(|seed| std::thread::spawn(move || allocate(seed)));
    Ok((threads.into_iter()).try_for_each(|thread| thread.join().unwrap())?)
}
