//! A dropped buffer's memory serves later buffers, and no work on it is overtaken.

use std::collections::{HashSet, VecDeque};
use std::env;

use device_tests::this_program;
use hip_safe::hip_sys::backend;
use hip_safe::{Device, Error, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, add, delay, module};

const AS_ON_A_GPU: &str = "HIP_TEST_GPU_MEMORY";

pub fn tests() -> Vec<Test> {
    let only_on_the_cpu = |_: Device| {
        let is_other = !device_tests::is_cpu() || is_as_on_a_gpu();
        is_other.then(|| "needs the CPU device's checks of memory".to_owned())
    };
    let on_the_cpu = tests![
        the_cpu_device_passes_with_a_gpus_reuse_and_staging,
        reused_memory_ends_at_its_last_byte,
        a_dropped_buffer_faults_though_its_memory_is_reused,
    ];
    let mut tests = tests![
        buffers_are_reused_in_order,
        a_raw_pointer_follows_another_streams_work_on_the_memory,
        the_memory_of_an_ended_stream_is_idle,
        a_graph_keeps_what_it_allocated,
        a_capture_reuses_its_temporaries_in_order,
        a_capture_reuses_the_oldest_of_many_buffers,
    ];
    tests.extend(
        on_the_cpu
            .into_iter()
            .map(|test| test.ignore_if(only_on_the_cpu)),
    );
    tests
}

fn is_as_on_a_gpu() -> bool {
    env::var_os(AS_ON_A_GPU).is_some()
}

/// The CPU device gives reused memory new addresses, which would hide a missing order.
pub fn install_if_asked() {
    if is_as_on_a_gpu() {
        // SAFETY: it declares no function.
        let device = unsafe { hip_backend_cpu::backend().clone().with_reissue(None) };
        backend::install(Box::leak(Box::new(device.with_staged_uploads()))).unwrap();
    }
}

fn the_cpu_device_passes_with_a_gpus_reuse_and_staging(_: &Stream) -> TestResult {
    for module in ["allocator::", "memory::", "model::", "work::"] {
        let output = this_program().arg(module).env(AS_ON_A_GPU, "1").output()?;
        let printed = [output.stdout, output.stderr].concat();
        let printed = String::from_utf8_lossy(&printed);
        assert!(
            output.status.success() && !printed.contains(" 0 passed"),
            "{printed}"
        );
    }
    Ok(())
}

fn buffers_are_reused_in_order(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    for stream in [stream, &stream.device().pooled_stream()?] {
        let mut results = stream.zeros(4)?;
        delay(stream)?;
        for index in 0..4 {
            let mut scratch = stream.zeros(1)?;
            add(&kernel, &mut scratch, index as u32 + 1)?;
            results.slice_mut(index..=index)?.copy_from(&scratch)?;
        }
        assert_eq!(results.to_vec()?, [1, 2, 3, 4]);
    }
    Ok(())
}

fn a_raw_pointer_follows_another_streams_work_on_the_memory(guest: &Stream) -> TestResult {
    let (kernel, owner): (Add, _) = (module(guest)?.kernel("add")?, guest.device().stream()?);
    let mut values = owner.upload(&[0u32; 4])?;
    delay(guest)?;
    // SAFETY: the length is right.
    unsafe { kernel.launch(guest, Launch::covering(4), (&mut values, 1, 4)) }?;
    drop(values);

    // SAFETY: the raw call writes every element, on the buffer's own stream.
    let successor = unsafe {
        let mut successor = owner.uninit::<u32>(4)?;
        hip_sys::hipMemsetAsync(successor.as_mut_ptr().cast(), 0, 16, owner.as_raw()).result()?;
        successor
    };
    guest.synchronize()?;
    assert_eq!(successor.to_vec()?, [0; 4]);
    Ok(())
}

fn the_memory_of_an_ended_stream_is_idle(guest: &Stream) -> TestResult {
    const LEN: usize = 77_777;
    let (kernel, owner): (Add, _) = (module(guest)?.kernel("add")?, guest.device().stream()?);
    let (mut values, heir) = (owner.zeros::<u32>(LEN)?, guest.device().stream()?);
    delay(guest)?;
    // SAFETY: the length is right.
    unsafe { kernel.launch(guest, Launch::covering(4), (&mut values, 1, 4)) }?;
    drop((values, owner));
    let successor = heir.zeros::<u32>(LEN)?;
    guest.synchronize()?;
    assert_eq!(successor.slice(..4)?.to_vec()?, [0; 4]);
    Ok(())
}

