use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_safe::{Error, ErrorKind, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{assert_fails, block_on, delay};

pub fn tests() -> Vec<Test> {
    tests![
        a_stream_and_an_event_are_awaited,
        tasks_on_several_threads_await_transfers,
        an_awaited_transfer_has_let_go_of_both_sides,
        the_copy_of_a_dropped_future_goes_on,
        events_are_awaited_newest_first,
        a_capturing_stream_cannot_be_awaited,
        a_future_outlives_a_borrowed_stream,
    ]
}

fn a_stream_and_an_event_are_awaited(stream: &Stream) -> TestResult {
    let has_run = Arc::new(AtomicBool::new(false));
    let slowly_set = || {
        let has_run = has_run.clone();
        delay(stream)?;
        stream.on_complete(move || has_run.store(true, Ordering::Release))
    };
    slowly_set()?;
    block_on(stream.finished())?;
    assert!(has_run.swap(false, Ordering::AcqRel));

    slowly_set()?;
    // The future needs neither the event nor its stream's handle.
    let finished = stream.record()?.finished();
    block_on(finished)?;
    assert!(has_run.load(Ordering::Acquire));
    Ok(())
}

fn tasks_on_several_threads_await_transfers(stream: &Stream) -> TestResult {
    let copies = stream.device().stream()?;
    let task = |value: u32| {
        let (stream, copies) = (stream.clone(), copies.clone());
        async move {
            let (mut buffer, pinned) = (
                stream.zeros(64)?,
                stream.device().pinned_from(&[value; 64])?,
            );
            let mut pinned = copies.start_upload(&mut buffer, pinned, ..)?.await?;
            pinned.fill(0);
            Ok::<_, Error>(buffer.start_download(pinned)?.await?.to_vec())
        }
    };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(3)
        .build()?;
    delay(stream)?;
    let tasks: Vec<_> = (0..8).map(|value| runtime.spawn(task(value))).collect();
    for (value, task) in (0..).zip(tasks) {
        assert_eq!(runtime.block_on(task)??, [value; 64]);
    }
    Ok(())
}

fn an_awaited_transfer_has_let_go_of_both_sides(stream: &Stream) -> TestResult {
    let buffer = stream.upload(&[7u8; 8])?;
    let pinned = block_on(buffer.start_download(stream.device().pin(vec![0; 8])?)?)?;
    assert_eq!(pinned.unpin::<Vec<u8>>()?, [7; 8]);
    // SAFETY: the memory was just given away, and is idle.
    drop(unsafe { hip_safe::Buffer::from_raw(stream, buffer.into_raw().unwrap(), 8) });
    Ok(())
}

fn the_copy_of_a_dropped_future_goes_on(stream: &Stream) -> TestResult {
    let (mut buffer, copies) = (stream.zeros(4096)?, stream.device().stream()?);
    delay(&copies)?;
    let pinned = stream.device().pin(vec![9u8; 4096])?;
    drop(copies.start_upload(&mut buffer, pinned, ..)?.into_future());
    drop((copies.finished(), copies.record()?.finished()));
    assert_eq!(buffer.to_vec()?, [9; 4096]);
    Ok(())
}

fn events_are_awaited_newest_first(stream: &Stream) -> TestResult {
    delay(stream)?;
    let events = (0..20).map(|_| stream.record());
    let events = events.collect::<Result<Vec<_>, _>>()?;
    let futures: Vec<_> = events.iter().rev().map(|it| (it, it.finished())).collect();
    for (event, finished) in futures {
        block_on(finished)?;
        assert!(event.is_done()?);
    }
    Ok(())
}

fn a_future_outlives_a_borrowed_stream(stream: &Stream) -> TestResult {
    delay(stream)?;
    let before = stream.record()?;
    // SAFETY: the stream outlives the future, and does not capture.
    let finished = unsafe { Stream::borrow_raw(stream.device(), stream.as_raw()) }.finished();
    block_on(finished)?;
    assert!(before.is_done()?);
    Ok(())
}

fn a_capturing_stream_cannot_be_awaited(stream: &Stream) -> TestResult {
    let awaited = stream.capture(|| block_on(stream.finished()));
    assert_fails(awaited, ErrorKind::InvalidState, "awaiting the stream");
    Ok(())
}
