use std::collections::BTreeSet;
use std::ptr::null_mut;

use hip_safe::{Buffer, Stream};
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::capturing::{ACTIVE, LOCAL, NONE, Track, position, status};
use crate::support::{Adder, answers};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    a_fork_runs_between_its_events,
    a_join_depends_on_both_branches,
    a_fork_can_fork,
    an_unjoined_fork_is_refused,
    work_after_the_join_is_unjoined,
    only_the_first_stream_ends_a_capture,
];

fn a_fork_runs_between_its_events(stream: &Stream) -> TestResult {
    let seen: Buffer<i32> = stream.zeros(1)?;
    let (adder, main, side) = (Adder::new(stream)?, Track::new(), Track::new());
    main.begin(LOCAL);
    adder.launch(main.stream);
    side.follow(&main);
    assert_eq!(status(side.stream), ACTIVE);
    answers!(
        hipMemcpyAsync(
            seen.as_ptr() as _,
            adder.cell.as_ptr().cast(),
            4,
            hipMemcpyKind::hipMemcpyDeviceToDevice,
            side.stream
        ),
        hipSuccess
    );
    main.follow(&side);
    adder.launch(main.stream);
    let replay = main.end();
    assert_eq!(status(side.stream), NONE);
    assert_eq!(adder.value()?, 0);
    for expected in [(7, 14), (21, 28)] {
        replay.run();
        assert_eq!((seen.to_vec()?[0], adder.value()?), expected);
    }

    adder.launch(side.stream);
    answers!(hipStreamSynchronize(side.stream), hipSuccess);
    assert_eq!(adder.value()?, 35);
    Ok(())
}

fn a_join_depends_on_both_branches(stream: &Stream) -> TestResult {
    let (left, right) = (Adder::new(stream)?, Adder::new(stream)?);
    let (main, side) = (Track::new(), Track::new());
    main.begin(LOCAL);
    left.launch(main.stream);
    side.follow(&main);
    assert_eq!(position(side.stream), position(main.stream));
    left.launch(main.stream);
    right.launch(side.stream);
    let branches = [&main, &side].map(|track| position(track.stream).1);
    let branches = BTreeSet::from_iter(branches.concat());
    assert_eq!(branches.len(), 2);
    main.follow(&side);
    assert_eq!(BTreeSet::from_iter(position(main.stream).1), branches);
    main.end().run();
    assert_eq!((left.value()?, right.value()?), (14, 7));
    Ok(())
}

fn a_fork_can_fork(stream: &Stream) -> TestResult {
    let adder = Adder::new(stream)?;
    let [main, side, further] = [(); 3].map(|()| Track::new());
    main.begin(LOCAL);
    side.follow(&main);
    adder.launch(side.stream);
    further.follow(&side);
    adder.launch(further.stream);
    main.follow(&further);
    main.end().run();
    assert_eq!([side.stream, further.stream].map(status), [NONE; 2]);
    assert_eq!(adder.value()?, 14);
    Ok(())
}

/// Ends a capture whose fork has a launch that nothing waits for.
fn end_unjoined(stream: &Stream, joins_too_early: bool) -> TestResult {
    let (adder, main, side) = (Adder::new(stream)?, Track::new(), Track::new());
    main.begin(LOCAL);
    adder.launch(main.stream);
    side.follow(&main);
    if joins_too_early {
        adder.launch(side.stream);
        main.follow(&side);
    }
    adder.launch(side.stream);
    answers!(
        hipStreamEndCapture(main.stream, &mut null_mut()),
        hipErrorStreamCaptureUnjoined
    );
    drop((side, main));
    assert_eq!(adder.value()?, 0);
    Ok(())
}

fn an_unjoined_fork_is_refused(stream: &Stream) -> TestResult {
    end_unjoined(stream, false)
}

fn work_after_the_join_is_unjoined(stream: &Stream) -> TestResult {
    end_unjoined(stream, true)
}

fn only_the_first_stream_ends_a_capture(_: &Stream) -> TestResult {
    let (main, side) = (Track::new(), Track::new());
    main.begin(LOCAL);
    side.follow(&main);
    answers!(
        hipStreamEndCapture(side.stream, &mut null_mut()),
        hipErrorStreamCaptureUnmatched
    );
    // CUDA has spoiled the capture by now, and AMD has not.
    let mut graph = null_mut();
    answers!(
        hipStreamEndCapture(main.stream, &mut graph),
        hipSuccess | hipErrorStreamCaptureInvalidated
    );
    if !graph.is_null() {
        answers!(hipGraphDestroy(graph), hipSuccess);
    }
    Ok(())
}
