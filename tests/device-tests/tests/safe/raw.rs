use std::ptr;

use hip_safe::hip_sys::{self, hipStreamNonBlocking};
use hip_safe::{Buffer, Event, Launch, Stream, View, ViewMut};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, module};

pub fn tests() -> Vec<Test> {
    tests![
        other_code_uses_our_handles,
        we_borrow_other_codes_handles,
        our_buffer_outlives_a_borrowed_stream,
        ownership_passes_both_ways,
        the_null_stream_can_be_borrowed,
    ]
}

fn other_code_uses_our_handles(stream: &Stream) -> TestResult {
    let mut buffer = stream.zeros::<u8>(4)?;
    // SAFETY: the range is inside the buffer, and the work is on its stream.
    unsafe { hip_sys::hipMemsetAsync(buffer.as_mut_ptr().cast(), 9, 3, stream.as_raw()) }
        .result()?;
    assert_eq!(buffer.to_vec()?, [9, 9, 9, 0]);
    Ok(())
}

fn we_borrow_other_codes_handles(ours: &Stream) -> TestResult {
    let (mut theirs, mut memory) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: each handle is created first, used within its size, and destroyed last.
    unsafe {
        hip_sys::hipStreamCreateWithFlags(&mut theirs, hipStreamNonBlocking).result()?;
        hip_sys::hipMalloc(&mut memory, 8).result()?;
        hip_sys::hipMemsetAsync(memory, 0, 8, theirs).result()?;
        {
            let stream = Stream::borrow_raw(ours.device(), theirs);
            ViewMut::from_raw(&stream, memory.cast(), 2).copy_from_host(&[5u32, 6])?;
            assert_eq!(
                View::from_raw(&stream, memory.cast::<u32>(), 2).to_vec()?,
                [5, 6]
            );
        }
        hip_sys::hipFree(memory).result()?;
        hip_sys::hipStreamDestroy(theirs).result()?;
    }
    Ok(())
}

fn our_buffer_outlives_a_borrowed_stream(ours: &Stream) -> TestResult {
    let (kernel, mut values): (Add, _) = (module(ours)?.kernel("add")?, ours.upload(&[1u32])?);
    let mut theirs = ptr::null_mut();
    // SAFETY: the upload has finished, and dropping the borrowed stream waits for the kernel.
    unsafe {
        hip_sys::hipStreamCreateWithFlags(&mut theirs, hipStreamNonBlocking).result()?;
        let stream = Stream::borrow_raw(ours.device(), theirs);
        kernel.launch(&stream, Launch::new(1, 1), (&mut values, 1, 1))?;
        drop(stream);
        hip_sys::hipStreamDestroy(theirs).result()?;
    }
    assert_eq!(values.to_vec()?, [2]);
    Ok(())
}

fn ownership_passes_both_ways(ours: &Stream) -> TestResult {
    let start = ours.upload(&[1u16, 2, 3])?.into_raw().unwrap();
    let (mut stream, mut event) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: each handle is live, idle, and has no other owner.
    let (buffer, mut event) = unsafe {
        hip_sys::hipStreamCreateWithFlags(&mut stream, hipStreamNonBlocking).result()?;
        hip_sys::hipEventCreate(&mut event).result()?;
        let stream = Stream::from_raw(ours.device(), stream);
        (
            Buffer::from_raw(&stream, start, 3),
            Event::from_raw(&stream, event),
        )
    };
    event.record_again()?;
    event.synchronize()?;
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn the_null_stream_can_be_borrowed(ours: &Stream) -> TestResult {
    // SAFETY: the null stream always lives and never captures.
    let null = unsafe { Stream::borrow_raw(ours.device(), ptr::null_mut()) };
    assert_eq!(null.upload(&[1, 2])?.to_vec()?, [1, 2]);
    Ok(())
}
