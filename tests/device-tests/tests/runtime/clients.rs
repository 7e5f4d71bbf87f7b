//! Calls that hip-safe does not make, and that other clients of the raw bindings do.

use std::ptr::{self, null_mut};
use std::thread;

use hip_safe::Stream;
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::capturing::{ACTIVE, LOCAL, NONE, Track, position, status};
use crate::support::{Adder, Packed, answers, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    directed_copies_move_the_bytes,
    directed_copies_can_be_queued,
    a_device_remembers_how_to_wait,
    trimming_a_pool_spares_live_memory,
    arguments_can_be_packed,
    a_graph_keeps_its_own_packed_arguments,
    a_graph_lists_its_nodes,
    each_thread_captures_its_own_stream,
];

fn directed_copies_move_the_bytes(_: &Stream) -> TestResult {
    let (first, second) = (made!(hipMalloc(8)), made!(hipMalloc(8)));
    let (mut given, mut back) = ([3_i32, 4], [0_i32; 2]);
    answers!(
        hipMemcpyHtoD(first, given.as_mut_ptr().cast(), 8),
        hipSuccess
    );
    answers!(hipMemcpyDtoD(second, first, 8), hipSuccess);
    answers!(
        hipMemcpyDtoH(back.as_mut_ptr().cast(), second, 8),
        hipSuccess
    );
    assert_eq!(back, [3, 4]);
    for memory in [first, second] {
        answers!(hipFree(memory), hipSuccess);
    }
    Ok(())
}

fn directed_copies_can_be_queued(stream: &Stream) -> TestResult {
    let (adder, stream) = (Adder::new(stream)?, stream.as_raw());
    let (cell, copy) = (adder.cell.as_ptr() as _, made!(hipMalloc(4)));
    let pinned = made!(hipHostMalloc(4, hipHostMallocMapped));
    unsafe { pinned.cast::<i32>().write(100) };
    answers!(hipMemcpyHtoDAsync(cell, pinned, 4, stream), hipSuccess);
    adder.launch(stream);
    answers!(hipMemcpyDtoDAsync(copy, cell, 4, stream), hipSuccess);
    answers!(hipMemcpyDtoHAsync(pinned, copy, 4, stream), hipSuccess);
    answers!(hipStreamSynchronize(stream), hipSuccess);
    assert_eq!(unsafe { pinned.cast::<i32>().read() }, 107);
    answers!(hipFreeHost(pinned), hipSuccess);
    answers!(hipFreeHost(pinned), hipErrorInvalidValue);
    answers!(hipFree(copy), hipSuccess);
    Ok(())
}

fn a_device_remembers_how_to_wait(_: &Stream) -> TestResult {
    let first: u32 = made!(hipGetDeviceFlags());
    for schedule in [hipDeviceScheduleBlockingSync, hipDeviceScheduleYield, first] {
        answers!(hipSetDeviceFlags(schedule | hipDeviceMapHost), hipSuccess);
        let flags: u32 = made!(hipGetDeviceFlags());
        assert_eq!(flags, schedule);
    }
    Ok(())
}

fn trimming_a_pool_spares_live_memory(stream: &Stream) -> TestResult {
    let pool: hipMemPool_t = made!(hipDeviceGetDefaultMemPool(0));
    assert_eq!(pool, made!(hipDeviceGetMemPool(0)));
    let (stream, mut back) = (stream.as_raw(), [0_u8; 64]);
    let [kept, freed] = [(); 2].map(|()| made!(hipMallocAsync(64, stream)));
    answers!(hipMemsetAsync(kept, 5, 64, stream), hipSuccess);
    answers!(hipFreeAsync(freed, stream), hipSuccess);
    answers!(hipStreamSynchronize(stream), hipSuccess);
    answers!(hipMemPoolTrimTo(pool, 0), hipSuccess);
    answers!(
        hipMemcpyDtoH(back.as_mut_ptr().cast(), kept, 64),
        hipSuccess
    );
    assert_eq!(back, [5; 64]);
    answers!(hipFreeAsync(kept, stream), hipSuccess);
    Ok(())
}

fn launch_packed(adder: &Adder, mut packed: Packed, stream: hipStream_t) {
    let (add, extra) = (adder.function, &mut packed.extra());
    answers!(
        hipModuleLaunchKernel(
            add,
            1,
            1,
            1,
            1,
            1,
            1,
            0,
            stream,
            null_mut(),
            extra.as_mut_ptr()
        ),
        hipSuccess
    );
}

