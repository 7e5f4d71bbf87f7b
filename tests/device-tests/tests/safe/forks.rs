use hip_safe::{Error, ErrorKind, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, add, assert_fails, delay, module};

pub fn tests() -> Vec<Test> {
    tests![
        a_capture_forks_and_joins,
        branches_that_share_memory_keep_their_order_unasked,
        a_stream_outside_the_capture_cannot_use_its_buffers,
        a_failed_capture_frees_its_forks,
    ]
}

fn a_capture_forks_and_joins(main: &Stream) -> TestResult {
    let (kernel, side): (Add, _) = (module(main)?.kernel("add")?, main.device().stream()?);
    let (mut left, mut right) = (main.zeros(3)?, side.zeros(3)?);
    let graph = main.capture(|| {
        add(&kernel, &mut left, 1)?;
        side.wait_for(main)?;
        assert!(side.is_capturing());
        right.copy_from(&left)?;
        add(&kernel, &mut right, 10)?;
        main.wait_for(&side)?;
        left.copy_from(&right)
    })?;
    assert!(!side.is_capturing());
    assert_eq!(right.to_vec()?, [0; 3]);
    delay(main)?;
    graph.launch()?;
    graph.launch()?;
    assert_eq!(
        (right.to_vec()?, left.to_vec()?),
        (vec![22; 3], vec![22; 3])
    );
    Ok(())
}

fn branches_that_share_memory_keep_their_order_unasked(main: &Stream) -> TestResult {
    let (device, kernel): (_, Add) = (main.device(), module(main)?.kernel("add")?);
    let sides = [device.stream()?, device.stream()?];
    let (mut first, mut second) = (sides[0].zeros(4096)?, sides[1].zeros(4096)?);
    let graph = main.capture(|| {
        sides[0].wait_for(main)?;
        sides[1].wait_for(&sides[0])?;
        for _ in 0..5 {
            add(&kernel, &mut first, 1)?;
            second.copy_from(&first)?;
            // SAFETY: the length is right, and a capture orders work on the same memory.
            unsafe { kernel.launch(main, Launch::covering(4096), (&mut second, 10, 4096)) }?;
            first.copy_from(&second)?;
        }
        Ok::<_, Error>(())
    })?;
    drop((sides, second));
    graph.launch()?;
    assert_eq!(first.to_vec()?, [55; 4096]);
    Ok(())
}

fn a_stream_outside_the_capture_cannot_use_its_buffers(main: &Stream) -> TestResult {
    let (side, third) = (main.device().stream()?, main.device().stream()?);
    let (mut source, mut copy) = (main.upload(&[1])?, side.zeros(1)?);
    let graph = main.capture(|| {
        assert_fails(copy.copy_from(&source), ErrorKind::InvalidState, "wait_for");
        let nested = third.capture(|| third.wait_for(main));
        assert_fails(nested, ErrorKind::InvalidState, "another capture");
        // Another thread's work is not recorded, and sees the memory as it is.
        std::thread::scope(|scope| {
            let copied = scope.spawn(|| side.wait_for(main).and_then(|()| copy.copy_from(&source)));
            copied.join().unwrap()
        })?;
        source.zero()
    })?;
    graph.launch()?;
    assert_eq!((source.to_vec()?, copy.to_vec()?), (vec![0], vec![1]));
    Ok(())
}

fn a_failed_capture_frees_its_forks(main: &Stream) -> TestResult {
    let side = main.device().stream()?;
    let mut values = side.upload(&[1])?;
    let failed = main.capture(|| {
        side.wait_for(main)?;
        values.zero()?;
        values.to_vec().map(drop)
    });
    assert_fails(failed, ErrorKind::InvalidState, "captures");
    assert_eq!(values.to_vec()?, [1]);
    side.capture(|| values.zero())?.launch()?;
    assert_eq!(values.to_vec()?, [0]);
    Ok(())
}
