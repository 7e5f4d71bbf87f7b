use std::any::Any;

use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};

use crate::support::{Add, add, delay, module};

pub fn tests() -> Vec<Test> {
    tests![
        handles_drop_in_any_order_with_work_pending,
        a_dropped_transfer_has_finished,
    ]
}

/// Every order of `0..len`, as the position to remove at each step.
fn orders(len: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..(1..=len).product()).map(move |mut number: usize| {
        let mut next = |left| {
            let position = number % left;
            number /= left;
            position
        };
        (1..=len).rev().map(&mut next).collect()
    })
}

fn handles_drop_in_any_order_with_work_pending(witness: &Stream) -> TestResult {
    let device = witness.device();
    for order in orders(4).step_by(if size() == Size::Small { 7 } else { 1 }) {
        let stream = device.stream()?;
        let kernel: Add = module(&stream)?.kernel("add")?;
        let (mut values, mut result) = (stream.zeros(64)?, witness.zeros(64)?);
        let graph = stream.capture(|| add(&kernel, &mut values, 1))?;
        delay(&stream)?;
        graph.launch()?;
        add(&kernel, &mut values, 10)?;
        result.copy_from(&values)?;

        let mut handles: Vec<Box<dyn Any>> = vec![
            Box::new((stream.record()?, stream)),
            Box::new(kernel),
            Box::new(values),
            Box::new(graph),
        ];
        order
            .into_iter()
            .for_each(|position| drop(handles.remove(position)));
        assert_eq!(result.to_vec()?, [11; 64]);
    }
    Ok(())
}

fn a_dropped_transfer_has_finished(stream: &Stream) -> TestResult {
    let (mut buffer, pinned) = (
        stream.zeros(256)?,
        stream.device().pinned_from(&[3u8; 256])?,
    );
    delay(stream)?;
    let before = stream.record()?;
    drop(buffer.start_upload(pinned)?);
    assert!(before.is_done()?);
    assert_eq!(buffer.to_vec()?, [3; 256]);
    Ok(())
}
