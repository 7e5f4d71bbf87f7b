use std::sync::mpsc;
use std::time::Duration;

use hip_safe::{ErrorKind, Priority, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, add, assert_fails, delay, module};

pub fn tests() -> Vec<Test> {
    tests![
        callbacks_run_in_order,
        a_stream_waits_for_an_event,
        events_time_the_work_between_them,
        a_callback_cannot_call_the_runtime,
        a_callback_may_drop_handles,
        a_stream_has_the_priority_that_it_was_given,
    ]
}

fn callbacks_run_in_order(stream: &Stream) -> TestResult {
    let (sender, receiver) = mpsc::channel();
    delay(stream)?;
    for index in 0..3 {
        let sender = sender.clone();
        stream.on_complete(move || sender.send(index).unwrap())?;
    }
    stream.synchronize()?;
    assert_eq!(receiver.try_iter().collect::<Vec<_>>(), [0, 1, 2]);
    Ok(())
}

fn a_stream_waits_for_an_event(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let (first, receiver) = mpsc::channel();
    let second = first.clone();
    delay(stream)?;
    stream.on_complete(move || first.send("first").unwrap())?;
    other.wait(&stream.record()?)?;
    other.on_complete(move || second.send("second").unwrap())?;
    other.synchronize()?;
    assert_eq!(receiver.try_iter().collect::<Vec<_>>(), ["first", "second"]);
    Ok(())
}

fn events_time_the_work_between_them(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let mut values = stream.zeros(1024)?;
    let mut start = stream.record()?;
    add(&kernel, &mut values, 1)?;
    let end = stream.record()?;
    assert!(end.elapsed_since(&start)? > Duration::ZERO);
    assert!(end.is_done()?);
    assert_eq!(start.elapsed_since(&end)?, Duration::ZERO);

    add(&kernel, &mut values, 1)?;
    start.record_again()?;
    assert!(start.elapsed_since(&end)? > Duration::ZERO);
    Ok(())
}

fn a_callback_cannot_call_the_runtime(stream: &Stream) -> TestResult {
    let (sender, receiver) = mpsc::channel();
    let inside = stream.clone();
    stream.on_complete(move || sender.send(inside.synchronize()).unwrap())?;
    assert_fails(receiver.recv()?, ErrorKind::InvalidState, "host callback");
    Ok(())
}

fn a_callback_may_drop_handles(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let mut buffer = other.zeros::<u8>(16)?;
    let transfer = buffer
        .start_upload(stream.device().pinned_zeros(16)?)?
        .detach();
    let handles = (other.record()?, module(stream)?, buffer, transfer, other);
    let (sender, receiver) = mpsc::channel();
    stream.on_complete(move || {
        drop(handles);
        sender.send(()).unwrap();
    })?;
    stream.synchronize()?;
    assert_eq!(receiver.try_recv(), Ok(()));
    Ok(())
}

fn a_stream_has_the_priority_that_it_was_given(stream: &Stream) -> TestResult {
    let with = |priority| stream.device().stream_with_priority(priority);
    assert_eq!(stream.priority()?, Priority::Normal);
    assert_eq!(with(Priority::Normal)?.priority()?, Priority::Normal);
    assert!(with(Priority::Low)?.priority()? <= Priority::Normal);
    let urgent = with(Priority::High)?;
    assert_eq!(urgent.priority()?, Priority::High);
    assert_eq!(urgent.upload(&[1])?.to_vec()?, [1]);
    Ok(())
}
