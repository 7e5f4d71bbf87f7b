use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use hip_safe::{Error, ErrorKind, Stream};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{Tolerance, compare};

use crate::support::{Add, add, assert_fails, block_on, delay, module, set_bytes};

pub fn tests() -> Vec<Test> {
    tests![
        captured_work_runs_only_when_replayed,
        a_graph_keeps_its_buffers_and_module,
        what_cannot_be_replayed_is_refused,
        unrelated_memory_comes_and_goes_during_a_capture,
        a_failed_capture_leaves_the_stream_usable,
        waiting_elsewhere_does_not_spoil_a_capture,
        older_events_and_transfers_work_during_a_capture,
        the_device_is_synchronized_during_a_capture,
        a_replay_never_tears_what_another_stream_reads,
        a_replay_takes_its_turn_with_another_streams_buffer,
        a_graph_copies_from_and_to_pinned_memory,
    ]
}

fn captured_work_runs_only_when_replayed(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let mut values = stream.zeros(3)?;
    let graph = stream.capture(|| add(&kernel, &mut values, 7))?;
    assert_eq!(values.to_vec()?, [0; 3]);
    graph.launch()?;
    graph.launch()?;
    drop(graph);
    assert_eq!(values.to_vec()?, [14; 3]);
    Ok(())
}

fn a_graph_keeps_its_buffers_and_module(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let (mut scratch, mut result) = (stream.upload(&[100; 3])?, stream.zeros(3)?);
    let graph = stream.capture(|| {
        scratch.zero()?;
        add(&kernel, &mut scratch, 7)?;
        result.copy_from(&scratch)
    })?;
    drop((kernel, scratch));
    stream.synchronize()?;

    let successor = stream.upload(&[1; 3])?;
    graph.launch()?;
    assert_eq!(
        (result.to_vec()?, successor.to_vec()?),
        (vec![7; 3], vec![1; 3])
    );
    assert!(result.into_raw().is_err());
    Ok(())
}

fn what_cannot_be_replayed_is_refused(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let (mut values, mut managed) = (stream.zeros(1)?, stream.managed_zeros::<u32>(1)?);
    let (other, pinned) = (stream.device().stream()?, stream.device().pinned_zeros(1)?);
    let mut mapped = stream.map(stream.device().pinned_zeros(1)?)?;
    let graph = stream.capture(|| {
        assert!(stream.is_capturing());
        let attempts = [
            values.copy_from_host(&[9]),
            values.to_vec().map(drop),
            values.start_upload(pinned).map(drop).map_err(Error::from),
            stream.wait_for(&other),
            mapped.zero(),
            set_bytes(stream, &mut mapped, 1),
            values.copy_from(&managed),
            add(&kernel, &mut managed, 1),
            stream.managed_zeros::<u8>(1).map(drop),
            stream.upload(&[1u8]).map(drop),
            stream.record().map(drop),
            stream.on_complete(|| ()),
            stream.synchronize(),
            stream.capture(|| Ok(())).map(drop),
            std::thread::scope(|scope| scope.spawn(|| values.zero()).join().unwrap()),
        ];
        for attempt in attempts {
            assert_fails(attempt, ErrorKind::InvalidState, "captur");
        }
        add(&kernel, &mut values, 2)
    })?;
    graph.launch()?;
    assert_eq!(values.to_vec()?, [2]);
    Ok(())
}

fn unrelated_memory_comes_and_goes_during_a_capture(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let (mut values, unused) = (stream.upload(&[1])?, stream.zeros::<u8>(8)?);
    let graph = stream.capture(|| {
        drop(unused);
        assert_eq!(other.upload(&[5])?.to_vec()?, [5]);
        values.zero()
    })?;
    graph.launch()?;
    assert_eq!(values.to_vec()?, [0]);
    Ok(())
}

fn waiting_elsewhere_does_not_spoil_a_capture(stream: &Stream) -> TestResult {
    let (mut values, watched) = (stream.upload(&[1])?, stream.managed_zeros::<u32>(1)?);
    let inside = stream.clone();
    delay(stream)?;
    stream.on_complete(move || assert!(!inside.is_capturing()))?;
    std::thread::scope(|scope| {
        scope.spawn(|| (0..2000).for_each(|_| assert_eq!(watched.as_slice().unwrap(), [0])));
        (0..200).try_for_each(|_| stream.capture(|| values.zero()).map(drop))
    })?;
    stream.synchronize()?;
    Ok(())
}

fn a_failed_capture_leaves_the_stream_usable(stream: &Stream) -> TestResult {
    let mut values = stream.upload(&[1])?;
    let failed = stream.capture(|| values.zero().and_then(|()| values.slice(9..).map(drop)));
    assert_fails(failed, ErrorKind::InvalidInput, "no range");
    let panicking = || stream.capture::<Error>(|| resume_unwind(Box::new("on purpose")));
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
    assert!(!stream.is_capturing());
    assert_eq!(values.to_vec()?, [1]);
    Ok(())
}