fn a_graph_keeps_what_it_allocated(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let (mut input, mut result) = (stream.upload(&[1, 2, 3])?, None);
    drop([stream.upload(&[9u32; 3])?, stream.upload(&[9; 3])?]);
    let graph = stream.capture(|| {
        let mut scratch = input.try_clone()?;
        add(&kernel, &mut scratch, 10)?;
        result = Some(scratch.try_clone()?);
        Ok::<_, Error>(())
    })?;
    let (result, bystander) = (result.unwrap(), stream.upload(&[7u32; 3])?);
    assert_eq!(result.to_vec()?, [0; 3]);
    for step in 0..2 {
        input.copy_from_host(&[step; 3])?;
        graph.launch()?;
        assert_eq!(result.to_vec()?, [step + 10; 3]);
    }
    drop(graph);
    assert_eq!(
        (result.to_vec()?, bystander.to_vec()?),
        (vec![11; 3], vec![7; 3])
    );
    Ok(())
}

fn a_capture_reuses_its_temporaries_in_order(main: &Stream) -> TestResult {
    let (kernel, side): (Add, _) = (module(main)?.kernel("add")?, main.device().stream()?);
    let (mut results, mut addresses) = (side.zeros(8)?, Vec::new());
    let graph = main.capture(|| {
        side.wait_for(main)?;
        for index in 0..8 {
            let mut scratch = main.zeros(1)?;
            addresses.push(scratch.as_ptr());
            add(&kernel, &mut scratch, index as u32)?;
            results.slice_mut(index..=index)?.copy_from(&scratch)?;
        }
        Ok::<_, Error>(())
    })?;
    assert_eq!(addresses, [addresses[0]; 8]);
    graph.launch()?;
    graph.launch()?;
    assert_eq!(results.to_vec()?, [0, 1, 2, 3, 4, 5, 6, 7]);
    Ok(())
}

fn a_capture_reuses_the_oldest_of_many_buffers(stream: &Stream) -> TestResult {
    let mut addresses = HashSet::new();
    stream.capture(|| {
        let mut alive = VecDeque::new();
        for _ in 0..1000 {
            // SAFETY: the memory is never read.
            let buffer = unsafe { stream.uninit::<u8>(8) }?;
            addresses.insert(buffer.as_ptr());
            alive.push_back(buffer);
            alive.drain(..alive.len().saturating_sub(150));
        }
        Ok::<_, Error>(())
    })?;
    assert!(addresses.len() < 160, "{}", addresses.len());
    Ok(())
}

fn reused_memory_ends_at_its_last_byte(stream: &Stream) -> TestResult {
    for is_busy in [false, true] {
        let own = stream.device().stream()?;
        own.zeros::<u8>(1000)?;
        is_busy.then(|| delay(&own)).transpose()?;
        let mut bytes = own.zeros::<u8>(901)?;
        let last = bytes.as_mut_ptr().wrapping_add(900).cast();
        // SAFETY: the device refuses what goes beyond the allocation.
        let fill =
            |count| unsafe { hip_sys::hipMemsetAsync(last, 0, count, own.as_raw()) }.result();
        assert!(fill(1).is_ok() && fill(2).is_err());
    }
    let (kernel, own): (Add, _) = (module(stream)?.kernel("add")?, stream.device().stream()?);
    own.zeros::<u32>(250)?;
    let mut values = own.zeros::<u32>(225)?;
    // SAFETY: the CPU device has padding there.
    unsafe { kernel.launch(&own, Launch::covering(226), (values.as_mut_ptr(), 1, 226)) }?;
    assert!(own.synchronize().unwrap_err().is_device_fault());
    Ok(())
}

fn a_dropped_buffer_faults_though_its_memory_is_reused(stream: &Stream) -> TestResult {
    let (kernel, own): (Add, _) = (module(stream)?.kernel("add")?, stream.device().stream()?);
    delay(&own)?;
    let stale = own.zeros::<u32>(4)?.as_mut_ptr();
    let successor = own.zeros::<u32>(4)?;
    assert_ne!(successor.as_ptr(), stale);
    // SAFETY: the CPU device has unmapped the address.
    unsafe { kernel.launch(&own, Launch::covering(4), (stale, 1, 4)) }?;
    assert!(own.synchronize().unwrap_err().is_device_fault());
    drop((successor, own));
    assert_eq!(stream.zeros::<u32>(4)?.to_vec()?, [0; 4]);
    Ok(())
}
