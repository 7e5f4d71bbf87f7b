//! What happens when memory or mappings run short. Each test has a process of its own.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::mpsc::{self, Receiver, Sender};

use hip_sys::*;

use crate::child::with;
use crate::support::{Bench, code, ok};

const MIB: usize = 1 << 20;
const SMALL_DEVICE: &[(&str, &str)] = &[("HIP_CPU_MEMORY", "64M")];
const OUT_OF_MEMORY: hipError_t = hipError_t::hipErrorOutOfMemory;

fn new_stream() -> Result<hipStream_t, hipError_t> {
    let mut stream = null_mut();
    let status = unsafe { hipStreamCreateWithFlags(&mut stream, hipStreamNonBlocking) };
    status.result().map(|()| stream)
}

/// Holds the stream up until the result is dropped.
fn hold(stream: hipStream_t) -> Sender<()> {
    unsafe extern "C" fn wait(_: hipStream_t, _: hipError_t, gate: *mut c_void) {
        let _ = unsafe { Box::from_raw(gate.cast::<Receiver<()>>()) }.recv();
    }
    let (sender, gate) = mpsc::channel::<()>();
    ok(unsafe { hipStreamAddCallback(stream, Some(wait), Box::into_raw(gate.into()).cast(), 0) });
    sender
}

fn allocate(bytes: usize, stream: hipStream_t) -> Result<*mut c_void, hipError_t> {
    let mut memory = null_mut();
    let status = unsafe { hipMallocAsync(&mut memory, bytes, stream) };
    status.result().map(|()| memory)
}

fn free_mib() -> usize {
    let mut free = 0;
    ok(unsafe { hipMemGetInfo(&mut free, &mut 0) });
    free / MIB
}

fn peak_resident_mib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status
        .split_whitespace()
        .skip_while(|word| *word != "VmHWM:");
    words.nth(1).unwrap().parse::<usize>().unwrap() / 1024
}

#[test]
fn a_stream_reuses_what_it_has_yet_to_free() {
    with(SMALL_DEVICE, || unsafe {
        let (stream, other) = (new_stream().unwrap(), new_stream().unwrap());
        let (mut seen, before) = (null_mut(), peak_resident_mib());
        ok(hipHostMalloc(&mut seen, 32, 0));
        let gate = hold(stream);
        for (round, mib) in [20, 20, 5, 30, 20, 20, 20, 20].repeat(2).iter().enumerate() {
            let memory = allocate(mib * MIB, stream).unwrap();
            ok(hipMemsetAsync(memory, round as i32, 1, stream));
            let kind = hipMemcpyKind::hipMemcpyDeviceToHost;
            ok(hipMemcpyAsync(seen.add(2 * round), memory, 2, kind, stream));
            ok(hipFreeAsync(memory, stream));
        }
        assert_eq!(free_mib(), 34);
        assert_eq!(allocate(35 * MIB, other), Err(OUT_OF_MEMORY));
        assert_eq!(allocate(65 * MIB, stream), Err(OUT_OF_MEMORY));
        let kept = allocate(10 * MIB, stream).unwrap();
        drop(gate);
        ok(hipStreamSynchronize(stream));

        let expected: [_; 16] = std::array::from_fn(|round| [round as u8, 0xff]);
        assert_eq!(seen.cast::<[[u8; 2]; 16]>().read(), expected);
        assert!(peak_resident_mib() - before < 64);
        assert_eq!(free_mib(), 54);
        ok(hipFree(kept));
        assert_eq!(free_mib(), 64);
    });
}

#[test]
fn reuse_hides_no_overrun_and_no_use_after_free() {
    with(SMALL_DEVICE, || {
        let poke = code("extern \"C\" __global__ void k(int*, long at) { *(char*)at = 0; }");
        let bytes = 40 * MIB - 8;
        // Whether the target is the freed allocation, the offset in it, and whether that is allowed.
        for (is_stale, offset, is_legal) in [
            (false, bytes - 1, true),
            (false, bytes, false),
            (false, bytes + 4096, false),
            (true, 0, false),
        ] {
            let bench = Bench::new(&poke, 4);
            let gate = hold(bench.stream);
            let old = allocate(bytes, bench.stream).unwrap();
            ok(unsafe { hipFreeAsync(old, bench.stream) });
            let new = allocate(bytes, bench.stream).unwrap();
            let target = if is_stale { old } else { new }.addr() + offset;
            bench.launch(bench.stream, "k", [1, 1], target as i64);
            ok(unsafe { hipFreeAsync(new, bench.stream) });
            drop(gate);
            let expected = match is_legal {
                true => hipError_t::hipSuccess,
                false => hipError_t::hipErrorIllegalAddress,
            };
            let status = unsafe { hipStreamSynchronize(bench.stream) };
            assert_eq!(status, expected, "{is_stale} {offset}");
        }
    });
}

#[test]
fn too_many_streams_are_an_error_and_no_abort() {
    with(&[("HIP_CPU_MEMORY", "1G")], || unsafe {
        // Allocations use the mappings up sooner than threads would.
        let allocate = |_| {
            let mut memory = null_mut();
            hipMalloc(&mut memory, 1).result().ok().map(|()| memory)
        };
        let mut buffers: Vec<_> = (0..40_000).map_while(allocate).collect();
        // A system may allow more mappings than Linux's usual 65,530.
        let is_full = buffers.len() < 40_000;
        buffers.drain(..30).for_each(|memory| ok(hipFree(memory)));
        let fill = |stream| hipMemsetAsync(buffers[0], 0, 1, stream).result();

        let mut streams: Vec<_> = (0..20).map_while(|_| new_stream().ok()).collect();
        assert_eq!(streams.len(), if is_full { 10 } else { 20 });
        let refusal = is_full.then_some(OUT_OF_MEMORY);
        assert_eq!(new_stream().err(), refusal);
        assert_eq!(fill(hipStreamPerThread).err(), refusal);

        ok(hipStreamDestroy(streams.remove(0)));
        streams.push(new_stream().unwrap());
        for stream in streams {
            fill(stream).unwrap();
            ok(hipStreamSynchronize(stream));
        }
    });
}
