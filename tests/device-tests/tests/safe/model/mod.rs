//! Random safe operations from several threads on shared streams, against a model on the host.
//!
//! The seed fixes each thread's choices, but not how the threads interleave. `HIP_TEST_SEEDS` runs more.

mod actor;
mod memory;

use std::sync::atomic::AtomicU32;
use std::thread;

use hip_safe::{Buffer, Graph, Priority, Stream};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};

use crate::support::{Add, add, module};
use actor::Actor;

const THREADS: u64 = 3;

pub fn tests() -> Vec<Test> {
    tests![random_operations_from_several_threads_match_the_model]
}

/// What all threads use.
struct World {
    streams: [Stream; 3],
    add: Add,
    /// Each replay of `count` adds one to every element, so they are all equal outside a replay.
    counter: Buffer<u32>,
    count: Graph,
    counted: AtomicU32,
}

fn random_operations_from_several_threads_match_the_model(stream: &Stream) -> TestResult {
    let (seeds, steps) = if size() == Size::Small {
        (1, 100)
    } else {
        (12, 400)
    };
    let seeds = std::env::var("HIP_TEST_SEEDS").map_or(Ok(seeds), |text| text.parse())?;
    let (device, kernel): (_, Add) = (stream.device(), module(stream)?.kernel("add")?);
    for seed in 0..seeds {
        let urgent = device.stream_with_priority(Priority::High)?;
        let streams = [device.stream()?, device.stream()?, urgent];
        let mut counter = streams[0].zeros(memory::LEN)?;
        let count = streams[1].capture(|| {
            streams[0].wait_for(&streams[1])?;
            let (mut front, mut back) = counter.split_at_mut(memory::LEN / 2)?;
            add(&kernel, &mut front, 1).and_then(|()| add(&kernel, &mut back, 1))
        })?;
        let world = World {
            streams,
            add: kernel.clone(),
            counter,
            count,
            counted: AtomicU32::new(0),
        };
        thread::scope(|scope| {
            for seed in seed * THREADS..(seed + 1) * THREADS {
                let (world, thread) = (&world, thread::Builder::new().name(format!("seed {seed}")));
                (thread.spawn_scoped(scope, move || Actor::new(world, seed).run(steps))).unwrap();
            }
        });
        let counted = world.counted.into_inner();
        assert!(counted > 0);
        assert_eq!(world.counter.to_vec()?, [counted; memory::LEN]);
    }
    Ok(())
}