fn arguments_can_be_packed(stream: &Stream) -> TestResult {
    let adder = Adder::new(stream)?;
    // With and without the padding at the end.
    for bytes in [16, 12] {
        let mut packed = Packed::new(adder.cell.as_ptr(), 20);
        packed.bytes = bytes;
        launch_packed(&adder, packed, stream.as_raw());
    }
    assert_eq!(adder.value()?, 40);
    Ok(())
}

fn a_graph_keeps_its_own_packed_arguments(stream: &Stream) -> TestResult {
    let (adder, track) = (Adder::new(stream)?, Track::new());
    track.begin(LOCAL);
    for amount in [20, 300] {
        launch_packed(
            &adder,
            Packed::new(adder.cell.as_ptr(), amount),
            track.stream,
        );
    }
    track.end().run();
    assert_eq!(adder.value()?, 320);
    Ok(())
}

fn nodes(graph: hipGraph_t, mut room: usize) -> (usize, Vec<hipGraphNode_t>) {
    let mut nodes = vec![ptr::dangling_mut(); room];
    answers!(
        hipGraphGetNodes(graph, nodes.as_mut_ptr(), &mut room),
        hipSuccess
    );
    (room, nodes)
}

fn a_graph_lists_its_nodes(stream: &Stream) -> TestResult {
    let (adder, track, copy) = (Adder::new(stream)?, Track::new(), made!(hipMalloc(4)));
    let (cell, stream) = (adder.cell.as_ptr() as _, track.stream);
    let (mut graph, mut count) = (null_mut(), 0);
    track.begin(LOCAL);
    answers!(hipMemsetAsync(cell, 1, 1, stream), hipSuccess);
    adder.launch(stream);
    answers!(hipMemcpyDtoDAsync(copy, cell, 4, stream), hipSuccess);
    let last = position(stream).1[0];
    let (none, capturing) = (null_mut(), &mut null_mut());
    answers!(
        hipStreamGetCaptureInfo_v2(
            stream,
            &mut { NONE },
            null_mut(),
            capturing,
            null_mut(),
            none
        ),
        hipSuccess
    );
    assert_eq!(nodes(*capturing, 3).1[2], last);
    answers!(hipStreamEndCapture(stream, &mut graph), hipSuccess);

    answers!(hipGraphGetNodes(graph, null_mut(), &mut count), hipSuccess);
    assert_eq!(count, 3);
    let (listed, all) = nodes(graph, 4);
    assert_eq!((listed, all[2], all[3]), (3, last, null_mut()));
    assert_eq!(nodes(graph, 2), (2, all[..2].to_vec()));
    let types = [0, 1, 2].map(|index| {
        let mut kind = hipGraphNodeType(99);
        answers!(hipGraphNodeGetType(all[index], &mut kind), hipSuccess);
        kind
    });
    let expected = [
        hipGraphNodeType::hipGraphNodeTypeMemset,
        hipGraphNodeType::hipGraphNodeTypeKernel,
        hipGraphNodeType::hipGraphNodeTypeMemcpy,
    ];
    assert_eq!(types, expected);

    let executable = made!(hipGraphInstantiate(graph, null_mut(), null_mut(), 0));
    #[cfg(hip_at_least = "5.3")]
    answers!(hipGraphUpload(executable, stream), hipSuccess);
    answers!(hipStreamSynchronize(stream), hipSuccess);
    assert_eq!(adder.value()?, 0);
    answers!(hipGraphLaunch(executable, stream), hipSuccess);
    answers!(hipStreamSynchronize(stream), hipSuccess);
    assert_eq!(adder.value()?, 8);
    answers!(hipGraphExecDestroy(executable), hipSuccess);
    answers!(hipGraphDestroy(graph), hipSuccess);
    answers!(hipFree(copy), hipSuccess);
    Ok(())
}

fn each_thread_captures_its_own_stream(stream: &Stream) -> TestResult {
    let (adder, own, mut graph) = (Adder::new(stream)?, hipStreamPerThread, null_mut());
    answers!(hipStreamBeginCapture(own, LOCAL), hipSuccess);
    adder.launch(own);
    let elsewhere = thread::spawn(|| status(hipStreamPerThread)).join().unwrap();
    let here = status(own);
    answers!(hipStreamEndCapture(own, &mut graph), hipSuccess);
    assert_eq!((here, elsewhere, adder.value()?), (ACTIVE, NONE, 0));

    let executable = made!(hipGraphInstantiate(graph, null_mut(), null_mut(), 0));
    answers!(hipGraphLaunch(executable, own), hipSuccess);
    answers!(hipStreamSynchronize(own), hipSuccess);
    assert_eq!(adder.value()?, 7);
    answers!(hipGraphExecDestroy(executable), hipSuccess);
    answers!(hipGraphDestroy(graph), hipSuccess);
    Ok(())
}