fn older_events_and_transfers_work_during_a_capture(stream: &Stream) -> TestResult {
    let (device, other) = (stream.device(), stream.device().stream()?);
    let (mut values, pinned) = (stream.upload(&[1])?, || device.pinned_zeros(1));
    let (first, event) = (stream.record()?, stream.record()?);
    let download = || Ok::<_, Error>(values.start_download(pinned()?)?.detach());
    let (dropped, waited, awaited) = (download()?, download()?, download()?);
    let graph = stream.capture(|| {
        assert!(event.is_done()? && waited.is_done()?);
        event.synchronize()?;
        event.elapsed_since(&first)?;
        block_on(event.finished())?;
        other.wait(&event)?;
        stream.wait(&event)?;
        stream.wait(&other.record()?)?;
        drop(dropped);
        assert_eq!((waited.wait()?[0], block_on(awaited)?[0]), (1, 1));
        values.zero()
    })?;
    assert!(!other.is_capturing());
    graph.launch()?;
    assert_eq!(values.to_vec()?, [0]);
    Ok(())
}

fn the_device_is_synchronized_during_a_capture(stream: &Stream) -> TestResult {
    let (device, other) = (stream.device(), stream.device().stream()?);
    let mut values = stream.upload(&[1])?;
    let graph = stream.capture(|| {
        delay(&other)?;
        let end = other.record()?;
        std::thread::spawn(move || device.synchronize())
            .join()
            .unwrap()?;
        assert!(end.is_done()?);
        device.synchronize()?;
        values.zero()
    })?;
    graph.launch()?;
    assert_eq!(values.to_vec()?, [0]);
    Ok(())
}

fn a_replay_never_tears_what_another_stream_reads(stream: &Stream) -> TestResult {
    let (len, rounds) = if size() == Size::Small {
        (512, 3)
    } else {
        (3 << 19, 20)
    };
    let (kernel, other): (Add, _) = (module(stream)?.kernel("add")?, stream.device().stream()?);
    let (mut values, mut copy) = (stream.zeros(len)?, other.zeros(len)?);
    let zeros = other.zeros::<u32>(len)?;
    // All ones between its two steps, and all zeros again after them.
    let graph = stream.capture(|| add(&kernel, &mut values, 1).and_then(|()| values.zero()))?;
    let is_over = AtomicBool::new(false);
    let mut read = || -> Result<bool, Box<dyn std::error::Error>> {
        copy.copy_from(&values)?;
        let pinned = stream.device().pinned_zeros(len)?;
        let downloaded = other.start_download(&values, pinned, ..)?.wait()?;
        let seen = [&values.to_vec()?[..], &copy.to_vec()?, &downloaded].concat();
        Ok(compare(&zeros, &values, Tolerance::Exact)?.passed() && !seen.contains(&1))
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                graph.launch().and_then(|()| stream.synchronize()).unwrap();
            }
        });
        let whole: Result<Vec<_>, _> = (0..rounds).map(|_| read()).collect();
        is_over.store(true, Ordering::Relaxed);
        assert_eq!(whole?, vec![true; rounds]);
        Ok(())
    })
}

fn a_replay_takes_its_turn_with_another_streams_buffer(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let (mut source, mut copy) = (other.upload(&[1])?, stream.zeros(1)?);
    let (graph, next) = (
        stream.capture(|| copy.copy_from(&source))?,
        other.upload(&[2])?,
    );
    delay(&other)?;
    source.copy_from(&next)?;
    graph.launch()?;
    assert_eq!(copy.to_vec()?, [2]);

    delay(stream)?;
    graph.launch()?;
    source.zero()?;
    assert_eq!(copy.to_vec()?, [2]);
    Ok(())
}

fn a_graph_copies_from_and_to_pinned_memory(stream: &Stream) -> TestResult {
    let (device, kernel): (_, Add) = (stream.device(), module(stream)?.kernel("add")?);
    let mut input = stream.map(device.pinned_zeros(5)?.split_off(3)?)?;
    let (mut output, mut values) = (stream.map(device.pin(vec![0; 2])?)?, stream.zeros(2)?);
    let graph = stream.capture(|| {
        values.copy_from(&input)?;
        add(&kernel, &mut values, 100)?;
        output.copy_from(&values)
    })?;
    for step in 0..3 {
        input.copy_from_host(&[step, 2 * step])?;
        graph.launch()?;
        assert_eq!(output.to_vec()?, [100 + step, 100 + 2 * step]);
    }
    drop(input);
    graph.launch()?;
    assert_eq!(output.to_vec()?, [102, 104]);
    Ok(())
}
