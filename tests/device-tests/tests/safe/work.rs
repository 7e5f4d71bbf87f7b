use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use device_tests::{eventually, lacks_a_second_device};
use hip_safe::{Device, Error, ErrorKind, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{assert_fails, delay, set_bytes};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        work_on_another_stream_takes_its_turn,
        a_dropped_buffer_outlives_its_work,
        a_graph_keeps_what_the_work_declared,
        a_stream_that_is_never_synchronized_keeps_a_bounded_number,
        a_capture_refuses_work_that_cannot_be_replayed,
        the_closure_can_neither_hang_nor_break_the_stream,
    ];
    let on_two = Test::new(
        "another_devices_buffer_is_refused",
        another_devices_buffer_is_refused,
    );
    tests.push(on_two.ignore_if(lacks_a_second_device));
    tests
}

fn work_on_another_stream_takes_its_turn(stream: &Stream) -> TestResult {
    let (other, mut values) = (stream.device().stream()?, stream.upload(&[5])?);
    delay(stream)?;
    values.zero()?;
    set_bytes(&other, &mut values, 1)?;
    assert_eq!(values.to_vec()?, [0x0101_0101]);

    let mut managed = stream.managed_zeros(1)?;
    delay(&other)?;
    set_bytes(&other, &mut managed, 2)?;
    assert_eq!(managed.as_slice()?, [0x0202_0202]);
    Ok(())
}

fn a_dropped_buffer_outlives_its_work(stream: &Stream) -> TestResult {
    let pooled = stream.device().pooled_stream()?;
    let mut values = pooled.zeros(4)?;
    delay(stream)?;
    set_bytes(stream, &mut values, 1)?;
    drop(values);
    let successor = pooled.upload(&[7u32; 4])?;
    stream.synchronize()?;
    assert_eq!(successor.to_vec()?, [7; 4]);
    Ok(())
}

fn a_graph_keeps_what_the_work_declared(stream: &Stream) -> TestResult {
    let (mut scratch, mut result, handle) = (stream.zeros(1)?, stream.zeros(1)?, Arc::new(()));
    let keep = || {
        stream
            .work("keep")
            .keep(&handle)
            .enqueue(|_| Ok::<_, Error>(()))
    };
    let graph = stream.capture(|| {
        set_bytes(stream, &mut scratch, 3).and_then(|()| keep())?;
        result.copy_from(&scratch)
    })?;
    drop(scratch);
    graph.launch()?;
    assert_eq!(
        (result.to_vec()?, Arc::strong_count(&handle)),
        (vec![0x0303_0303], 2)
    );
    drop(graph);
    assert_eq!(Arc::strong_count(&handle), 1);

    keep()?;
    assert_eq!(Arc::strong_count(&handle), 2);
    stream.synchronize()?;
    assert_eq!(Arc::strong_count(&handle), 1);
    Ok(())
}

fn a_stream_that_is_never_synchronized_keeps_a_bounded_number(stream: &Stream) -> TestResult {
    let alive = Arc::new(());
    let keep_another = || {
        let work = stream.work("keep").keep(&Arc::new(alive.clone()));
        work.enqueue(|_| Ok::<_, Error>(())).unwrap();
    };
    (0..3000).for_each(|_| keep_another());
    assert!(eventually(|| {
        keep_another();
        Arc::strong_count(&alive) < 200
    }));
    Ok(())
}

fn a_capture_refuses_work_that_cannot_be_replayed(stream: &Stream) -> TestResult {
    let unused = stream.zeros::<u8>(1)?;
    let work = stream.work("solve").not_replayable();
    let refused = stream.capture(|| work.enqueue(move |_| unreachable!("{unused:?}")));
    assert_fails(
        refused,
        ErrorKind::InvalidState,
        "solve: this work is not possible",
    );
    Ok(())
}

fn the_closure_can_neither_hang_nor_break_the_stream(stream: &Stream) -> TestResult {
    let (mut values, dropped) = (stream.upload(&[1])?, stream.zeros::<u8>(1)?);
    let nested = stream.work("nested").enqueue(|_| {
        drop(dropped);
        values.zero()
    });
    assert_fails(nested, ErrorKind::InvalidState, "only raw calls");
    let panicking = || {
        stream
            .work("panic")
            .enqueue::<(), Error>(|_| resume_unwind(Box::new(())))
    };
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
    assert_eq!(values.to_vec()?, [1]);
    Ok(())
}

fn another_devices_buffer_is_refused(stream: &Stream) -> TestResult {
    let (mut near, mut far) = (stream.zeros(1)?, Device::new(1)?.stream()?.zeros(1)?);
    assert_fails(
        set_bytes(stream, &mut far, 1),
        ErrorKind::InvalidInput,
        "on device 1",
    );
    let upload = stream.start_upload(&mut far, stream.device().pinned_zeros(1)?, ..);
    assert_fails(
        upload.map(drop).map_err(Error::from),
        ErrorKind::InvalidInput,
        "on device 1",
    );
    let captured = stream.capture(|| near.copy_from(&far));
    assert_fails(captured, ErrorKind::InvalidState, "between devices");
    Ok(())
}
