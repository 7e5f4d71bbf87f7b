use cudarc::driver::sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH as FLAGS;
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as MODE;
use cudarc::driver::sys::CUstreamCaptureStatus::*;

use crate::{Outcome, add_one_late, assert_says, kernel, stream};

#[test]
fn a_graph_replays_two_streams_and_keeps_their_slices() -> Outcome {
    let (main, side, _loaded) = (stream(), stream(), kernel("add_one_late"));
    let mut value = main.clone_htod(&[0])?;
    main.begin_capture(MODE)?;
    assert_eq!(main.capture_status()?, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    assert_says(main.clone_htod(&[1]), "captures a graph");
    assert_says(main.clone_dtoh(&value), "captures a graph");
    let mut between = main.clone_dtod(&value)?;
    add_one_late(&main, &value, &mut between)?;
    side.wait(&main.record_event(None)?)?;
    add_one_late(&side, &between, &mut value)?;
    main.join(&side)?;
    drop(between);
    let graph = main.end_capture(FLAGS)?.unwrap();

    assert_eq!(main.capture_status()?, CU_STREAM_CAPTURE_STATUS_NONE);
    assert_says(main.end_capture(FLAGS), "no capture");
    assert_eq!(main.clone_dtoh(&value)?, [0]);
    graph.launch()?;
    graph.launch()?;
    assert_eq!(main.clone_dtoh(&value)?, [4]);
    Ok(())
}

#[test]
fn a_capture_ends_with_its_thread() -> Outcome {
    let stream = stream();
    let abandoned = stream.clone();
    std::thread::spawn(move || abandoned.begin_capture(MODE))
        .join()
        .unwrap()?;
    assert_eq!(stream.clone_dtoh(&stream.clone_htod(&[7])?)?, [7]);
    Ok(())
}
